"""Choosing features and regularisation on held-out groups, and fitting the choice."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tapper.dataset import TapSet
from tapper.manifest import in_natural_order
from tapper.training import folds
from tapper.training.axes import find_axes
from tapper.training.calibration import calibrate
from tapper.training.kinds import Fitter, fitters
from tapper_export.learning import prior
from tapper_export.model import Model

_TAPS_TO_CHOOSE = 3000
_LEAST_TAPS_INSIDE = 3
_CLEAR_WIN = 0.9  # of the usual choice's loss
_FAMILIAR_SHARE = 0.97
_FAMILIAR_MEDIANS = 3


@dataclass(frozen=True)
class _Trial:
    features: str
    setting: str
    scores: np.ndarray  # each from a model that never saw the tap's group
    gain: float
    fold_losses: np.ndarray


def fit(candidates: dict[str, TapSet], kind: str, classes: tuple[str, ...]) -> Model:
    """`candidates` holds the same taps under each choice of features, the usual choice first."""
    ways = fitters(kind)
    first = next(iter(candidates.values()))
    usable = np.flatnonzero(first.found)
    few = usable[folds.sample(first.subset(usable), _TAPS_TO_CHOOSE)]
    sampled = {name: taps.subset(few) for name, taps in candidates.items()}
    targets = _targets(first.subset(few), classes)
    split = folds.split(first.subset(few), least_taps=_LEAST_TAPS_INSIDE)
    trials = [
        _try(name, taps, setting, fitter, targets, split)
        for name, taps in sampled.items()
        for setting, fitter in ways.items()
    ]
    chosen = _choose(trials) if split else trials[0]

    taps, fitter = candidates[chosen.features].subset(usable), ways[chosen.setting]
    all_targets = _targets(taps, classes)
    model = _linear_model(taps, all_targets, fitter, kind, classes)
    sample = sampled[chosen.features]
    # The inner models each lacked one unit, so with few units they understate the whole.
    share = 1 / split.units if split else 1
    own_gain, _ = calibrate(model.scores(model.features(sample.levels)), targets)
    gain = chosen.gain ** (1 - share) * own_gain**share
    weights, bias = model.weights * gain, model.bias * gain
    assert model.axes
    return replace(
        model,
        weights=weights,
        bias=bias,
        axes=replace(model.axes, limit=_novelty_limit(model, sample, targets, fitter, split)),
        learning=prior(model.features(taps.levels) / model.scale, all_targets, weights, bias),
        trained_on={
            "taps": dict(Counter(taps.labels)),
            "groups": in_natural_order(filter(None, taps.groups)),
            "statuses": first.statuses(),
            "synthetic": any(tap.entry.synthetic for tap in taps.taps),
            "features": chosen.features,
            "setting": chosen.setting,
            "held_out": split and {"by": split.by, "confusion": _confusion(chosen.scores, targets)},
        },
    )


def _targets(taps: TapSet, classes: Sequence[str]) -> np.ndarray:
    return np.array([classes.index(label) for label in taps.labels])


def _try(
    features: str, taps: TapSet, setting: str, fitter: Fitter, targets: np.ndarray, split: folds.Split | None
) -> _Trial:
    scores = np.zeros((len(targets), targets.max() + 1))
    if not split:
        return _Trial(features, setting, scores, 1.0, np.zeros(0))
    for fold in split.folds:
        weights, bias = fitter(taps.subset(~fold), targets[~fold])
        scores[fold] = taps.features[fold] @ weights.T + bias
    gain, losses = calibrate(scores, targets)
    return _Trial(features, setting, scores, gain, np.array([losses[fold].sum() for fold in split.folds]))


def _choose(trials: Sequence[_Trial]) -> _Trial:
    """A few groups are weak evidence, so the usual choice yields only to a clear winner on them all."""
    usual = trials[0].fold_losses
    winners = [trial for trial in trials if (trial.fold_losses < _CLEAR_WIN * usual).all()]
    return min(winners, key=lambda trial: trial.fold_losses.sum(), default=trials[0])


def _linear_model(
    taps: TapSet, targets: np.ndarray, fitter: Fitter, kind: str, classes: tuple[str, ...]
) -> Model:
    weights, bias = fitter(taps, targets)
    weights = (weights - weights.mean(axis=0)) @ taps.recipe.basis()
    axes, spread = find_axes(taps.levels, targets, weights)
    bias = bias - bias.mean() + weights @ axes.centre
    along_axes = weights @ axes.projection.T * spread
    return Model(kind, taps.recipe, classes, np.zeros_like(spread), spread, along_axes, bias, axes)


def _novelty_limit(
    model: Model, taps: TapSet, targets: np.ndarray, fitter: Fitter, split: folds.Split | None
) -> float:
    """Nearly all taps of an unseen group must pass, but one odd group must not open the door to anything."""
    if not split:
        return float(_FAMILIAR_MEDIANS * np.median(model.novelty(taps.levels)) + 1)
    distances = np.zeros(len(targets))
    for fold in split.folds:
        inner = _linear_model(taps.subset(~fold), targets[~fold], fitter, model.kind, model.classes)
        distances[fold] = inner.novelty(taps.levels[fold])
    return float(
        max(min(np.quantile(distances, _FAMILIAR_SHARE), _FAMILIAR_MEDIANS * np.median(distances)), 1)
    )


def _confusion(scores: np.ndarray, targets: np.ndarray) -> list[list[int]]:
    counts = np.zeros((scores.shape[1],) * 2, int)
    np.add.at(counts, (targets, scores.argmax(axis=1)), 1)
    return counts.tolist()
