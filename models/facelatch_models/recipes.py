"""Named pipelines, as data: detect, align, describe, project, nominate, verify."""

from dataclasses import dataclass

from facelatch_models.stages import Stage


@dataclass(frozen=True)
class Recipe:
    """`version` rises whenever a change makes stored templates or a calibration stale."""

    name: str
    version: int
    detect: Stage
    align: Stage
    describe: tuple[Stage, ...]
    verify: Stage
    project: Stage | None = None
    nominate: Stage | None = None

    @property
    def maker(self) -> str:
        """The mark that templates and calibrations carry."""
        return f"{self.name}/{self.version}"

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
            verify=Stage("cosine"),
        ),
        Recipe(
            "classic",
            version=1,
            detect=Stage("skin-viola-jones"),
            align=Stage(
                "grey", {"size": (80, 96), "eye_gap_px": 36, "centre_height": 0.58, "light_radius_px": 6}
            ),
            describe=(
                Stage("igfc", {"size": (40, 48), "grid": (5, 6), "bins": 8, "hellinger": True}),
                Stage("hog", {"size": (80, 96), "bins": 12, "signed": True}),
                Stage("lpq", {"grid": (8, 10), "window_px": 9, "split": True, "hellinger": True}),
            ),
            project=Stage("linear", {"fitted": "projection"}),
            nominate=Stage("svm"),
            verify=Stage("cosine"),
        ),
    )
}
