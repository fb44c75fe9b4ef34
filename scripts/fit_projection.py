"""Fit the classic engine's projection: principal components, whitened by how one person's face varies.

python scripts/fit_projection.py DATA MODELS
"""

from pathlib import Path

import click
import cv2
import numpy as np
from fit_cohort import disguised, load_cohort, neural_engine
from scipy.linalg import eigh
from sklearn.decomposition import PCA

from facelatch_models.fitted import save_fitted
from facelatch_models.recipes import RECIPES

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("data", type=FOLDER)
@click.argument("models", type=FOLDER)
def main(data: Path, models: Path) -> None:
    cv2.setNumThreads(1)
    random, recipe = np.random.default_rng(0), RECIPES["classic"]
    cohort, aligner = load_cohort(data, neural_engine(models)), recipe.align.build()
    samples = cohort + [disguised(sample, random.choice(cohort).picture, random) for sample in cohort * 2]
    crops = np.stack([aligner.cut(sample.picture, aligner.matrix(sample.landmarks)) for sample in samples])
    features = np.hstack([stage.build().transform(crops) for stage in recipe.describe])
    people = np.array([sample.person for sample in samples])
    pca = PCA(600, random_state=0, iterated_power=2)
    rows = pca.fit_transform(features)
    within = (
        rows - np.array([rows[people == person].mean(axis=0) for person in range(people.max() + 1)])[people]
    )
    weights = pca.components_.T @ eigh(np.cov(rows.T), np.cov(within.T))[1][:, -200:]
    scales = (np.abs(weights).max(axis=0) / 127).astype(np.float32)
    rounded = np.rint(weights / scales).astype(np.int8)
    save_fitted(
        "projection", {"weights": rounded, "scales": scales, "offset": -pca.mean_ @ (rounded * scales)}
    )


if __name__ == "__main__":
    main()
