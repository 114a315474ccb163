"""A tap's way from the strike to the LED."""

import gc
import os
from array import array

import micropython
from utime import ticks_diff, ticks_us

from tapper_firmware import quality, storage
from tapper_firmware.frontend import zeros
from tapper_firmware.indicator import PATTERNS
from tapper_firmware.listener import NO_TAP, TAP, CoilListener, HandListener
from tapper_firmware.model import Model
from tapper_firmware.playback import Playback
from tapper_firmware.settings import Settings
from tapper_firmware.striker import Striker
from tapper_firmware.swings import copy_out
from tapper_firmware.trigger import Trigger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from tapper_firmware.indicator import Indicator
    from tapper_firmware.ports import Capture, Coil

_SLACK_MS = 25  # how long the main loop may be away without losing a sample
_MAX_RING = 16384


class Instrument:
    def __init__(
        self,
        wiring: "dict[str, Any]",
        open_capture: "Callable[[dict[str, Any], int, int], Capture]",
        coil: "Coil | None",
        indicator: "Indicator",
        on_tap: "Callable[[dict[str, Any]], None]",
    ) -> None:
        self._wiring = wiring
        self._open_capture = open_capture
        self._striker = Striker(coil, wiring["coil"]) if coil else None
        self._indicator = indicator
        self._on_tap = on_tap
        self.settings = Settings(wiring["coil"])
        self.model: Any = None
        self.capture: Any = None
        self.listener: Any = None
        self.fault = ""  # why there is no model
        self.taps = 0
        self.last_tap: dict[str, Any] = {}
        self.waveform = zeros("H", 0)
        self.reload()

    def reload(self) -> None:
        try:
            self._open(storage.MODEL)
        except (OSError, ValueError, MemoryError) as error:
            self.close()
            self.fault = "no model has been flashed" if isinstance(error, OSError) else str(error)

    def install(self, path: str) -> None:
        """Replaces the stored model only once the new one has been set up."""
        try:
            self._open(path)
        except Exception:
            self.reload()
            raise
        os.rename(path, storage.MODEL)

    def close(self) -> None:
        if self.capture:
            self.capture.close()
        self.model = self.capture = self.listener = None
        self.waveform = zeros("H", 0)
        gc.collect()

    def _open(self, path: str) -> None:
        self.close()
        self.model = model = Model(path)
        needed = model.rule["rise"] + len(model.cutter.samples) + model.rate_hz * _SLACK_MS // 1000
        size = 1024
        while size < min(needed, _MAX_RING):
            size *= 2
        self.capture = self._open_capture(self._wiring, model.rate_hz, size)
        self.fault = ""
        self.listen()

    def listen(self) -> None:
        """Starts afresh with the present settings."""
        values = self.settings.values
        self._indicator.audible = values["buzzer"]
        if not self.model:
            return
        self.capture.stop()
        if values["hand"] or not self._striker:
            self.listener = HandListener(self.capture, self.model.rule["lag"], values)
        else:
            lag, coil = self.model.rule["lag"], self._wiring["coil"]
            self.listener = CoilListener(self.capture, lag, values, self._striker, coil)

    def strike(self, queue: bool) -> None:
        """Strikes once the coil has rested. Without `queue`, a strike under way is enough."""
        if not self.model:
            raise ValueError(self.fault)
        if self.settings.values["hand"]:
            raise ValueError("the board is listening for a hand hammer")
        if queue or not self.listener.busy:
            self.listener.wanted = True
            self._indicator.show(())

    def poll(self) -> None:
        heard = self.listener.poll() if self.listener else None
        if heard in (TAP, NO_TAP):
            self._judge(self.listener.trigger) if heard == TAP else self._miss()
            self.listener.done(self.model.cutter.onset, self.model.cutter.peak, self._indicator.buzz_ms())
            self._on_tap(self.last_tap)
            gc.collect()  # now, while a hand hammer is still bouncing

    def play(self, samples: array) -> None:
        """Takes `samples` through the same trigger and front end as the ADC's."""
        if not self.model:
            raise ValueError(self.fault)
        self.capture.stop()
        try:
            playback = Playback(self.capture, samples)
            trigger = Trigger(playback, self.model.rule["lag"], self.settings.values["min_swing"])
            while not trigger.poll():
                if trigger.scanned >= len(samples):
                    return self._miss()
                playback.wait(playback.position() + trigger.samples(1))
            self._judge(trigger)
        finally:
            self.listen()

    def _judge(self, trigger: Trigger) -> None:
        model, best = self.model, None
        # With the heap locked, no collection can delay the verdict.
        micropython.heap_lock()
        try:
            status = model.cutter.cut(trigger)
            model.front_end.compute(model.cutter.samples)
            pattern = PATTERNS["unsure" if status == quality.OK else "again"]
            if model.classifier:
                best = model.classifier.classify(model.front_end.features)
            if status == quality.OK and best is not None and model.classifier.sure:
                pattern = model.patterns[best]
            elif status == quality.OK:
                status = quality.UNSURE
            self._indicator.show(pattern)
            elapsed_us = ticks_diff(ticks_us(), model.cutter.noticed_us)
        finally:
            micropython.heap_unlock()
        self._note(status)
        self.last_tap.update(
            peak=model.cutter.peak,
            noise=trigger.noise,
            latency_us=elapsed_us + model.cutter.behind * 10_000 // (model.rate_hz // 100),
        )
        if best is not None:
            self.last_tap.update(label=best, confidence=model.classifier.confidence())
        if self.settings.values["waveforms"]:
            self._keep_waveform(trigger)

    def _miss(self) -> None:
        self._indicator.show(PATTERNS["again"])
        self._note(quality.MISSING)

    def _note(self, status: str) -> None:
        self.taps += 1
        self.last_tap = {"id": self.taps, "status": status}
        self.waveform = zeros("H", 0)

    def _keep_waveform(self, trigger: Trigger) -> None:
        """Keeps more than the model uses, so that a later model can frame the tap differently."""
        capture, cutter = trigger.capture, self.model.cutter
        size = len(capture.ring)
        before = max(size >> 4, self.model.rule["lead_in"] + quality.LEAD)
        first = max(cutter.onset - before, trigger.clear_from)
        end = min(first + max(size >> 1, before + len(cutter.samples)), trigger.clear_until)
        capture.wait(end)
        waveform = zeros("H", max(end - first, 0))
        copy_out(first, 0, capture.ring, size - 1, waveform, len(waveform), capture.top)
        if capture.position() - first < size and not capture.lost():
            self.waveform = waveform
