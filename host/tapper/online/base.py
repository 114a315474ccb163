"""What the online learners share: the scikit-learn interface and the predict-then-update loop."""

from dataclasses import dataclass
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import daxpy, ddot, dsymv, dsyr
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import check_is_fitted, validate_data

# The open interval in which each setting must lie.
_SETTING_RANGES = {"C": (0, np.inf), "r": (0, np.inf), "initial_variance": (0, np.inf), "eta": (0.5, 1)}


# A dataclass spells out the signature that scikit-learn reads, and leaves it equality and printing.
@dataclass(eq=False, repr=False, kw_only=True)
class OnlineLearner(ClassifierMixin, BaseEstimator):
    """A linear classifier that learns from one sample at a time.

    A subclass gives `_steps`, and `_initial_covariance` if it is of second order.

    Two classes share one row of weights. More have a row each, and an update moves the true class and its
    best rival apart by half the step each, so that their difference follows the two-class rule.

    Parameters
    ----------
    fit_intercept : learn an intercept, as the weight of a last feature that is always 1.
    passes, random_state : how many times `fit` goes through the samples, and the seed of its shuffles.

    Attributes
    ----------
    coef_, intercept_, classes_ : as in scikit-learn's linear classifiers.
    n_samples_seen_, n_updates_ : the samples so far, and how many of them caused an update.
    """

    fit_intercept: bool = True
    passes: int = 5
    random_state: int | None = 0

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Start afresh and learn in shuffled order, since recordings tend to come sorted by class."""
        samples, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self._start(unique_labels(labels))
        random = check_random_state(self.random_state)
        for _ in range(self.passes):
            order = random.permutation(len(labels))
            self._learn(samples[order], labels[order])
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn from each sample once, in the order given. The first call must list all the `classes`."""
        self.predict_then_learn(X, y, classes)
        return self

    def predict_then_learn(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> np.ndarray:
        """Do `partial_fit`, and return what was predicted for each sample before its label was seen."""
        is_first_call = not hasattr(self, "classes_")
        if is_first_call and classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        samples, labels = validate_data(self, X, y, dtype=np.float64, reset=is_first_call)
        if is_first_call:
            self._start(unique_labels(classes))
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes={classes!r} differs from the first call's {self.classes_.tolist()}.")
        unknown = np.setdiff1d(labels, self.classes_)
        if unknown.size:
            raise ValueError(f"The labels {unknown.tolist()} are not among {self.classes_.tolist()}.")
        return self._learn(samples, labels)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """A score per sample and class; with two classes, one score that is positive for the second."""
        check_is_fitted(self)
        scores = validate_data(self, X, dtype=np.float64, reset=False) @ self.coef_.T + self.intercept_
        return scores.ravel() if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def _steps(self, margin: float, variance: float) -> tuple[float, float]:
        """Return alpha and beta for `w += alpha y Sx` and `S -= beta (Sx)(Sx)'`; alpha is 0 for no update.

        `margin` is `y w.x` and `variance` is `x'Sx`. In a first-order learner `S` stays the identity.
        """
        raise NotImplementedError

    def _initial_covariance(self, size: int) -> np.ndarray | None:
        return None

    def _start(self, classes: np.ndarray) -> None:
        check_scalar(self.passes, "passes", Integral, min_val=1)
        for name, (low, high) in _SETTING_RANGES.items():
            if hasattr(self, name) and not low < (value := getattr(self, name)) < high:
                raise ValueError(f"{name} must lie between {low} and {high}, not {value!r}.")
        if len(classes) < 2:
            raise ValueError("Learning needs at least two classes; got one class or none.")
        rows = 1 if len(classes) == 2 else len(classes)
        self.classes_ = classes
        self.coef_ = np.zeros((rows, self.n_features_in_))
        self.intercept_ = np.zeros(rows)
        self.n_samples_seen_ = self.n_updates_ = 0
        self._upper_covariance = self._initial_covariance(self.n_features_in_ + 1)

    def _learn(self, samples: np.ndarray, labels: np.ndarray) -> np.ndarray:
        # BLAS reads and updates one triangle of the covariance in place. NumPy's `S -= beta * outer(...)`
        # builds two whole matrices for each update, and that is most of its time (benchmarks/online.py).
        rows = np.ascontiguousarray(np.c_[samples, np.full(len(samples), float(self.fit_intercept))])
        weights = np.ascontiguousarray(np.c_[self.coef_, self.intercept_])
        covariance = self._upper_covariance
        if covariance is not None:
            # BLAS would write even to a read-only array, such as a memory-mapped one.
            covariance = self._upper_covariance = np.require(covariance, requirements=("F", "W"))
        is_binary, binary_weights = len(weights) == 1, weights[0]
        predicted = []
        for x, true in zip(rows, np.searchsorted(self.classes_, labels).tolist(), strict=True):
            self.n_samples_seen_ += 1
            if is_binary:
                score = ddot(binary_weights, x)
                predicted.append(int(score > 0))
                margin = score if true else -score
            else:
                best, rival, margin = _rank(weights @ x, true)
                predicted.append(best)
            direction = x if covariance is None else dsymv(1.0, covariance, x)
            variance = ddot(direction, x)
            if variance <= 0:
                continue
            alpha, beta = self._steps(margin, variance)
            if alpha == 0:
                continue
            self.n_updates_ += 1
            if is_binary:
                daxpy(direction, binary_weights, a=alpha if true else -alpha)
            else:
                daxpy(direction, weights[true], a=alpha / 2)
                daxpy(direction, weights[rival], a=-alpha / 2)
            if covariance is not None:
                dsyr(-beta, direction, a=covariance, overwrite_a=True)
        self.coef_, self.intercept_ = weights[:, :-1], weights[:, -1]
        return self.classes_[predicted]


def _rank(scores: np.ndarray, true: int) -> tuple[int, int, float]:
    """The best class, the best class other than `true`, and the lead of `true` over that rival."""
    best, true_score = int(scores.argmax()), scores[true]
    scores[true] = -np.inf
    rival = int(scores.argmax())
    return best, rival, float(true_score - scores[rival])
