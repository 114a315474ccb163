"""Time SCW-II against a direct NumPy version, on synthetic rows of the hammer-sounding paper's size.

Run: python benchmarks/online.py
"""

import sys
from statistics import median
from time import perf_counter

import numpy as np
from scipy.stats import norm
from threadpoolctl import threadpool_limits

from tapper.online import SCW2

ROWS, FEATURES, DEFECT_SHARE = 10_940, 337, 0.145
# Distances between the class means, in standard deviations. The first makes about as many updates as the
# paper reports; the second makes few, which favours the direct version.
SEPARATIONS = (2.8, 6.0)
REPEATS = 5
WANTED_SPEEDUP = 2.0


def synthetic_rows(separation: float) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    signs = np.where(random.random(ROWS) < DEFECT_SHARE, 1, -1)
    shift = signs[:, None] * separation / 2 / np.sqrt(FEATURES)
    return random.normal(size=(ROWS, FEATURES)) + shift, signs


def direct(
    samples: np.ndarray, signs: np.ndarray, c: float = 1.0, eta: float = 0.75
) -> tuple[np.ndarray, int]:
    """The published formulas, line by line."""
    phi = float(norm.ppf(eta))
    weights, covariance, updates = np.zeros(FEATURES), np.eye(FEATURES), 0
    for x, y in zip(samples, signs, strict=True):
        direction = covariance @ x
        m, v = y * (weights @ x), x @ direction
        if phi * np.sqrt(v) > m:
            n = v + 1 / (2 * c)
            gamma = phi * np.sqrt(phi**2 * m**2 * v**2 + 4 * n * v * (n + v * phi**2))
            alpha = (gamma - 2 * m * n - phi**2 * m * v) / (2 * (n**2 + n * v * phi**2))
            u = (-alpha * v * phi + np.sqrt(alpha**2 * v**2 * phi**2 + 4 * v)) ** 2 / 4
            beta = alpha * phi / (np.sqrt(u) + v * alpha * phi)
            weights += alpha * y * direction
            covariance -= np.outer(beta * direction, direction)
            updates += 1
    return weights, updates


def ours(samples: np.ndarray, signs: np.ndarray) -> tuple[np.ndarray, int]:
    learner = SCW2(fit_intercept=False).partial_fit(samples, signs, classes=[-1, 1])
    return learner.coef_[0], learner.n_updates_


def measure_speedup(separation: float) -> float:
    rows = synthetic_rows(separation)
    (expected, expected_updates), (weights, updates) = direct(*rows), ours(*rows)
    np.testing.assert_allclose(weights, expected, atol=1e-8)
    assert updates == expected_updates
    direct_s: list[float] = []
    ours_s: list[float] = []
    for _ in range(REPEATS):
        for version, seconds in ((direct, direct_s), (ours, ours_s)):
            start = perf_counter()
            version(*rows)
            seconds.append(perf_counter() - start)
    speedup = median(direct_s) / median(ours_s)
    print(
        f"{updates:5} updates: NumPy {median(direct_s):.3f} s, Tapper {median(ours_s):.3f} s, {speedup:.1f}x"
    )
    return speedup


if __name__ == "__main__":
    print(f"SCW-II over {ROWS:,} x {FEATURES} synthetic values, one thread, median of {REPEATS} runs")
    with threadpool_limits(1):
        slowest = min(measure_speedup(separation) for separation in SEPARATIONS)
    if slowest < WANTED_SPEEDUP:
        sys.exit(f"Less than {WANTED_SPEEDUP:g} times as fast.")
