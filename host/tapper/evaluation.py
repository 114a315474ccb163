"""How well a model does on structures that it has not met."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tapper.dataset import TapSet
from tapper.errors import DataError
from tapper.prediction import Verdict, verdicts
from tapper.progress import progress
from tapper.scoring import Scores, score
from tapper.training import DEFAULT_KIND, MIN_TAPS_PER_CLASS, checked_classes, fit, labelled_taps

_MAX_FOLDS = 40
_FOLDS = 5


@dataclass(frozen=True)
class Evaluation(Scores):
    split: str  # "group", or "file" where no whole group can be held out
    folds: int
    statuses: dict[str, int]
    warnings: list[str]


def evaluate(data: str | Path, kind: str = DEFAULT_KIND, profile: str | None = None) -> Evaluation:
    taps = labelled_taps(data, profile)
    checked_classes(taps)
    split, folds = held_out_folds(taps)
    results: list[Verdict] = []
    for held_out in progress(folds, "Holding out"):
        results += verdicts(fit(taps.subset(~held_out), kind), taps.subset(held_out))
    scores = score(*zip(*((v.tap.entry.label, v.label, v.status) for v in results), strict=True))
    warnings = []
    if split == "file":
        warnings.append(
            "No whole group could be held out, so the figures are optimistic for a new structure."
        )
    if any(tap.entry.synthetic for tap in taps.taps):
        warnings.append("The taps are synthetic, so the figures say nothing about real concrete.")
    return Evaluation(
        **vars(scores), split=split, folds=len(folds), statuses=taps.statuses(), warnings=warnings
    )


def held_out_folds(taps: TapSet) -> tuple[str, list[np.ndarray]]:
    """A mask for each fold. Taps from one file always stay together."""
    labels, found = taps.labels, taps.found
    files = np.array([tap.entry.name for tap in taps.taps], dtype=object)
    groups = taps.groups
    # Taps with no group may well share a structure, so they are held out as one.
    for split, units in (("group", groups), ("file", files)):
        folds = _folds(units, labels, _MAX_FOLDS if split == "group" else _FOLDS)
        trainable = (
            np.count_nonzero(is_class & found & ~fold) >= MIN_TAPS_PER_CLASS
            for is_class in (labels == name for name in set(labels))
            for fold in folds
        )
        if all(trainable):
            return split, folds
    raise DataError(
        f"too few recordings to hold any out: each class needs {MIN_TAPS_PER_CLASS} taps outside any one file"
    )


def _folds(units: np.ndarray, labels: np.ndarray, most: int) -> list[np.ndarray]:
    """One unit a fold, or units dealt out class by class where there are more than `most`."""
    _, first, inverse = np.unique(units.astype(str), return_index=True, return_inverse=True)
    count = len(first) if len(first) <= most else _FOLDS
    rank = np.argsort(np.argsort(labels[first].astype(str), kind="stable"))
    return [rank[inverse] % count == fold for fold in range(count)]
