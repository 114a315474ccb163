"""The few directions through the levels along which a model scores, learns and notices the unfamiliar."""

import numpy as np
from scipy import linalg

from tapper.training.discriminant import moments
from tapper_export.model import Axes

_COMPONENTS = 16
_LEAST_SPREAD_DB = 1.0
_LEAST_RESIDUAL_DB2 = 0.25  # for each level


def find_axes(levels: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[Axes, np.ndarray]:
    """The principal components together with the directions of `weights`, and the spread along each axis.

    The novelty limit is left at 1, for held-out taps to set.
    """
    means, within = moments(levels, targets)
    centre = means.mean(axis=0)
    covariance = within + (means - centre).T @ (means - centre) / len(means)
    count = len(covariance)
    _, components = linalg.eigh(covariance, subset_by_index=(max(count - _COMPONENTS, 0), count - 1))
    contrasts = (weights - weights.mean(axis=0)).T
    span = linalg.orth(np.hstack([components, contrasts / max(np.abs(contrasts).max(), 1e-30)]), rcond=1e-8)
    variances, turn = linalg.eigh(span.T @ covariance @ span)
    projection = (span @ turn).T[::-1].astype(np.float32)
    residual = max(np.trace(covariance) - variances.sum(), _LEAST_RESIDUAL_DB2 * max(count, 64))
    spread = np.sqrt(np.maximum(variances[::-1], _LEAST_SPREAD_DB**2))
    return Axes(centre, projection, float(residual), 1.0), spread
