"""Judges one strike. Replace the made-up ring with samples from your own converter."""

import math
from array import array

from tapper_model import ONSET, RATE_HZ, Judge

judge = Judge()

quiet = ONSET["before"] + ONSET["after"] // 2
samples = array("H", (32768 for _ in range(quiet + ONSET["after"])))
for index in range(ONSET["after"]):
    samples[quiet + index] += int(20000 * math.exp(-4 * index / ONSET["after"]) * math.sin(index * 0.4))

verdict = judge(samples)
print(f"At {RATE_HZ} Hz, {verdict.status}: {verdict.name} ({100 * verdict.confidence:.0f}%)")
