"""The public recordings that the benchmarks use. docs/results.md says where they come from."""

import os
from pathlib import Path

NAMES = ("slabs", "decks", "fhwa", "pillars", "flanges")
DEFAULT_FOLDER = Path(os.environ.get("TAPPER_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
