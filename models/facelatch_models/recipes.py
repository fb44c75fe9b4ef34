"""Every recipe by name: the engines that ship calibrated, and the methods of the papers."""

from dataclasses import replace

from facelatch_models.papers import deepid, gabor_kmeans, hog_elm, igfc, pmlpq, subspaces
from facelatch_models.recipe import Recipe
from facelatch_models.stages import Stage

__all__ = ["PAPERS", "PAPER_OF", "RECIPES", "Recipe", "engine_names"]

PAPERS: dict[str, tuple[Recipe, ...]] = {
    "igfc": igfc.RECIPES,
    "hog-elm": hog_elm.RECIPES,
    "pmlpq": pmlpq.RECIPES,
    "gabor-kmeans": gabor_kmeans.RECIPES,
    "subspaces": subspaces.RECIPES,
    "deepid": deepid.RECIPES,
}
PAPER_OF = {recipe.name: paper for paper, recipes in PAPERS.items() for recipe in recipes}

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
            summary="YuNet and SFace",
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
            summary="IGFC, HOG and LPQ fused, with no download",
        ),
    )
}
RECIPES["neural-int8"] = replace(
    RECIPES["neural"],
    name="neural-int8",
    describe=(Stage("sface", network="sface-int8"),),
    variant_of="neural",
)
RECIPES["classic-deepid"] = replace(
    RECIPES["classic"],
    name="classic-deepid",
    describe=(*RECIPES["classic"].describe, Stage("deepid", {"patch": "taught"})),
    project=Stage("with-deepid"),
    summary="classic and a small network that comes with the package, with no download",
)
RECIPES |= {
    recipe.name: replace(recipe, guard=RECIPES["classic"])
    for recipes in PAPERS.values()
    for recipe in recipes
}


def engine_names() -> list[str]:
    return [name for name, recipe in RECIPES.items() if not recipe.variant_of]
