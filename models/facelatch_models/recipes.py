"""Named pipelines, as data: detect, align, describe, project, nominate, verify."""

from dataclasses import dataclass, replace

from facelatch_models.stages import Stage


@dataclass(frozen=True)
class Recipe:
    """`version` rises whenever a change makes stored templates or a calibration stale.

    With `fold_px`, the describers see the crop's two halves, each that wide, and their features are added.
    """

    name: str
    version: int
    detect: Stage
    align: Stage
    describe: tuple[Stage, ...]
    verify: Stage
    project: Stage | None = None
    nominate: Stage | None = None
    fold_px: int | None = None
    # Templates whose cosine is under this surely show two people. At -1, the recipe can never be that sure.
    other_person_below: float = -1.0
    # A faster form of another recipe. It has a calibration of its own, and shares that recipe's templates.
    variant_of: str | None = None

    @property
    def maker(self) -> str:
        """The mark that calibrations carry."""
        return f"{self.name}/{self.version}"

    @property
    def template_maker(self) -> str:
        """The mark that templates carry."""
        return f"{self.variant_of or self.name}/{self.version}"

    @property
    def networks(self) -> tuple[str, ...]:
        return tuple(stage.network for stage in (self.detect, *self.describe) if stage.network)


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe(
            "neural",
            version=1,
            detect=Stage("yunet", network="yunet"),
            align=Stage("five-point"),
            describe=(Stage("sface", network="sface"),),
            other_person_below=0.22,
            verify=Stage("cosine"),
        ),
        Recipe(
            "classic",
            version=1,
            detect=Stage("skin-viola-jones"),
            align=Stage(
                "grey", {"size": (84, 102), "eye_gap_px": 38, "centre_height": 0.57, "light_radius_px": 4}
            ),
            fold_px=48,
            describe=(
                Stage("igfc", {"grid": (8, 17), "bins": 6, "difference_gain": 1, "hellinger": True}),
                Stage("hog", {"size": (48, 102), "cell_px": 6, "bins": 10, "signed": True}),
                Stage("hog", {"size": (32, 72), "cell_px": 8, "bins": 12, "signed": True}),
                Stage("lpq", {"grid": (6, 12), "window_px": 7, "split": True, "hellinger": True}),
            ),
            project=Stage("cohort"),
            nominate=Stage("svm"),
            verify=Stage("conditions", {"conditions": 128}),
        ),
    )
}
RECIPES["neural-int8"] = replace(
    RECIPES["neural"],
    name="neural-int8",
    describe=(Stage("sface", network="sface-int8"),),
    variant_of="neural",
)


def engine_names() -> list[str]:
    return [name for name, recipe in RECIPES.items() if not recipe.variant_of]
