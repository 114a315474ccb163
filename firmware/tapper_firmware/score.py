"""From features to a class."""

import math
from array import array

from tapper_firmware.frontend import zeros
from tapper_firmware.linear import transform

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tapper_firmware.container import Reader

LOG_ODDS = 1024  # one unit of a score


class Classifier:
    def __init__(self, image: "Reader") -> None:
        self._table = array("i", image.read("weights"))
        self._sure_margin = image.header["sure_margin"]
        self.scores = zeros("i", len(image.header["signals"]))
        self.sure = False

    def classify(self, features: array) -> int:
        """Returns the best class, and sets `sure`. Allocates nothing."""
        scores = self.scores
        transform(0, 0, self._table, features, scores, 1)
        best = 0
        for index in range(1, len(scores)):
            if scores[index] > scores[best]:
                best = index
        self.sure = True
        for index in range(len(scores)):
            if index != best and scores[index] > scores[best] - self._sure_margin:
                self.sure = False
        return best

    def confidence(self) -> float:
        best = max(self.scores)
        return 1 / sum(math.exp((score - best) / LOG_ODDS) for score in self.scores)
