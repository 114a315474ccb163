"""Simple synthetic microphone recordings, for the tests of reading."""

import numpy as np
import soundfile

RATE = 48_000
NOISE = 0.001
_TONES_HZ = {"sound": (3100, 5200, 9000), "defect": (1200, 2300, 4100)}


def ring(rng, label="sound", seconds=0.09):
    time_s = np.arange(round(seconds * RATE)) / RATE
    tones = sum(np.sin(2 * np.pi * hz * rng.normal(1, 0.02) * time_s) for hz in _TONES_HZ[label])
    return 0.2 * (
        tones * np.exp(-time_s / 0.012) + 0.3 * rng.normal(size=len(time_s)) * np.exp(-time_s / 0.003)
    )


def knock(rng, label="sound"):
    signal = np.pad(ring(rng, label), (RATE // 100, 0))
    return signal + rng.normal(0, NOISE, len(signal))


def session(rng, seconds, taps):
    """`taps` holds each one's time and gain."""
    signal = rng.normal(0, NOISE, round(seconds * RATE))
    for time_s, gain in taps:
        add(signal, time_s, gain * ring(rng))
    return signal.astype(np.float32)


def add(signal, time_s, sound):
    first = round(time_s * RATE)
    signal[first : first + len(sound)] += sound[: len(signal) - first]


def write_set(folder, count=12):
    rng = np.random.default_rng(0)
    for label in _TONES_HZ:
        (folder / label).mkdir(parents=True)
        for number in range(count):
            soundfile.write(folder / label / f"{number:02}.wav", knock(rng, label), RATE)
    return folder
