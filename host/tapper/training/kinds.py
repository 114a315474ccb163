"""The kinds of model, each as a list of ways to fit it. The first way is the usual one."""

from collections.abc import Callable
from functools import partial

import numpy as np

from tapper.dataset import TapSet
from tapper.errors import ModelError
from tapper.training.discriminant import discriminant

DEFAULT_KIND = "lda"
Fitter = Callable[[TapSet, np.ndarray], tuple[np.ndarray, np.ndarray]]  # gives weights and bias on features

_SHRINKAGES = ((0.15, 0.3, 0.6), (0.05,))


def fitters(kind: str) -> dict[str, Fitter]:
    """By a description of the setting."""
    if kind == DEFAULT_KIND:
        return {
            f"shrinkage {', '.join(map(str, shrinkages))}": partial(discriminant, shrinkages=shrinkages)
            for shrinkages in _SHRINKAGES
        }
    from tapper.online import LEARNERS

    if kind not in LEARNERS:
        raise ModelError(f"there is no model kind {kind!r}; choose {', '.join([DEFAULT_KIND, *LEARNERS])}")
    return {"the published settings": partial(_fit_online, LEARNERS[kind])}


def _fit_online(learner: Callable, taps: TapSet, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """These learners favour the larger class, so each class is repeated to the size of the largest."""
    counts = np.bincount(targets)
    rows = np.concatenate([np.resize(np.flatnonzero(targets == n), counts.max()) for n in range(len(counts))])
    features = taps.features[rows].astype(float)
    mean, scale = features.mean(axis=0), np.maximum(features.std(axis=0), 0.1)
    fitted = learner().fit((features - mean) / scale, targets[rows])
    weights = fitted.coef_ / scale
    bias = fitted.intercept_ - weights @ mean
    if len(counts) == 2:
        return np.vstack([-weights, weights]) / 2, np.hstack([-bias, bias]) / 2
    return weights, bias
