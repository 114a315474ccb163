"""Finding the taps in a signal, and judging each by the board's rules."""

from dataclasses import dataclass

import numpy as np

from tapper_export.recipe import Recipe
from tapper_firmware import quality

_QUIETEST_TAP = 0.15  # of the loudest in its file; anything fainter is handling noise


@dataclass(frozen=True, slots=True)
class Strike:
    onset: int
    peak: float
    status: str


def find_strikes(signal: np.ndarray, recipe: Recipe) -> list[Strike]:
    swing = np.zeros_like(signal)
    np.subtract(signal[recipe.lag :], signal[: -recipe.lag], out=swing[recipe.lag :])
    np.abs(swing, out=swing)
    block = max(min(recipe.after, len(swing) // 2) // quality.ENVELOPE_BLOCKS, 2 * recipe.lag)
    if len(swing) < 2 * block:
        return []
    envelope = swing[: len(swing) // block * block].reshape(-1, block).max(axis=1)
    noise = float(np.partition(envelope, len(envelope) // 5)[len(envelope) // 5])
    holdoff = quality.HOLDOFF_MS * recipe.rate_hz // 1000 // block
    threshold = max(noise * quality.TRIGGER_HALVES / 2, float(envelope.max()) * _QUIETEST_TAP)
    return [
        _judge(swing, index * block + int(swing[index * block : (index + 1) * block].argmax()), noise, recipe)
        for index in _impacts(envelope, threshold, holdoff)
    ]


def cut(signal: np.ndarray, first: int, count: int) -> np.ndarray:
    """`count` samples from `first`. Beyond its ends, the signal stays at its end values."""
    if first >= 0 and first + count <= len(signal):
        return signal[first : first + count]
    return signal.take(np.arange(first, first + count), mode="clip")


def _impacts(envelope: np.ndarray, threshold: float, holdoff: int) -> list[int]:
    """The blocks that are the loudest within the hold-off, and not a bounce or the swell of a long ring."""
    loudest = int(envelope.argmax())
    if envelope[loudest] <= threshold:
        return []
    if len(envelope) <= holdoff:
        return [loudest]
    from scipy.signal import find_peaks

    padded = np.pad(envelope, 1)
    peaks, _ = find_peaks(padded, height=threshold, distance=max(holdoff, 1))
    impacts: list[int] = []
    for peak in (peaks - 1).tolist():
        if not impacts or envelope[impacts[-1] : peak].min() * quality.ONSET_RATIO < envelope[peak]:
            impacts.append(peak)
    return impacts


def _judge(swing: np.ndarray, peak_at: int, noise: float, recipe: Recipe) -> Strike:
    peak = float(swing[peak_at])
    earliest = max(peak_at - recipe.rise, 0)
    onset = earliest + int((swing[earliest : peak_at + 1] * quality.ONSET_RATIO >= peak).argmax())
    envelope = cut(swing, onset, recipe.after).reshape(quality.ENVELOPE_BLOCKS, -1).max(axis=1)
    # A short file may ring from end to end, and be quiet only just before its onset.
    noise = min(noise, float(cut(swing, onset - recipe.lag - quality.LEAD, quality.LEAD).max()))
    if quality.is_weak(peak, noise):
        return Strike(onset, peak, quality.WEAK)
    return Strike(onset, peak, quality.DOUBLE if quality.is_double(envelope.tolist(), peak) else quality.OK)
