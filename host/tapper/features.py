"""The floating-point front end."""

from functools import lru_cache

import numpy as np
from scipy import fft

from tapper_export.recipe import Recipe, View
from tapper_firmware.quality import ENVELOPE_BLOCKS

_BLOCK_SAMPLES = 1 << 16  # few enough that every step works in the processor's cache


def features(taps: np.ndarray, recipe: Recipe) -> np.ndarray:
    """Taps x features. Each row of `taps` holds `recipe.before` samples and then `recipe.after`."""
    return from_levels(levels(taps, recipe), recipe)


def from_levels(tap_levels: np.ndarray, recipe: Recipe) -> np.ndarray:
    if recipe.features == recipe.levels and not any(view.coefficients for view in recipe.views):
        return tap_levels
    return tap_levels @ recipe.basis().T.astype(tap_levels.dtype)


def levels(taps: np.ndarray, recipe: Recipe, stretch: float = 1.0) -> np.ndarray:
    """Taps x levels, in the precision of `taps`. `stretch` hears every frequency as that much higher."""
    result = np.empty((len(taps), recipe.levels), taps.dtype)
    bands = recipe.levels - ENVELOPE_BLOCKS * recipe.envelope
    step = max(_BLOCK_SAMPLES // sum(view.size * len(view.offsets) for view in recipe.views), 1)
    for first in range(0, len(taps), step):
        block, out = taps[first : first + step], result[first : first + step]
        out[:, :bands] = np.hstack([_band_powers(block, view, recipe, stretch) for view in recipe.views])
        if recipe.envelope:
            out[:, bands:] = envelope(block, recipe) ** 2
    for powers in (result[:, :bands], result[:, bands:])[: 1 + recipe.envelope]:
        powers /= np.maximum(powers.max(axis=1, keepdims=True), np.finfo(taps.dtype).tiny)
    np.maximum(result, 10 ** (-recipe.floor_db / 10), out=result)
    np.log10(result, out=result)
    result *= 10
    return result


def envelope(taps: np.ndarray, recipe: Recipe) -> np.ndarray:
    """The largest swing in each block from the onset."""
    swings = np.abs(taps[:, recipe.before :] - taps[:, recipe.before - recipe.lag : -recipe.lag])
    return swings.reshape(len(taps), ENVELOPE_BLOCKS, -1).max(axis=2)


def _band_powers(taps: np.ndarray, view: View, recipe: Recipe, stretch: float) -> np.ndarray:
    window, used, filterbank = _tables(view, recipe.rate_hz * stretch, taps.dtype)
    frames = np.empty((len(taps), len(view.offsets), view.size), taps.dtype)
    for index, offset in enumerate(view.offsets):
        start = recipe.before + offset
        earlier = taps[:, start - 1 : start - 1 + view.size] if recipe.preemphasis else 0
        np.subtract(taps[:, start : start + view.size], earlier, out=frames[:, index])
    frames *= window
    spectra = fft.rfft(frames.reshape(-1, view.size)).view(taps.dtype)
    powers = (np.square(spectra[:, used]) @ filterbank).reshape(len(taps), -1, view.bands)
    return powers.mean(axis=1) if view.averaged else powers.reshape(len(taps), -1)


@lru_cache(maxsize=64)
def _tables(view: View, rate_hz: float, dtype: np.dtype) -> tuple[np.ndarray, slice, np.ndarray]:
    # Each weight stands twice, for the real and the imaginary part.
    filterbank = np.repeat(view.filterbank(rate_hz).T, 2, axis=0) / view.size
    rows = np.flatnonzero(filterbank.any(axis=1))
    used = slice(rows[0], rows[-1] + 1)
    return view.window().astype(dtype), used, filterbank[used].astype(dtype)
