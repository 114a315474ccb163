"""Online linear classifiers as scikit-learn estimators. `tapper.online.comparison` compares them."""

from tapper.online.base import OnlineLearner
from tapper.online.first_order import OGD, PA, PA1, PA2, Perceptron
from tapper.online.second_order import AROW, CW, SCW1, SCW2, SOP

__all__ = [
    "AROW",
    "CW",
    "LEARNERS",
    "OGD",
    "PA",
    "PA1",
    "PA2",
    "SCW1",
    "SCW2",
    "SOP",
    "OnlineLearner",
    "Perceptron",
]

LEARNERS: dict[str, type[OnlineLearner]] = {
    "perceptron": Perceptron,
    "ogd": OGD,
    "pa": PA,
    "pa1": PA1,
    "pa2": PA2,
    "sop": SOP,
    "cw": CW,
    "arow": AROW,
    "scw1": SCW1,
    "scw2": SCW2,
}
