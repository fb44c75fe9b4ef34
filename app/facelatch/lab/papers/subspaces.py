"""PCA by dimension, the discriminants, the kernel methods, and the fusions of DCT, Gabor and ICA."""

from collections.abc import Iterator
from statistics import mean

from facelatch.lab.closed_set import accuracies
from facelatch.lab.crops import Crops
from facelatch.lab.data import Data
from facelatch.lab.papers.protocols import close_up, curves_of, training_counts
from facelatch.lab.results import Chart, Curve, Result, Row, Table
from facelatch_models.describe.pixels import Pixels
from facelatch_models.pipeline import pipeline

TRAINING = (8, 7, 5, 3)
TABLE_3 = {
    110: (96.25, 95.83, 88, 85.71),
    90: (96.25, 95.83, 88, 85.71),
    80: (96.25, 96.67, 89.5, 84.64),
    71: (96.25, 96.67, 88.5, 84.29),
    31: (95, 95.83, 88.5, 81.07),
    23: (95, 95.83, 87, 80.36),
    17: (95, 95, 83.5, 76.07),
    12: (95, 95, 84, 75.71),
    9: (96.25, 94.17, 84, 75.36),
    6: (83.75, 84.17, 74.5, 65),
}
KERNEL_RECIPES = ("kpca", "kfda", "kfda-null")
# The paper labels all three polynomial rows 0.8. By its text the third is 2; the second is taken for 1.
TABLE_4 = (
    ("polynomial, d = 0.8", {"kpca__kernel": "polynomial", "kpca__degree": 0.8}, (100, 80.5, 90.5)),
    ("polynomial, d = 1", {"kpca__kernel": "polynomial", "kpca__degree": 1}, (99, 84, 90.5)),
    ("polynomial, d = 2", {"kpca__kernel": "polynomial", "kpca__degree": 2}, (96.5, 97, 97.5)),
    ("RBF, σ² = 1.5e8", {"kpca__sigma2": 1.5e8}, (100, 85, 92.5)),
    ("RBF, σ² = 5e6", {"kpca__sigma2": 5e6}, (100, 98.5, 100)),
)
TABLE_5 = {
    "dct": {"orl": 95.86, "yale": 83.01, "gatech": 79.99},
    "gabor": {"orl": 93.78, "yale": 91.99, "gatech": 69.76},
    "dct-gabor": {"orl": 95.76, "yale": 93.02, "gatech": 79.79},
    "dct-ica": {"orl": 96.69, "yale": 92.89, "gatech": 78.36},
    "gabor-ica": {"orl": 97.58, "yale": 96.87, "gatech": 80.29},
    "dct-gabor-ica": {"orl": 98.01, "yale": 95.69, "gatech": 83.98},
    "dct-gabor-null-lda": {},
}
VARIANCE_SHARES = (0.3, 0.4, 0.5, 0.6, 0.65, 0.7, 0.8, 0.85, 0.92, 0.96, 0.99)
DEGREES = (0.2, 0.4, 0.6, 0.8, 1, 1.5, 2, 2.5, 3)
ICA_COMPONENTS = (5, 10, 20, 30, 40, 60, 80)
REPEATS = 10
MOST_PEOPLE = 50
RATE = "recognised, %"


def run(data: Data) -> Iterator[Result]:
    fusions: list[Row] = []
    for whole in data.sets("orl", "yale", "gatech", most_people=MOST_PEOPLE):
        crops = close_up(whole, (92, 112))
        if crops.name == "orl" or not data.part("orl"):
            (half,) = training_counts(crops, [5])
            yield from _linear(crops, half)
            yield from _kernels(crops, half)
            yield _ica_by_components(crops, half)
        for name, reported in TABLE_5.items():
            ours = mean(accuracies(pipeline(name), crops, crops.random_splits(0.5, REPEATS)))
            fusions.append(Row(name, crops.name, ours, reported.get(crops.name)))
    yield Table(
        "Table 5: fused features",
        fusions,
        f"Ours are means of {REPEATS} random halves at fixed settings. The paper gives a maximum, and no split.",
    )


def _linear(crops: Crops, half: int) -> Iterator[Result]:
    counts, rows = training_counts(crops, TRAINING), []
    splits = [crops.first(count) for count in counts]
    for components, figures in TABLE_3.items():
        reported = dict(zip(TRAINING, figures, strict=True)) if crops.name == "orl" else {}
        rates = accuracies(pipeline("pca").set_params(pca__components=components), crops, splits)
        rows += [
            Row(f"{components} components", f"first {count}", ours, reported.get(count))
            for count, ours in zip(counts, rates, strict=True)
        ]
    yield Table(f"Table 3, {crops.name}: PCA by dimension and training photos", rows)
    models = (pipeline("pca").set_params(pca__components=share) for share in VARIANCE_SHARES)
    curve = Curve(
        "pca", VARIANCE_SHARES, [accuracies(model, crops, [crops.first(half)])[0] for model in models]
    )
    title = f"Figure 4: PCA by variance kept, {crops.name}, first {half}"
    yield Chart("pca-threshold", title, "share of the variance", RATE, [curve])
    yield Table(
        f"{crops.name}: the discriminants, for which the paper gives no figure",
        [
            Row(name, f"first {count}", ours)
            for name in ("pca", "lda", "null-lda", "dct-gabor-null-lda")
            for count, ours in zip(counts, accuracies(pipeline(name), crops, splits), strict=True)
        ],
    )


def _kernels(crops: Crops, half: int) -> Iterator[Result]:
    def rate(name: str, **settings: object) -> float:
        return accuracies(pipeline(name).set_params(**settings), crops, [crops.first(half)])[0]

    yield Table(
        f"Table 4, {crops.name}, first {half}: kernels",
        [
            Row(label, name, rate(name, **settings), reported if crops.name == "orl" else None)
            for label, settings, figures in TABLE_4
            for name, reported in zip(KERNEL_RECIPES, figures, strict=True)
        ],
    )
    rows = [
        Row(name, str(degree), rate(name, kpca__kernel="polynomial", kpca__degree=degree))
        for name in KERNEL_RECIPES
        for degree in DEGREES
    ]
    title = f"Figure 5: polynomial kernels, {crops.name}, first {half}"
    yield Chart("kernel-degree", title, "degree", RATE, curves_of(rows))


def _ica_by_components(crops: Crops, half: int) -> Chart:
    models = {"ICA of pixels": pipeline("dct-ica").set_params(describe=Pixels())}
    models |= {name: pipeline(name) for name in TABLE_5 if name.endswith("ica")}
    rows = [
        Row(
            name,
            str(count),
            accuracies(model.set_params(ica__components=count), crops, [crops.first(half)])[0],
        )
        for name, model in models.items()
        for count in ICA_COMPONENTS
    ]
    return Chart(
        "ica", f"Figure 6: ICA by dimension, {crops.name}, first {half}", "components", RATE, curves_of(rows)
    )
