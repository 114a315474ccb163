"""Learners that keep only weights. Defaults are those of the hammer-sounding paper."""

from dataclasses import dataclass
from math import sqrt

from scipy.special import expit

from tapper.online.base import OnlineLearner


class Perceptron(OnlineLearner):
    """Adds each sample that it gets wrong to its weights."""

    def _steps(self, margin: float, variance: float) -> tuple[float, float]:
        return float(margin <= 0), 0.0


class PA(OnlineLearner):
    """Passive-aggressive learning: the smallest step that brings the margin to 1."""

    def _steps(self, margin: float, variance: float) -> tuple[float, float]:
        return max(0.0, 1 - margin) / variance, 0.0


@dataclass(eq=False, repr=False)
class _WithAggressiveness(OnlineLearner):
    C: float = 1.0


class PA1(_WithAggressiveness):
    """PA-I: passive-aggressive steps of at most `C`."""

    def _steps(self, margin: float, variance: float) -> tuple[float, float]:
        return min(self.C, max(0.0, 1 - margin) / variance), 0.0


class PA2(_WithAggressiveness):
    """PA-II: passive-aggressive steps that weigh the squared hinge loss by `C`."""

    def _steps(self, margin: float, variance: float) -> tuple[float, float]:
        return max(0.0, 1 - margin) / (variance + 0.5 / self.C), 0.0


class OGD(_WithAggressiveness):
    """Online gradient descent on the logistic loss, at a rate of `C / sqrt(t)` for sample number `t`."""

    def _steps(self, margin: float, variance: float) -> tuple[float, float]:
        return self.C / sqrt(self.n_samples_seen_) * float(expit(-margin)), 0.0
