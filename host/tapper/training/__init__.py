"""From labelled recordings to a model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tapper.dataset import TapSet, choose_profile, load_tap_sets, logged_recipe
from tapper.errors import DataError
from tapper.laboratory.contents import class_contents, read_contents
from tapper.manifest import in_natural_order, labelled_entries, tidy_name
from tapper.recipe import impact_and_ring, mfcc, named_recipe
from tapper.training.fitting import fit
from tapper.training.folds import MIN_TAPS_PER_CLASS
from tapper.training.kinds import DEFAULT_KIND, fitters
from tapper_export.model import MAX_CLASSES, Model


def train(
    data: str | Path,
    kind: str = DEFAULT_KIND,
    *,
    features: str | None = None,
    profile: str | None = None,
    classes: Sequence[str] = (),
) -> Model:
    """`classes` gives the order of levels whose names do not sort by themselves, such as dry, damp, wet."""
    fitters(kind)  # refuses an unknown kind before the long read
    contents = read_contents(data)
    candidates = read_candidates(data, features, profile)
    ordered, values = classes_and_values(next(iter(candidates.values())), classes, contents)
    return replace(fit(candidates, kind, ordered), values=values)


def classes_and_values(
    taps: TapSet, order: Sequence[str], contents: Mapping[str, float]
) -> tuple[tuple[str, ...], tuple[float, ...]]:
    """Moisture levels run from dry to wet unless `order` is given, and each has its mean content."""
    classes = checked_classes(taps, order)
    means = class_contents(taps, classes, contents)
    if means and not order:
        classes = tuple(sorted(classes, key=means.__getitem__))
    return classes, tuple(means[name] for name in classes if means)


def read_candidates(data: str | Path, features: str | None, profile_name: str | None) -> dict[str, TapSet]:
    """The labelled taps under the named features, or else under each choice that a board runs in time."""
    entries = labelled_entries(data)
    if recipe := logged_recipe(entries):
        return {"the logged levels": load_tap_sets(entries, [recipe])[0]}
    profile = choose_profile(entries, profile_name)
    if features:
        recipes = {features: named_recipe(features, profile)}
    else:
        recipes = {"bands": impact_and_ring(profile), "mfcc": mfcc(profile)}
        if impact_and_ring(profile, longer=True) != recipes["bands"]:
            recipes["longer bands"] = impact_and_ring(profile, longer=True)
    return dict(zip(recipes, load_tap_sets(entries, list(recipes.values()), varied=True), strict=True))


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
