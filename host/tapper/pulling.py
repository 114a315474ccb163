"""Bringing back what a board has learned."""

from dataclasses import dataclass
from pathlib import Path

from tapper.board import Board, connect
from tapper.devices.base import Device
from tapper.errors import ModelError
from tapper.models import save_model
from tapper_export.model import Model


@dataclass(frozen=True)
class Pulled:
    model: Path
    labels: int  # that it has learned from on the board


def pull(output: str | Path, device: Device | Board | str | None = None) -> Pulled:
    with connect(device) as board:
        model = board.model()
    if not isinstance(model, Model):
        raise ModelError(
            f"{board.device.name} has no classifier yet: it needs a reference and some defect labels"
        )
    save_model(model, output)
    return Pulled(Path(output), model.trained_on.get("labels_on_board", 0))
