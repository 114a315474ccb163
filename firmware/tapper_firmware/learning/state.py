"""The stored form of a learner: little-endian 32-bit words, a header and then the tables of `State`.

A tap is its features less `mean`, then BIAS_INPUT. The covariance is `root` times its transpose.
"""

import struct
from array import array
from math import frexp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_FEATURES = 65  # to learn; more can only be scored
FEATURE_BITS = 8  # fraction bits, of dB
SCORE_BITS = 10  # of log odds
WEIGHT_BITS = 22  # of log odds per dB
BIAS_INPUT_DB = 32
WORD_LIMIT = 1 << 29  # of weights and scores
INPUT_LIMIT = (1 << 18) - 1  # of taps and centres: two values within 500 dB of zero differ by less

_MAGIC = b"TAPL"
_VERSION = 1
_HEADER = "<4s5i"  # magic, version, features, classes, 1 if it can learn, fraction bits of both roots
_HEADER_WORDS = 6
_ROOT_LIMIT_BITS = 27
_COPY_WORDS = 64


class State:
    """Each table is a view of `words`, row after row."""

    def __init__(self, data: bytes) -> None:
        if len(data) < 4 * _HEADER_WORDS or data[:4] != _MAGIC:
            raise ValueError("not a learner's state")
        _, version, self.features, self.classes, learns, self.root_bits = struct.unpack_from(_HEADER, data)
        if version > _VERSION:
            raise ValueError("made by a newer Tapper")
        self.learns = bool(learns)
        sizes = _sizes(self.features, self.classes, self.learns)
        if self.features < 1 or self.classes < 2 or len(data) != 4 * (_HEADER_WORDS + sum(sizes)):
            raise ValueError("the learner's state is damaged or cut short")
        self.words = array("i", data)
        tables: list[Any] = []
        start = _HEADER_WORDS
        for size in sizes:
            tables.append(memoryview(self.words)[start : start + size])
            start += size
        self.mean, self.weights, self.history, self.costs, self.shares = tables[:5]
        self.seen, self.counts, self.centres, self.root, self.opening_root = tables[5:]

    def overwrite(self, data: bytes) -> None:
        header_bytes = 4 * _HEADER_WORDS
        if len(data) != 4 * len(self.words) or data[:header_bytes] != bytes(self.words[:_HEADER_WORDS]):
            raise ValueError("the state is another learner's")
        words = memoryview(self.words)
        for start in range(0, len(words), _COPY_WORDS):
            part = array("i", data[4 * start : 4 * (start + _COPY_WORDS)])
            words[start : start + len(part)] = memoryview(part)

    def reopen(self) -> None:
        """Copies `opening_root`, which holds only a lower triangle, into `root`."""
        width = self.features + 1
        zeros = memoryview(array("i", bytes(4 * width)))
        for row in range(width):
            start, packed, length = row * width, row * (row + 1) // 2, row + 1
            self.root[start : start + width] = zeros
            self.root[start : start + length] = self.opening_root[packed : packed + length]


def blank(features: int, classes: int, root_size: "float | None") -> State:
    """`root_size` is the length of the opening root's longest row, or None for a model that only scores."""
    learns = root_size is not None
    # Learning never lengthens a row, so this headroom lasts.
    root_bits = 0 if root_size is None else _ROOT_LIMIT_BITS - frexp(root_size)[1]
    header = struct.pack(_HEADER, _MAGIC, _VERSION, features, classes, int(learns), root_bits)
    return State(header + bytes(4 * sum(_sizes(features, classes, learns))))


def _sizes(features: int, classes: int, learns: bool) -> "list[int]":
    width = features + 1
    learning = [5] + [classes] * 4 + [classes * width, width * width, width * (width + 1) // 2]
    return [features, classes * width] + [size * int(learns) for size in learning]
