"""Part values. parts.csv is their only source; its `air` column is blank where nothing changes."""

import csv
import tomllib
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
OMIT = "omit"
_PREFIXES = {"p": "e-12", "n": "e-9", "u": "e-6", "k": "e3", "M": "e6"}


def labels(profile: str) -> dict[str, str]:
    with (FOLDER / "parts.csv").open(encoding="utf-8", newline="") as file:
        return {row["ref"]: (profile == "air" and row["air"]) or row["value"] for row in csv.DictReader(file)}


def values(profile: str) -> dict[str, float]:
    """Ohms and farads of the resistors and capacitors that the profile fits."""
    return {
        ref: float(label.translate(str.maketrans(_PREFIXES)))
        for ref, label in labels(profile).items()
        if ref[0] in "RC" and label != OMIT
    }


def board_file(name: str) -> dict[str, Any]:
    return tomllib.loads((FOLDER.parent / "boards" / name).read_text(encoding="utf-8"))
