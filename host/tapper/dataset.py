"""From a DATA folder to taps and their features."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tapper.audio import Recording, read_rate, read_recording
from tapper.errors import DataError
from tapper.features import features
from tapper.manifest import Entry
from tapper.onset import cut, find_strikes
from tapper.progress import progress
from tapper.recipe import fitted_to_length, recipe_for
from tapper_export.recipe import Recipe
from tapper_firmware import quality

_BATCH = 1024
_FILES_SAMPLED = 64
_FULL_SCALE = 0.999


@dataclass(frozen=True, slots=True)
class Tap:
    """A file with no tap in it yields one of these too, marked `missing`, so that it is counted."""

    entry: Entry
    number: int  # within its file, from 1
    time_s: float  # of the onset
    status: str

    @property
    def found(self) -> bool:
        return self.status != quality.MISSING


@dataclass(frozen=True)
class TapSet:
    recipe: Recipe
    taps: list[Tap]
    features: np.ndarray

    @property
    def labels(self) -> np.ndarray:
        return np.array([tap.entry.label for tap in self.taps], dtype=object)

    @property
    def groups(self) -> np.ndarray:
        return np.array([tap.entry.group for tap in self.taps], dtype=object)

    @property
    def found(self) -> np.ndarray:
        return np.array([tap.found for tap in self.taps], dtype=bool)

    def statuses(self) -> dict[str, int]:
        return dict(Counter(tap.status for tap in self.taps))

    def subset(self, selection: np.ndarray) -> "TapSet":
        indices = np.arange(len(self.taps))[selection]
        return TapSet(self.recipe, [self.taps[i] for i in indices], self.features[indices])


def choose_recipe(entries: Sequence[Entry], profile: str | None = None) -> Recipe:
    """Looks at rates and lengths only, never at labels."""
    recipe = recipe_for(min(read_rate(entry.path) for entry in entries), profile)
    recorded = []
    for entry in entries[:: -(-len(entries) // _FILES_SAMPLED)]:
        signal = read_recording(entry.path).at_rate(recipe.rate_hz)
        recorded += [len(signal) - strike.start for strike in find_strikes(signal, recipe)]
        if len(recorded) >= 2 * _FILES_SAMPLED:
            break
    return fitted_to_length(recipe, int(np.percentile(recorded, 10))) if recorded else recipe


def load_taps(entries: Sequence[Entry], recipe: Recipe) -> TapSet:
    """Keeps features and no waveforms, so memory stays small however many taps there are."""
    taps, batch, parts = [], [], []
    for entry in progress(entries, "Reading taps"):
        for tap, samples in taps_in(read_recording(entry.path), entry, recipe):
            taps.append(tap)
            batch.append(samples)
        if len(batch) >= _BATCH or entry is entries[-1]:
            parts.append(features(np.stack(batch), recipe))
            batch = []
    return TapSet(recipe, taps, np.concatenate(parts))


def taps_in(recording: Recording, entry: Entry, recipe: Recipe) -> Iterator[tuple[Tap, np.ndarray]]:
    """Each tap, with its samples as `features` takes them."""
    if recording.rate_hz < 2 * recipe.high_hz:
        raise DataError(
            f"{entry.path} was recorded at {recording.rate_hz} Hz, "
            f"too slow for a model that listens up to {recipe.high_hz:.0f} Hz"
        )
    signal = recording.at_rate(recipe.rate_hz)
    length = quality.LEAD + recipe.span
    strikes = find_strikes(signal, recipe)
    if not strikes:
        yield Tap(entry, 1, 0.0, quality.MISSING), np.zeros(length, signal.dtype)
    for number, strike in enumerate(strikes, 1):
        start_s, span_s = max(strike.start, 0) / recipe.rate_hz, recipe.span / recipe.rate_hz
        status = quality.CLIPPED if _is_clipped(recording, start_s, span_s) else strike.status
        onset_s = (strike.start + recipe.lead_in) / recipe.rate_hz
        yield Tap(entry, number, onset_s, status), cut(signal, strike.start - quality.LEAD, length).copy()


def _is_clipped(recording: Recording, start_s: float, span_s: float) -> bool:
    first = int(start_s * recording.rate_hz)
    samples = recording.samples[first : first + int(span_s * recording.rate_hz) + 1]
    return int(np.count_nonzero(np.abs(samples) >= _FULL_SCALE)) > 1
