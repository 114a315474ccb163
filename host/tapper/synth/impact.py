"""A falling ball and the force pulse of its elastic (Hertz) contact with concrete."""

import math
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from tapper.synth.checks import require_positive
from tapper.synth.concrete import POISSON_RATIO, Concrete

GRAVITY_M_S2 = 9.81
# Twice the integral of 1 / sqrt(1 - x^2.5) from 0 to 1.
_HERTZ_TIME_FACTOR = 2.9433


@dataclass(frozen=True)
class Ball:
    """By default 32 g of steel, dropped 0.5 m. `tap` sets `target` to the specimen's concrete."""

    mass_kg: float = 0.032
    height_m: float = 0.5
    density_kg_m3: float = 7850.0
    modulus_pa: float = 210e9
    poisson_ratio: float = 0.3
    target: Concrete = field(default_factory=Concrete)

    def __post_init__(self) -> None:
        require_positive(
            mass_kg=self.mass_kg,
            height_m=self.height_m,
            density_kg_m3=self.density_kg_m3,
            modulus_pa=self.modulus_pa,
        )

    @property
    def radius_m(self) -> float:
        return math.cbrt(3 * self.mass_kg / (4 * math.pi * self.density_kg_m3))

    @property
    def energy_j(self) -> float:
        return self.mass_kg * GRAVITY_M_S2 * self.height_m

    @property
    def speed_m_s(self) -> float:
        return math.sqrt(2 * GRAVITY_M_S2 * self.height_m)

    @property
    def contact_time_s(self) -> float:
        return _HERTZ_TIME_FACTOR * self._indentation_m / self.speed_m_s

    @property
    def peak_force_n(self) -> float:
        return 2.5 * self.energy_j / self._indentation_m

    @property
    def _indentation_m(self) -> float:
        """The depth at which the force `stiffness * depth^1.5` has absorbed all of the ball's energy."""
        compliance = (1 - self.poisson_ratio**2) / self.modulus_pa
        compliance += (1 - POISSON_RATIO**2) / self.target.modulus_pa
        stiffness = 4 / 3 * math.sqrt(self.radius_m) / compliance
        return (2.5 * self.energy_j / stiffness) ** 0.4

    def force_spectrum_n_s(self, frequency_hz: np.ndarray, stretch: float = 1.0) -> np.ndarray:
        """The (real) spectrum of the pulse centred on time zero, lasting `stretch` contact times."""
        cycles = frequency_hz * (self.contact_time_s * stretch)
        return 2 * self.mass_kg * self.speed_m_s * np.interp(cycles, *_unit_pulse_spectrum(), right=0)


@cache
def _unit_pulse_spectrum() -> tuple[np.ndarray, np.ndarray]:
    """Cycles per contact time, and the spectrum there of a sin^1.5 pulse of unit area."""
    time = np.fft.fftfreq(1 << 14) * 128
    pulse = np.cos(np.pi * np.clip(time, -0.5, 0.5)) ** 1.5
    return np.fft.rfftfreq(time.size, time[1]), np.fft.rfft(pulse).real / pulse.sum()
