"""Concrete as an elastic, lossy solid, and what water does to it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tapper.errors import TapperError

POISSON_RATIO = 0.2
MAX_MOISTURE_PERCENT = 10.0
# Pore water resists fast loading and dissipates energy. These slopes are assumed, not measured.
STIFFENING_PER_PERCENT = 0.03
DAMPING_PER_PERCENT = 0.35


@dataclass(frozen=True)
class Concrete:
    dry_modulus_pa: float = 33e9
    dry_density_kg_m3: float = 2300.0
    dry_damping_ratio: float = 0.005
    moisture_percent: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.moisture_percent <= MAX_MOISTURE_PERCENT:
            raise TapperError(
                f"moisture must be 0 to {MAX_MOISTURE_PERCENT:g}% of dry mass, not {self.moisture_percent}"
            )

    @property
    def modulus_pa(self) -> float:
        return self.dry_modulus_pa * (1 + STIFFENING_PER_PERCENT * self.moisture_percent)

    @property
    def density_kg_m3(self) -> float:
        return self.dry_density_kg_m3 * (1 + self.moisture_percent / 100)

    @property
    def damping_ratio(self) -> float:
        return self.dry_damping_ratio * (1 + DAMPING_PER_PERCENT * self.moisture_percent)

    @property
    def shear_modulus_pa(self) -> float:
        return self.modulus_pa / (2 * (1 + POISSON_RATIO))

    @property
    def s_speed_m_s(self) -> float:
        return math.sqrt(self.shear_modulus_pa / self.density_kg_m3)

    @property
    def p_speed_m_s(self) -> float:
        return self.s_speed_m_s * math.sqrt((2 - 2 * POISSON_RATIO) / (1 - 2 * POISSON_RATIO))

    @property
    def rayleigh_speed_m_s(self) -> float:
        """Viktorov's approximation."""
        return self.s_speed_m_s * (0.87 + 1.12 * POISSON_RATIO) / (1 + POISSON_RATIO)

    def scattered(self, rng: np.random.Generator, spread: float) -> "Concrete":
        """A similar concrete. `spread` is the relative standard deviation of the modulus."""
        modulus, density, damping = rng.lognormal(0, (spread, spread / 4, 2 * spread)).tolist()
        return replace(
            self,
            dry_modulus_pa=self.dry_modulus_pa * modulus,
            dry_density_kg_m3=self.dry_density_kg_m3 * density,
            dry_damping_ratio=self.dry_damping_ratio * damping,
        )
