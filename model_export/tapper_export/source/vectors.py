"""A signal with the host's answer, for an export to test itself against."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Vector:
    samples: np.ndarray  # int16
    status: str
    label: int  # -1 with no tap
    onset: int
    numbers: np.ndarray  # the confidence, the novelty and the scores
    leeway: np.ndarray  # how far the export's arithmetic may move each of those
