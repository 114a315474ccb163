"""A board under test, and the taps and gestures that the tests share."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import tapper
from tapper import synth
from tapper.audio import Recording
from tapper.board import Board
from tapper.dataset import TapSet, taps_in
from tapper.devices import open_device
from tapper.devices.rig import Sound
from tapper.devices.sim import Sim
from tapper.devices.workbench import preload
from tapper.errors import ModelError, TapperError
from tapper.features import levels
from tapper.manifest import Entry
from tapper.prediction import verdicts
from tapper.recipe import mfcc, named_profile
from tapper.wiring import read_wiring, wiring_for
from tapper_export.image import board_image
from tapper_export.model import Model
from tapper_firmware.patterns import LEDS

NOISE = 0.0014  # an ADC of 8.7 effective bits


class Bench(ExitStack):
    """`where` is "sim", an image for the emulator, or a real board's port."""

    def __init__(self, where, folder, model, options):
        super().__init__()
        self.where, self.folder, self.model, self._options = where, folder, model, options
        self.random = np.random.default_rng(1)
        self.device = self.board = self.rig = None
        self.preloaded = True  # an emulated board gets its files directly, as mpremote takes minutes there

    def start(self, model="trained", striker=None, **settings):
        """A board fresh from the flash. With `model=None` it has no model."""
        model = self.model if model == "trained" else model
        if isinstance(self.where, Path):
            self.device = self._emu(model, striker)
        else:
            self.device = self.enter_context(
                Sim(self.folder) if self.where == "sim" else open_device(self.where)
            )
            if not self.device.rig:
                self._keep_the_owners_model()
            self._flash(model, striker)
        self.rig = self.device.rig
        self.board = Board(self.device, patience_s=20)
        if not self.rig:
            self.board.restore()
        if settings:
            self.board.configure(**settings)
        return self.board

    def power_cycle(self):
        self.device.power_cycle()
        self.board = Board(self.device, patience_s=20)
        return self.board

    def sound(self, label="sound", gain=1.0):
        """A synthetic tap on which the bench's model is sure of `label`."""
        rate_hz = self.board.status["model"]["rate_hz"]
        while True:
            specimen = synth.slab(self.random, delaminated=label == "defect")
            signal = synth.tap(specimen, self.random, rate_hz=rate_hz, duration_s=0.03, lead_s=0.008)
            sound = Sound(signal, rate_hz, round(0.008 * rate_hz), NOISE)
            if rate_hz != self.model.recipe.rate_hz or self._is_sure(sound, label):
                break
        if gain == 1:
            return sound
        clean = signal * (np.arange(len(signal)) >= sound.impact)
        return replace(sound, signal=clean * gain + self.random.normal(0, NOISE, len(signal)))

    def lit(self):
        return {led.removeprefix("led_") for led in LEDS if self.rig.level(led)}

    def press(self, *buttons, seconds=0.06):
        self.rig.pressed |= {f"button_{button}" for button in buttons}
        self.device.run(seconds)
        self.rig.pressed.clear()
        self.device.run(0.04)

    def pulses(self):
        """When each pulse of the coil began, and how long it was."""
        times = [at_s for at_s, _ in self.rig.history("coil")]
        return [(on_s, off_s - on_s) for on_s, off_s in zip(times[::2], times[1::2], strict=False)]

    def taps_within(self, seconds):
        taps, until_s = [], self.device.now_s + seconds
        while tap := self.board.next_tap(until_s - self.device.now_s):
            taps.append(tap)
        return taps

    def _is_sure(self, sound, label):
        recipe, recording = self.model.recipe, Recording(sound.signal, sound.rate_hz)
        tap, samples = next(taps_in(recording, Entry(Path(), "bench"), recipe))
        (verdict,) = verdicts(self.model, TapSet(recipe, [tap], levels(samples[None], recipe)))
        return (verdict.label, verdict.status) == (label, "ok") and verdict.confidence > 0.9

    def _flash(self, model, striker):
        profile = None if isinstance(model, Model) else "contact"
        try:
            tapper.flash(
                model if not profile else None, self.device, striker=striker, profile=profile, **self._options
            )
        except ModelError as error:
            if "cannot sample" in str(error):
                pytest.skip(str(error))
            raise

    def _emu(self, model, striker):
        from tapper.devices.emu import Emu

        if not self.preloaded:
            self.device = self.enter_context(Emu(self.folder, self.where))
            self._flash(model, striker)
            return self.device
        path = self._options["wiring"]
        wiring = read_wiring(path, None, striker) if path else wiring_for("pico", striker or "solenoid")
        preload(self.folder, wiring, {"tapper/model": board_image(model or mfcc(named_profile("contact")))})
        return self.enter_context(Emu(self.folder, self.where))

    def _keep_the_owners_model(self):
        try:
            owners = Board(self.device).model()
        except TapperError:
            return
        if isinstance(owners, Model):
            self.callback(tapper.flash, owners, self.device)


def report_lines(figures, counts):
    lines = ["# Bench report", "", ", ".join(f"{count} {name}" for name, count in counts.items()), ""]
    return [
        *lines,
        "| Device | Figure | Value |",
        "|---|---|---|",
        *(f"| {' | '.join(map(str, row))} |" for row in figures),
    ]
