"""A deck to survey: one slab with round delaminated patches."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tapper.errors import TapperError
from tapper.synth.checks import require_positive
from tapper.synth.slabs import Delamination, Slab, draw_depth_m, slab


@dataclass(frozen=True)
class Patch:
    x_m: float
    y_m: float
    radius_m: float
    depth_m: float

    def offset_m(self, x_m: float, y_m: float) -> float:
        return math.hypot(x_m - self.x_m, y_m - self.y_m)


@dataclass(frozen=True)
class Deck:
    """`x_m` runs from 0 to `width_m`, and `y_m` from 0 to `length_m`."""

    width_m: float
    length_m: float
    sound: Slab
    patches: tuple[Patch, ...]
    seed: int = 0

    def at(self, x_m: float, y_m: float) -> Slab:
        """The spot under a tap. Spots differ a little, and the same spot is always the same."""
        crack = self._crack_at(x_m, y_m)
        rng = np.random.default_rng([self.seed, round(x_m * 1000), round(y_m * 1000)])
        return replace(
            self.sound,
            concrete=self.sound.concrete.scattered(rng, 0.02),
            edge_modes=tuple(
                (pitch, share * rng.uniform(0.3, 1.7)) for pitch, share in self.sound.edge_modes
            ),
            delamination=crack,
        )

    def is_defective(self, x_m: float, y_m: float) -> bool:
        return self._crack_at(x_m, y_m) is not None

    def _crack_at(self, x_m: float, y_m: float) -> Delamination | None:
        # To the millimetre, so that rounding in a grid's last step does not put it off the deck.
        if not (0 <= round(x_m, 3) <= self.width_m + 1e-3 and 0 <= round(y_m, 3) <= self.length_m + 1e-3):
            raise TapperError(f"({x_m}, {y_m}) is off the deck of {self.width_m} by {self.length_m} m")
        nearest = min(self.patches, key=lambda p: p.offset_m(x_m, y_m) / p.radius_m, default=None)
        if nearest is None or nearest.offset_m(x_m, y_m) >= nearest.radius_m:
            return None
        return Delamination(nearest.depth_m, nearest.radius_m, nearest.offset_m(x_m, y_m))


def deck(
    rng: np.random.Generator, *, width_m: float, length_m: float, thickness_m: float = 0.2, patches: int = 3
) -> Deck:
    """Draw a deck. Patches lie wholly on it and may overlap. Given room, their radius is 0.3 to 0.55 m."""
    require_positive(width_m=width_m, length_m=length_m)
    if patches < 0:
        raise TapperError(f"patches must be 0 or more, not {patches}")
    sound = slab(rng, thickness_m=thickness_m)
    largest_m = min(0.55, width_m / 4, length_m / 4)
    drawn = []
    for _ in range(patches):
        radius_m = largest_m * rng.uniform(0.3 / 0.55, 1)
        x_m, y_m = rng.uniform(radius_m, width_m - radius_m), rng.uniform(radius_m, length_m - radius_m)
        drawn.append(Patch(x_m, y_m, radius_m, draw_depth_m(rng, thickness_m)))
    return Deck(width_m, length_m, sound, tuple(drawn), int(rng.integers(1 << 32)))
