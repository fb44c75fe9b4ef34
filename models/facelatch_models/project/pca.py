"""Principal component analysis: Turk and Pentland's eigenfaces."""

import numpy as np
from numpy.typing import NDArray

from facelatch_models.estimator import Labels
from facelatch_models.faces import Floats
from facelatch_models.project.linear import LinearProjection

# A direction with less than this share of the greatest variance is rounding error.
NEGLIGIBLE = 1e-9


class Pca(LinearProjection):
    """`components` is a number, a share of the variance, or None for all. It is cut to what the data has."""

    def __init__(self, components: float | None = 80, whiten: bool = False) -> None:
        self.components = components
        self.whiten = whiten

    def learn(self, features: Floats, labels: Labels) -> None:
        from sklearn.decomposition import PCA

        if not np.ptp(features, axis=0).any():
            raise ValueError("the photos do not differ")
        # The randomised solver, which large inputs would get, is not exact.
        fitted = PCA(svd_solver="full", copy=False).fit(features.astype(np.float64))
        count = components_kept(fitted.explained_variance_, self.components)
        scale = fitted.explained_variance_[:count] ** -0.5 if self.whiten else 1
        self.keep(fitted.mean_, fitted.components_[:count].T * scale)


def components_kept(variances: NDArray[np.float64], wanted: float | None) -> int:
    """How many of these falling variances to keep, for a `components` setting."""
    real = variances[variances > NEGLIGIBLE * variances[0]]
    if wanted is None:
        return len(real)
    by_share = np.searchsorted(real.cumsum(), wanted * real.sum()) + 1
    return min(len(real), int(by_share if wanted < 1 else wanted))
