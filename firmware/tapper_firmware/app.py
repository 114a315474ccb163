"""The main loop, and what happens when it ends."""

import sys

import machine
from utime import sleep_ms

from tapper_firmware.commands import Commands
from tapper_firmware.controls import Controls
from tapper_firmware.indicator import Indicator
from tapper_firmware.instrument import Instrument
from tapper_firmware.link import Link

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def main(port: "Any", build: str, wiring: "dict[str, Any]") -> None:
    """Runs until Ctrl-C. `port` is a module of `ports`. A fault restarts the board."""
    try:
        _run(port, build, wiring)
    except Exception as error:
        sys.print_exception(error)  # type: ignore[attr-defined]
        sleep_ms(1000)  # time for Ctrl-C, should the fault come at every start
        machine.reset()


def _run(port: "Any", build: str, wiring: "dict[str, Any]") -> None:
    pins = wiring["pins"]
    coil = port.Coil(pins["coil"]) if wiring["coil"] else None
    indicator = Indicator(pins)
    link = Link(port.Console())
    instrument = Instrument(wiring, port.Capture, coil, indicator, link.send)
    commands = Commands(instrument, build, wiring)
    controls = Controls(pins, instrument, indicator)
    watchdog = port.Watchdog()
    try:
        link.send("boot", {"boot": instrument.boot})
        while True:
            watchdog.feed()
            controls.poll()
            instrument.poll()
            indicator.update()
            if not link.poll(commands):
                machine.idle()
    finally:
        if coil:
            coil.off()
        watchdog.stop()
        instrument.close()
        indicator.show(())
