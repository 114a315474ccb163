"""The whole story on the simulated board, with synthetic taps."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tapper import synth
from tapper.board import Board
from tapper.devices.sim import Sim
from tapper.flashing import flash
from tapper.models import save_model
from tapper.recording import record, synthetic_sound
from tapper.training import train
from tapper_export.model import Model
from tapper_firmware.patterns import LEDS

_SLABS = 12  # of each class
_TAPS_EACH = 6


def run_demo(say: Callable[[str], None] = print) -> None:
    """Leaves the user's own `sim` as it is."""
    with tempfile.TemporaryDirectory(prefix="tapper-demo-") as name, Sim(Path(name)) as sim:
        say(
            f"A simulated board on {'MicroPython' if sim.micropython else 'CPython'}. Every tap is synthetic."
        )
        flash(device=sim)
        model = _record_and_train(Board(sim), Path(name), say)
        say("\n3. Flashing the model")
        flash(model, sim)
        _strike_new_slabs(Board(sim), model, say)


def _record_and_train(board: Board, folder: Path, say: Callable[[str], None]) -> Model:
    say(f"\n1. Recording {_TAPS_EACH} taps on each of {_SLABS} sound and {_SLABS} delaminated slabs")
    for number in range(_SLABS):
        for label in ("sound", "defect"):
            record(folder / "data", label, _TAPS_EACH, group=f"{label} slab {number + 1}", device=board)
    say("\n2. Training, with whole slabs held out")
    model = train(folder / "data")
    save_model(model, folder / "model.tapper")
    confusion = np.array(model.trained_on["held_out"]["confusion"])
    say(f"   {confusion.trace()} of {confusion.sum()} held-out taps right")
    return model


def _strike_new_slabs(board: Board, model: Model, say: Callable[[str], None]) -> None:
    say("\n4. Striking slabs that it has never met\n   slab         LEDs   verdict")
    assert board.device.rig
    random = np.random.default_rng(1)
    for delaminated in (False, True, False, True, True, False):
        tap = board.play(synthetic_sound(synth.slab(random, delaminated=delaminated), random, board))
        lights = " ".join("*" if board.device.rig.level(led) else "." for led in LEDS)
        sure = tap.status == "ok" and tap.label is not None
        verdict = f"{model.classes[tap.label or 0]} ({tap.confidence:.0%})" if sure else tap.status
        say(f"   {'delaminated' if delaminated else 'sound':12} {lights}  {verdict}")
