"""Finding the thickness echo in a tap, with no guess of where it should be.

The tallest peak is seldom the echo: a structure's bending modes are taller. But below its echo a plate has
no thickness mode, so the spectrum steps up there. The echo is the peak that stands highest over the octave
below it.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

OK = "ok"
NO_PEAK = "no_clear_peak"
FLEXURAL = "flexural"

SPAN_S = 0.005
LEAD_S = 0.0003
FREQUENCIES_HZ = np.geomspace(500, 40_000, 304)
LOWEST_ECHO_HZ = 1500  # has an octave below it, and seven cycles in the span

_CYCLES = 20  # in each window, so that thin and thick slabs are treated alike
_IMPACT_S = 120e-6  # the surface wave has passed by then
_STARTS_S = (30e-6, 200e-6)
_FADE = 4  # the most power that a ring may lose between those starts
_SMOOTHING = 0.07  # of the frequency; merges the ripple that reflections from the edges leave
_BELOW = (0.35, 0.7)  # of a peak's frequency
_FLOOR = 0.02  # of the tallest peak above, so that a faint mode cannot win by having silence below it
_NOISE_MARGIN = 3  # lifts the floor over the chance peaks of noise
_FAINTEST = 2e-5  # of the impact's power; nothing fainter is taken for a peak
_CLEAR_DB = 6.0
_RIVAL_DB = 1.0
_APART = 1.4  # the ratio of frequencies at which a peak is another one
# An echo weakens with the square of its depth, so a loud, low ring is a thin layer that bends. This is where
# the echo would be as strong as the impact.
_FULL_STRENGTH_HZ = 21_000
_OVERTONES = 2.5  # a bending layer's next modes lie within this multiple of its first


@dataclass(frozen=True, slots=True)
class Echo:
    status: str
    frequency_hz: float | None = None
    contrast_db: float | None = None  # over the octave below


def ring_power(taps: np.ndarray, rate_hz: int, high_hz: float) -> np.ndarray:
    """For rows of samples from LEAD_S before the onset: power at FREQUENCIES_HZ, where the impact's is 1."""
    lead = round(LEAD_S * rate_hz)
    quiet = taps[:, : lead // 2]
    taps = taps - quiet.mean(axis=1, keepdims=True)
    impact = np.abs(taps[:, : lead + round(_IMPACT_S * rate_hz)]).max(axis=1, keepdims=True)
    early, late = (
        np.square(taps @ _windows(rate_hz, start_s, taps.shape[1])).reshape(len(taps), -1, 2).sum(axis=2)
        @ _smoother()
        for start_s in _STARTS_S
    )
    # What is gone by the late start was the impact, or the sensor's own resonance.
    power = np.minimum(early, _FADE * late)
    noise_gains = np.square(_windows(rate_hz, _STARTS_S[0], taps.shape[1])).sum(axis=0).reshape(-1, 2)
    noise = quiet.var(axis=1, keepdims=True) * np.maximum.accumulate(noise_gains.sum(axis=1))
    power = np.maximum(np.maximum(power, _NOISE_MARGIN * noise) / np.maximum(impact, 1e-9) ** 2, _FAINTEST)
    return np.where(high_hz >= FREQUENCIES_HZ, power, np.nan)


def find_echo(power: np.ndarray) -> Echo:
    power = power[np.isfinite(power)]
    hz = FREQUENCIES_HZ[: len(power)]
    peaks = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] > power[2:]))
    peaks = peaks[hz[peaks] >= LOWEST_ECHO_HZ]
    if not len(peaks):
        return Echo(NO_PEAK)
    below = _octaves_below()[peaks, : len(power)] @ power
    tallest_above = np.maximum.accumulate(power[peaks][::-1])[::-1]
    contrasts_db = 10 * np.log10(power[peaks] / (below + _FLOOR * tallest_above))
    best, contrast_db = peaks[contrasts_db.argmax()], float(contrasts_db.max())
    ratios = hz[peaks] / hz[best]
    rival_db = contrasts_db[np.abs(np.log(ratios)) > np.log(_APART)].max(initial=-np.inf)
    loudest = power[peaks[(ratios >= 1) & (ratios <= _OVERTONES)]].max()
    if np.sqrt(loudest) > (hz[best] / _FULL_STRENGTH_HZ) ** 2:
        status = FLEXURAL
    else:
        status = OK if contrast_db >= max(_CLEAR_DB, rival_db + _RIVAL_DB) else NO_PEAK
    return Echo(status, _summit_hz(power, best), contrast_db)


def _summit_hz(power: np.ndarray, peak: int) -> float:
    """The top of a parabola through three levels in dB."""
    left, middle, right = np.log(power[peak - 1 : peak + 2])
    offset = (left - right) / (2 * (left - 2 * middle + right))
    return float(FREQUENCIES_HZ[peak] * (FREQUENCIES_HZ[1] / FREQUENCIES_HZ[0]) ** offset)


@cache
def _windows(rate_hz: int, start_s: float, length: int) -> np.ndarray:
    """A cosine and a sine column for each frequency, scaled so that a steady tone gives its amplitude."""
    cycles = ((np.arange(length) - round(LEAD_S * rate_hz)) / rate_hz - start_s)[:, None] * FREQUENCIES_HZ
    last = np.minimum(_CYCLES, (SPAN_S - start_s) * FREQUENCIES_HZ)
    shape = (np.sin(np.pi / 2 * cycles.clip(0, 1)) * np.cos(np.pi / 2 * (cycles / last).clip(0, 1))) ** 2
    shape /= shape.sum(axis=0)
    waves = shape * np.exp(2j * np.pi * cycles)
    waves -= shape * waves.sum(axis=0)  # deaf to an offset
    return 2 * waves.view(float)


@cache
def _smoother() -> np.ndarray:
    weights = np.exp(-0.5 * (np.log(FREQUENCIES_HZ[:, None] / FREQUENCIES_HZ) / _SMOOTHING) ** 2)
    return weights / weights.sum(axis=0)


@cache
def _octaves_below() -> np.ndarray:
    ratios = FREQUENCIES_HZ / FREQUENCIES_HZ[:, None]
    inside = (ratios >= _BELOW[0]) & (ratios <= _BELOW[1])
    return inside / np.maximum(inside.sum(axis=1, keepdims=True), 1)
