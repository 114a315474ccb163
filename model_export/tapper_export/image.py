"""The board image: a model as the integers that the firmware runs, with the model's own file inside."""

import io
import json
from dataclasses import asdict

import numpy as np

from tapper_export import tables
from tapper_export.model import Model
from tapper_export.recipe import Recipe
from tapper_export.signals import signals
from tapper_firmware import container

LOG_ODDS = 1024  # one unit of the board's scores


def board_image(model: Model | Recipe) -> bytes:
    """A recipe alone makes an image that can record, and gives no verdicts."""
    recipe = model if isinstance(model, Recipe) else model.recipe
    shape, sections = tables.front_end(recipe)
    header = {
        "type": "board image",
        "tables": container.TABLES,
        "rate_hz": recipe.rate_hz,
        "onset": {name: getattr(recipe, name) for name in ("lag", "rise", "lead_in", "span")},
        "front_end": shape,
        "signals": [],
    }
    if isinstance(model, Model):
        header |= {
            "signals": signals(model.classes),
            "sure_margin": round(np.log(model.sure_odds) * LOG_ODDS),
        }
        sections |= {"weights": _weights(model), "source": model.to_bytes()}
    else:
        sections["source"] = json.dumps(asdict(recipe)).encode()
    stream = io.BytesIO()
    container.write(stream, header, sections)
    return stream.getvalue()


def from_source(source: bytes) -> Model | Recipe:
    """The way back from an image's `source` section."""
    return Model.from_bytes(source) if source.startswith(container.MAGIC) else Recipe(**json.loads(source))


def _weights(model: Model) -> bytes:
    recipe = model.recipe
    reach = np.abs(recipe.cosine_basis()).sum(axis=1) if recipe.coefficients else np.ones(recipe.bands)
    largest = np.tile(reach, recipe.frames) * recipe.floor_db * tables.DECIBEL + 2
    weights, bias = model.folded()
    return tables.linear_table(weights * LOG_ODDS / tables.DECIBEL, largest, bias * LOG_ODDS)
