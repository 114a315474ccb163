"""Fitting a model to labelled taps."""

import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tapper.dataset import TapSet, choose_recipe, load_taps
from tapper.errors import DataError, ModelError
from tapper.manifest import in_natural_order, read_manifest, tidy_name
from tapper_export.model import MAX_CLASSES, Model

DEFAULT_KIND = "lda"
MIN_TAPS_PER_CLASS = 5


def train(
    data: str | Path, kind: str = DEFAULT_KIND, profile: str | None = None, classes: Sequence[str] = ()
) -> Model:
    """`classes` gives the order of levels whose names do not sort by themselves, such as dry, damp, wet."""
    return fit(labelled_taps(data, profile), kind, classes)


def labelled_taps(data: str | Path, profile: str | None = None) -> TapSet:
    entries = [entry for entry in read_manifest(data) if entry.label]
    if not entries:
        raise DataError(f"{data} has no labels; give it a taps.csv, or a subfolder for each label")
    return load_taps(entries, choose_recipe(entries, profile))


def fit(taps: TapSet, kind: str = DEFAULT_KIND, classes: Sequence[str] = ()) -> Model:
    if kind != "lda":
        raise ModelError(f"there is no model kind {kind!r}; choose lda")
    classes = checked_classes(taps, classes)
    usable = taps.subset(taps.found)
    targets = np.array([classes.index(label) for label in usable.labels])
    mean = usable.features.mean(axis=0, dtype=float)
    # A band that always sits on the floor has no spread to divide by.
    scale = np.maximum(usable.features.std(axis=0, dtype=float), 0.1)
    weights, bias = _shrinkage_lda((usable.features - mean) / scale, targets, len(classes))
    trained_on = {
        "taps": dict(Counter(usable.labels)),
        "groups": in_natural_order(filter(None, usable.groups)),
        "statuses": taps.statuses(),
        "synthetic": any(tap.entry.synthetic for tap in taps.taps),
    }
    return Model(kind, taps.recipe, classes, mean, scale, weights, bias, trained_on=trained_on)


def checked_classes(taps: TapSet, order: Sequence[str] = ()) -> tuple[str, ...]:
    classes = in_natural_order(taps.labels)
    if order:
        ordered = [tidy_name(name) for name in order]
        if sorted(ordered) != sorted(classes):
            raise DataError(f"the classes to put in order are {', '.join(classes)}")
        classes = ordered
    if len(classes) < 2:
        raise DataError(f"every tap is labelled {classes[0]!r}; training needs two classes or more")
    if len(classes) > MAX_CLASSES:
        raise DataError(f"there are {len(classes)} different labels, and the limit is {MAX_CLASSES}")
    counts = Counter(taps.labels[taps.found])
    for name in classes:
        if counts[name] < MIN_TAPS_PER_CLASS:
            example = next(tap.entry.path for tap in taps.taps if tap.entry.label == name)
            raise DataError(
                f"class {name!r} has {counts[name]} taps and needs {MIN_TAPS_PER_CLASS} (see {example})"
            )
    return tuple(classes)


def _shrinkage_lda(features: np.ndarray, targets: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    # Equal priors: defects are rare in the data, and no less important for that.
    lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto", priors=np.full(classes, 1 / classes))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        lda.fit(features, targets)
    if classes == 2:
        return np.vstack([-lda.coef_, lda.coef_]) / 2, np.hstack([-lda.intercept_, lda.intercept_]) / 2
    return lda.coef_ - lda.coef_.mean(axis=0), lda.intercept_ - lda.intercept_.mean()
