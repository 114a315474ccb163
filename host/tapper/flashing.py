"""Putting the firmware and a model on a board."""

import time
from dataclasses import dataclass
from pathlib import Path

from tapper import firmware
from tapper.board import Board, opened
from tapper.devices.base import Device, tapper_home
from tapper.errors import DeviceError, ModelError, NoAnswerError
from tapper.models import as_model, save_model
from tapper.recipe import mfcc, named_profile
from tapper.wiring import Wiring, check_rate, wiring_for
from tapper_export.image import board_image, image_id
from tapper_export.model import Model
from tapper_export.recipe import Recipe

_BOOT_PATIENCE_S = 20


@dataclass(frozen=True)
class Flashed:
    firmware_installed: bool
    wiring: Wiring
    model: Model | Recipe  # with a recipe alone, the board starts from a reference
    kept: Path | None  # where the weights that it had learned were saved


def flash(
    model: Model | str | Path | None = None,
    device: Device | str | None = None,
    *,
    board: str | None = None,
    striker: str | None = None,
    profile: str | None = None,
) -> Flashed:
    """Whatever is not named stays as it is on the board. `profile` replaces the model with none."""
    if model and profile:
        raise ModelError("a model has its own profile; name one or the other")
    wanted = as_model(model) if model else mfcc(named_profile(profile)) if profile else None
    if wanted:
        _image_of(wanted)  # fails before the board is touched
    with opened(device) as line:
        running, installed = _with_firmware(line, board, striker)
        flashed = _flashed_model(running)
        wanted = wanted or flashed or mfcc(named_profile("contact"))
        check_rate(wanted if isinstance(wanted, Recipe) else wanted.recipe, running.status["wiring"])
        image, kept = _image_of(wanted), None
        if (running.status["model"] or {}).get("id") != image_id(image):
            if flashed and wanted is not flashed:
                kept = _keep_learned(running, flashed)
            running.install(image)
        return Flashed(installed, running.status["wiring"], wanted, kept)


def _with_firmware(line: Device, board: str | None, striker: str | None) -> tuple[Board, bool]:
    try:
        running = Board(line, patience_s=3)
    except NoAnswerError:
        wiring = wiring_for(board, striker or "solenoid") if board else None
    else:
        present = running.status["wiring"]
        wiring = present
        if board or striker:
            kind = striker or (present["coil"]["kind"] if present["coil"] else "hand")
            wiring = wiring_for(board or present["board"], kind)
        if (running.status["build"], present) == (firmware.build_id(), wiring):
            return running, False
    line.install(wiring, striker or "solenoid")
    return Board(line, _BOOT_PATIENCE_S), True


def _flashed_model(board: Board) -> Model | Recipe | None:
    try:
        return board.model(learned=False)
    except NoAnswerError:
        raise
    except (DeviceError, ModelError):
        return None


def _image_of(model: Model | Recipe) -> bytes:
    try:
        return board_image(model)
    except ValueError as error:
        raise ModelError(f"this model cannot run on a board: {error}") from error


def _keep_learned(board: Board, flashed: Model | Recipe) -> Path | None:
    learned = board.model()
    before = flashed.trained_on.get("labels_on_board", 0) if isinstance(flashed, Model) else 0
    if not isinstance(learned, Model) or learned.trained_on.get("labels_on_board", 0) == before:
        return None
    name = f"{time.strftime('%Y-%m-%d')}-{image_id(learned.to_bytes())}.tapper"
    path = tapper_home() / "learned" / name
    save_model(learned, path)
    return path
