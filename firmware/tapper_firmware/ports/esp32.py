"""The ESP32 and ESP32-S3: a choice of two captures, an RMT one-shot for the coil, and the watchdog."""

import esp32
from machine import ADC, WDT, Pin
from micropython import const

from tapper_firmware.ports.console import Console as Console
from tapper_firmware.ports.esp32_adc import AdcCapture
from tapper_firmware.ports.esp32_i2s import I2sCapture

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CLOCK_DIVIDER = const(250)  # of 80 MHz
_TICKS_PER_MS = const(320)
_PIECE_MS = const(100)  # a duration has 15 bits
_MAX_PIECES = const(90)  # the ESP32-S3's RMT holds 96, with its end mark; more would need an interrupt
_DAY_MS = const(86_400_000)


def Capture(wiring: "dict[str, Any]", rate_hz: int, size: int) -> "AdcCapture | I2sCapture":
    if rate_hz > wiring["max_rate_hz"]:
        raise ValueError(
            f"this board cannot sample at {rate_hz} Hz; "
            f"train a model that fits with `tapper train --board-rate {wiring['max_rate_hz']}`"
        )
    return (AdcCapture if wiring["capture"] == "adc" else I2sCapture)(wiring, rate_hz, size)


class Coil:
    """The whole pulse and its end lie in the RMT's memory. A soft reset stops the RMT, with the pin low."""

    def __init__(self, pin: int) -> None:
        self._pin = Pin(pin, Pin.OUT, Pin.PULL_DOWN, value=0)
        self._timer = esp32.RMT(0, pin=self._pin, clock_div=_CLOCK_DIVIDER, idle_level=False)

    def pulse(self, duration_ms: int) -> None:
        ticks = [min(left, _PIECE_MS) * _TICKS_PER_MS for left in range(duration_ms, 0, -_PIECE_MS)]
        if len(ticks) > _MAX_PIECES:
            raise RuntimeError("a pulse longer than the RMT can time alone")
        self._timer.write_pulses(ticks, [1] * len(ticks))

    def off(self) -> None:
        self._pin.init(Pin.OUT, value=0)  # takes the pin back; stopping the RMT can take 200 ms


class Watchdog:
    def __init__(self) -> None:
        self.feed = WDT(timeout=8000).feed

    def stop(self) -> None:
        """It cannot be stopped, but it can be put off for longer than any flash takes."""
        WDT(timeout=_DAY_MS).feed()


def millivolts(pin: int) -> int:
    return int(ADC(Pin(pin), atten=ADC.ATTN_11DB).read_uv() // 1000)
