"""From a DATA folder to taps and their levels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from tapper.audio import Recording, read_rate, read_recording
from tapper.errors import DataError
from tapper.features import from_levels, levels
from tapper.logs import read_log
from tapper.manifest import Entry
from tapper.onset import cut, find_strikes
from tapper.progress import progress
from tapper.recipe import Profile, mfcc, profile_for
from tapper_export.recipe import Recipe
from tapper_firmware import quality

_BATCH = 1024
_FILES_SAMPLED = 64
_FILES_VARIED = 1000
_FULL_SCALE = 0.999
_JITTER = 6  # samples
_STRETCH = 0.03


@dataclass(frozen=True, slots=True)
class Tap:
    """A file with no tap in it yields one of these too, marked `missing`, so that it is counted."""

    entry: Entry
    number: int  # within its file, from 1
    time_s: float  # of the onset
    status: str
    peak: float = 0.0  # the largest swing, where full scale is 1

    @property
    def found(self) -> bool:
        return self.status != quality.MISSING


@dataclass(frozen=True)
class TapSet:
    """`changes` holds, for some taps, how their levels move with a later or earlier onset and with pitch."""

    recipe: Recipe
    taps: list[Tap]
    levels: np.ndarray
    changes: list[np.ndarray | None] | None = None

    @cached_property
    def features(self) -> np.ndarray:
        return from_levels(self.levels, self.recipe)

    @cached_property
    def labels(self) -> np.ndarray:
        return np.array([tap.entry.label for tap in self.taps], dtype=object)

    @cached_property
    def groups(self) -> np.ndarray:
        return np.array([tap.entry.group for tap in self.taps], dtype=object)

    @cached_property
    def found(self) -> np.ndarray:
        return np.array([tap.found for tap in self.taps], dtype=bool)

    def statuses(self) -> dict[str, int]:
        return dict(Counter(tap.status for tap in self.taps))

    def subset(self, selection: np.ndarray) -> "TapSet":
        indices = np.arange(len(self.taps))[selection].tolist()
        changes = self.changes and [self.changes[i] for i in indices]
        return TapSet(self.recipe, [self.taps[i] for i in indices], self.levels[indices], changes)


def choose_profile(entries: Sequence[Entry], name: str | None = None) -> Profile:
    """Looks at rates and lengths only, never at labels."""
    profile = profile_for(min(read_rate(entry.path) for entry in entries), name)
    recorded = []
    for entry in entries[:: -(-len(entries) // _FILES_SAMPLED)]:
        signal = read_recording(entry.path).at_rate(profile.rate_hz)
        recorded += [len(signal) - strike.onset for strike in find_strikes(signal, mfcc(profile))]
        if len(recorded) >= 2 * _FILES_SAMPLED:
            break
    return replace(profile, recorded=int(np.percentile(recorded, 10))) if recorded else profile


def load_taps(entries: Sequence[Entry], recipe: Recipe) -> TapSet:
    return load_tap_sets(entries, [recipe])[0]


def load_tap_sets(entries: Sequence[Entry], recipes: Sequence[Recipe], varied: bool = False) -> list[TapSet]:
    """The same taps under recipes that share a rate and an onset rule. The first one judges the strikes.

    No waveform is kept, so memory stays small however many taps there are.
    """
    if any(entry.logged for entry in entries):
        return [_with_logged_taps(entries, recipe) for recipe in recipes]
    before = max(recipe.before for recipe in recipes) + _JITTER
    after = max(recipe.after for recipe in recipes) + _JITTER
    stride = -(-len(entries) // _FILES_VARIED)
    taps: list[Tap] = []
    parts: list[list[np.ndarray]] = [[] for _ in recipes]
    changes: list[list[np.ndarray | None]] = [[] for _ in recipes]
    batch, chosen = [], []
    for index, entry in enumerate(progress(entries, "Reading taps")):
        for tap, samples in taps_in(read_recording(entry.path), entry, recipes[0], (before, after)):
            taps.append(tap)
            batch.append(samples)
            chosen.append(varied and index % stride == 0 and tap.number <= _FILES_VARIED // len(entries) + 1)
        if len(batch) >= _BATCH or index == len(entries) - 1:
            rows = np.stack(batch)
            for recipe, recipe_parts, recipe_changes in zip(recipes, parts, changes, strict=True):
                recipe_parts.append(_levels_at(rows, before, recipe))
                moves = iter(_changes(rows[chosen], before, recipe) if any(chosen) else ())
                recipe_changes += [next(moves) if is_chosen else None for is_chosen in chosen]
            batch, chosen = [], []
    return [TapSet(recipe, taps, np.concatenate(parts.pop(0)), changes.pop(0)) for recipe in recipes]


def taps_in(
    recording: Recording, entry: Entry, recipe: Recipe, extent: tuple[int, int] | None = None
) -> Iterator[tuple[Tap, np.ndarray]]:
    """Each tap, with the recipe's samples around its onset, or as many before and after as `extent` says."""
    if recording.rate_hz < 2 * recipe.high_hz:
        raise DataError(
            f"{entry.path} was recorded at {recording.rate_hz} Hz, "
            f"too slow for a model that listens up to {recipe.high_hz:.0f} Hz"
        )
    before, after = extent or (recipe.before, recipe.after)
    signal = recording.at_rate(recipe.rate_hz)
    strikes = find_strikes(signal, recipe)
    if not strikes:
        yield Tap(entry, 1, 0.0, quality.MISSING), np.zeros(before + after, signal.dtype)
    for number, strike in enumerate(strikes, 1):
        onset_s = strike.onset / recipe.rate_hz
        clipped = _is_clipped(recording, onset_s, recipe.after / recipe.rate_hz)
        tap = Tap(entry, number, onset_s, quality.CLIPPED if clipped else strike.status, strike.peak)
        yield tap, cut(signal, strike.onset - before, before + after).copy()


