"""Argument checks that the synthesiser's parts share."""

import math

from tapper.errors import TapperError


def require_positive(**values: float) -> None:
    for name, value in values.items():
        if not 0 < value < math.inf:
            raise TapperError(f"{name} must be a finite number above zero, not {value}")
