"""The integer tables of the board's front end. Their formats are stated where the firmware reads them."""

from typing import Any

import numpy as np

from tapper_export.recipe import Recipe

DECIBEL = 256  # one dB, in the board's levels and features
_MAX_STRETCH_BINS = 240


def front_end(recipe: Recipe) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The settings and the tables."""
    if recipe.preemphasis < 0.875:
        raise ValueError("the board needs a pre-emphasis of at least 0.875")
    shape = {
        "starts": [index * recipe.hop for index in range(recipe.frames)],
        "bands": recipe.bands,
        "features": recipe.features,
        "floor": -round(recipe.floor_db * DECIBEL),
        "leak": round((1 - recipe.preemphasis) * 4096),
    }
    short_tables = {
        "window": recipe.window() * 8191,
        "order": _opening_order(recipe.frame),
        "turns": _turns(recipe.frame),
        "bands": _stretches(recipe),
    }
    tables = {name: np.rint(table).astype("<u2").tobytes() for name, table in short_tables.items()}
    largest_levels = np.full(recipe.bands, recipe.floor_db * DECIBEL)
    tables["cosines"] = linear_table(recipe.cosine_basis(), largest_levels) if recipe.coefficients else b""
    return shape, tables


def linear_table(matrix: np.ndarray, largest_inputs: np.ndarray, offsets: np.ndarray | float = 0.0) -> bytes:
    """As many fraction bits as no input up to `largest_inputs` in size can overflow."""
    for shift in range(24, -1, -1):
        weights = np.rint(matrix * 2**shift)
        starts = np.rint((offsets + np.full(len(matrix), 0.5)) * 2**shift)
        if (np.abs(weights) @ largest_inputs + np.abs(starts)).max() < 2**31:
            rows = np.column_stack([starts, weights]).ravel()
            return np.concatenate([[*matrix.shape, shift], rows]).astype("<i4").tobytes()
    raise ValueError("the model's weights are too large for the board's arithmetic")


def _opening_order(size: int) -> np.ndarray:
    """Where each of the shortest spectra finds its samples, in the order in which they are merged."""
    firsts = np.zeros(1, int)
    while len(firsts) * 8 <= size:
        firsts = np.concatenate([4 * firsts + leg for leg in (0, 2, 1, -1)])
    # Starting every sequence later by the same amount turns the phases and leaves the powers as they are.
    quarter, position = np.divmod(firsts - firsts.min(), size // 4)
    return (position * 4 + quarter) * 4


def _turns(size: int) -> np.ndarray:
    """For each angle, the shears of the double turn and then of the single one."""
    angles = 2 * np.pi * np.arange(size // 8) / size
    return np.column_stack([np.tan(angles), np.sin(2 * angles), np.tan(angles / 2), np.sin(angles)]) * 2048


def _stretches(recipe: Recipe) -> np.ndarray:
    edges = recipe.band_edges_hz() / recipe.bin_hz
    firsts = np.ceil(edges.round(9)).astype(int)
    if np.diff(firsts).max() > _MAX_STRETCH_BINS:
        raise ValueError(
            f"band edges over {_MAX_STRETCH_BINS} bins apart do not fit the board; use more bands"
        )
    table = [firsts[0]]
    for index in range(recipe.bands + 1):
        bins = np.arange(firsts[index], firsts[index + 1])
        table += [len(bins), *np.interp(bins, edges[index : index + 2], [0, 4096])]
    return np.array(table)