def _with_logged_taps(entries: Sequence[Entry], recipe: Recipe) -> TapSet:
    """A log holds levels and no waveforms, so it serves only the recipe that it was made with."""
    taps, parts = [], []
    for logged, run in groupby(entries, lambda entry: entry.logged):
        if not logged:
            recorded = load_taps(list(run), recipe)
            taps += recorded.taps
            parts.append(recorded.levels)
            continue
        for name, rows in groupby(run, lambda entry: entry.path):
            log = read_log(name)
            if log.recipe != recipe:
                raise DataError(
                    f"{name} was logged with other features; use the model that was pulled with it"
                )
            for entry in rows:
                if entry.tap not in log.taps:
                    raise DataError(f"{name} has no tap {entry.tap}")
                tap = log.taps[entry.tap]
                status = tap.status if tap.status in quality.STRIKE_AGAIN else quality.OK
                taps.append(Tap(entry, tap.id, tap.time_s, status))
                parts.append(np.zeros(recipe.levels, np.float32) if tap.levels is None else tap.levels)
    return TapSet(recipe, taps, np.vstack(parts))


def logged_recipe(entries: Sequence[Entry]) -> Recipe | None:
    return next((read_log(entry.path).recipe for entry in entries if entry.logged), None)


def _levels_at(rows: np.ndarray, onset: int, recipe: Recipe, stretch: float = 1.0) -> np.ndarray:
    return levels(rows[:, onset - recipe.before : onset + recipe.after], recipe, stretch)


def _changes(rows: np.ndarray, onset: int, recipe: Recipe) -> np.ndarray:
    varied = [_levels_at(rows, onset + sign * _JITTER, recipe) for sign in (-1, 1)]
    varied += [_levels_at(rows, onset, recipe, 1 + sign * _STRETCH) for sign in (-1, 1)]
    return np.stack(varied, axis=1) - _levels_at(rows, onset, recipe)[:, None]


def _is_clipped(recording: Recording, start_s: float, span_s: float) -> bool:
    first = int(start_s * recording.rate_hz)
    samples = recording.samples[first : first + int(span_s * recording.rate_hz) + 1]
    return int(np.count_nonzero(np.abs(samples) >= _FULL_SCALE)) > 1
