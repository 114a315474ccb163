"""From a tap's samples to its features."""

from array import array

from micropython import const

from tapper_firmware.bands import add_levels, band_powers, below_peak, log_levels
from tapper_firmware.linear import transform
from tapper_firmware.quality import ENVELOPE_BLOCKS
from tapper_firmware.spectrum import Spectrum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from tapper_firmware.container import Reader

_POWER_DECIBELS = const(12330)  # 10 log10(2), in Q12


def zeros(typecode: str, count: int) -> array:
    return array(typecode, bytes(count * (2 if typecode == "H" else 4)))


class _View:
    def __init__(self, image: "Reader", index: int, shape: "dict[str, Any]", work: "list[array]") -> None:
        window, order, turns, self._table = (
            array("H", image.read(f"{name}{index}")) for name in ("window", "order", "turns", "bands")
        )
        self._spectrum = Spectrum(window, order, turns, work)
        self._starts = shape["starts"]
        self._bands = shape["bands"]
        self._gains = array("H", image.read("gains")) if shape["averaged"] else None
        self._offset = shape["offset"]
        self._powers = zeros("i", self._bands)
        self._exponents = zeros("i", self._bands)

    def compute(self, samples: array, levels: array, first: int) -> int:
        """Writes Q10 log2 levels from `first`, and returns where they end."""
        spectrum, bands, at = self._spectrum, self._bands, first
        for start in self._starts:
            offset = self._offset + (spectrum.transform(samples, start) << 11)
            band_powers(0, 0, spectrum.bins, self._table, bands, self._powers, self._exponents)
            log_levels(0, 0, self._powers, self._exponents, offset, levels, at, bands)
            if self._gains and at > first:
                add_levels(0, 0, levels, first, at, bands, self._gains)
            else:
                at += bands
        return at


class FrontEnd:
    """Built from the tables in a board image. `levels` and `features` are in dB x 256."""

    def __init__(self, image: "Reader") -> None:
        shape = image.header["front_end"]
        work = [zeros("i", shape["frame"]), zeros("i", shape["frame"])]
        self._views = [_View(image, index, view, work) for index, view in enumerate(shape["views"])]
        self._floor = shape["floor"]
        self._no_exponents = zeros("i", ENVELOPE_BLOCKS if shape["envelope"] else 0)
        self._projection = array("i", image.read("projection"))
        self.levels = zeros("i", shape["room"])
        self.features = zeros("i", self._projection[0])

    def compute(self, samples: array, envelope: array) -> None:
        """`samples` are unsigned, of up to 16 bits. Allocates nothing."""
        levels, count = self.levels, 0
        for view in self._views:
            count = view.compute(samples, levels, count)
        below_peak(0, 0, levels, 0, count, _POWER_DECIBELS, self._floor)
        if self._no_exponents:
            log_levels(0, 0, envelope, self._no_exponents, 0, levels, count, ENVELOPE_BLOCKS)
            below_peak(0, 0, levels, count, ENVELOPE_BLOCKS, 2 * _POWER_DECIBELS, self._floor)
        transform(0, 0, self._projection, levels, self.features)
