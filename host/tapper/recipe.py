"""Sensor profiles, and the recipe that suits a set of recordings."""

import math
from dataclasses import replace

from tapper.errors import DataError
from tapper_export.recipe import Recipe

PROFILES = {
    "contact": Recipe(
        rate_hz=100_000, lag=4, rise=128, lead_in=64, frame=256, hop=128, frames=3, low_hz=500, high_hz=40_000
    ),
    "air": Recipe(
        rate_hz=48_000,
        lag=6,
        rise=1024,
        lead_in=16,
        frame=1024,
        hop=512,
        frames=3,
        low_hz=500,
        high_hz=15_000,
    ),
}
USABLE_BAND = 0.45  # of a recording's rate; its anti-alias filter has the rest
_CONTACT_RATE_HZ = 88_200


def profile_recipe(profile: str) -> Recipe:
    if profile not in PROFILES:
        raise DataError(f"there is no profile {profile!r}; choose {' or '.join(PROFILES)}")
    return PROFILES[profile]


def recipe_for(lowest_rate_hz: int, profile: str | None = None) -> Recipe:
    """The profile's recipe, narrowed to the band that every recording contains."""
    profile = profile or ("contact" if lowest_rate_hz >= _CONTACT_RATE_HZ else "air")
    recipe = profile_recipe(profile)
    high_hz = min(recipe.high_hz, USABLE_BAND * lowest_rate_hz)
    bands = min(recipe.bands, int((high_hz - recipe.low_hz) / recipe.bin_hz) - 1)
    if bands < recipe.coefficients:
        raise DataError(f"recordings at {lowest_rate_hz} Hz are too slow for the {profile} profile")
    return replace(recipe, high_hz=high_hz, bands=bands)


def fitted_to_length(recipe: Recipe, recorded: int) -> Recipe:
    """Frames moved closer, so that none hears padding after `recorded` samples. A board has no padding."""
    if recorded >= recipe.span or recipe.frames == 1:
        return recipe
    hop = (recorded - recipe.frame) // (recipe.frames - 1)
    return replace(recipe, hop=hop) if hop >= recipe.frame // 8 else replace(recipe, frames=1)


def paper_spectrum(recipe: Recipe) -> Recipe:
    """The hammer-sounding paper's features: each bin of a 1024-point spectrum from 0.5 to 15 kHz."""
    rate_hz, frame = 44_100, 1024
    bin_hz = rate_hz / frame
    first, last = math.ceil(500 / bin_hz), math.floor(min(15_000, recipe.high_hz) / bin_hz)
    return replace(
        PROFILES["air"],
        rate_hz=rate_hz,
        frame=frame,
        frames=1,
        scale="linear",
        low_hz=(first - 1) * bin_hz,
        high_hz=(last + 1) * bin_hz,
        bands=last - first + 1,
        coefficients=0,
        preemphasis=0.0,
    )
