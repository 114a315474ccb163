"""Putting the firmware and a model on a board."""

from dataclasses import dataclass
from pathlib import Path

from tapper import firmware
from tapper.board import Board, opened
from tapper.devices.base import Device
from tapper.errors import NoAnswerError
from tapper.models import as_model
from tapper.recipe import profile_recipe
from tapper.wiring import Wiring, check_rate, wiring_for
from tapper_export.model import Model
from tapper_export.recipe import Recipe

_BOOT_PATIENCE_S = 20


@dataclass(frozen=True)
class Flashed:
    firmware_installed: bool
    wiring: Wiring
    model: Model | Recipe  # a recipe alone records, and gives no verdicts


def flash(
    model: Model | str | Path | None = None,
    device: Device | str | None = None,
    *,
    board: str | None = None,
    striker: str | None = None,
    profile: str | None = None,
) -> Flashed:
    """Whatever is not named stays as it is on the board. `profile` replaces the model with none."""
    wanted: Model | Recipe | None = as_model(model) if model else profile_recipe(profile) if profile else None
    with opened(device) as line:
        try:
            running = Board(line, patience_s=3)
        except NoAnswerError:
            running = None
        wiring = running.status["wiring"] if running else None
        striker = striker or (_striker_of(wiring) if wiring else "solenoid")
        if board or (wiring and striker != _striker_of(wiring)):
            wiring = wiring_for(board or (wiring or {})["board"], striker)
        stale = not running or (running.status["build"], running.status["wiring"]) != (
            firmware.build_id(),
            wiring,
        )
        if stale or not running:
            line.install(wiring, striker)
            running = Board(line, _BOOT_PATIENCE_S)
        if wanted is None:
            wanted = running.model() if running.status["model"] else profile_recipe("contact")
        check_rate(wanted if isinstance(wanted, Recipe) else wanted.recipe, running.status["wiring"])
        running.install(wanted)
        return Flashed(stale, running.status["wiring"], wanted)


def _striker_of(wiring: Wiring) -> str:
    return str(wiring["coil"]["kind"]) if wiring["coil"] else "hand"
