"""The floating-point front end."""

from functools import lru_cache

import numpy as np
from scipy import fft

from tapper_export.recipe import Recipe
from tapper_firmware.quality import LEAD

_BLOCK_SAMPLES = 1 << 16  # small enough that every step works in the processor's cache


def features(taps: np.ndarray, recipe: Recipe) -> np.ndarray:
    """Taps x features, in dB below each tap's strongest band, so that gain does not matter.

    Each row of `taps` holds `LEAD` samples and then the recipe's span. The result has the same precision.
    """
    window, used_bins, filterbank, basis = _tables(recipe, taps.dtype)
    bands = np.empty((len(taps), recipe.frames, recipe.bands), taps.dtype)
    step = max(_BLOCK_SAMPLES // (recipe.frames * recipe.frame), 1)
    for first in range(0, len(taps), step):
        emphasised = _emphasise(taps[first : first + step], recipe.preemphasis)
        frames = np.lib.stride_tricks.sliding_window_view(emphasised, recipe.frame, axis=1)[:, :: recipe.hop]
        spectra = fft.rfft((frames * window).reshape(-1, recipe.frame))
        squares = np.square(spectra.view(taps.dtype)[:, used_bins])
        np.matmul(squares, filterbank, out=bands[first : first + step].reshape(-1, recipe.bands))
    bands /= np.maximum(bands.max(axis=(1, 2), keepdims=True), np.finfo(taps.dtype).tiny)
    decibels = 10 * np.log10(np.maximum(bands, 10 ** (-recipe.floor_db / 10))).reshape(-1, recipe.bands)
    return (decibels @ basis if recipe.coefficients else decibels).reshape(len(taps), recipe.features)


def _emphasise(taps: np.ndarray, coefficient: float) -> np.ndarray:
    emphasised = taps[:, LEAD - 1 : -1] * -coefficient
    emphasised += taps[:, LEAD:]
    return emphasised


@lru_cache(maxsize=16)
def _tables(recipe: Recipe, dtype: np.dtype) -> tuple[np.ndarray, slice, np.ndarray, np.ndarray]:
    # Each weight stands twice, for the real and the imaginary part.
    filterbank = np.repeat(recipe.filterbank().T, 2, axis=0)
    used = np.flatnonzero(filterbank.any(axis=1))
    used_bins = slice(used[0], used[-1] + 1)
    window, basis = recipe.window(), recipe.cosine_basis().T
    return window.astype(dtype), used_bins, filterbank[used_bins].astype(dtype), basis.astype(dtype)
