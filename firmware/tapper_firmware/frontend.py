"""From a tap's samples to its features."""

from array import array

from tapper_firmware.bands import band_levels, below_peak
from tapper_firmware.linear import transform
from tapper_firmware.quality import LEAD
from tapper_firmware.spectrum import Spectrum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tapper_firmware.container import Reader


def zeros(typecode: str, count: int) -> array:
    return array(typecode, bytes(count * (2 if typecode == "H" else 4)))


class FrontEnd:
    """Built from the tables in a board image. `features` are in dB x 256."""

    def __init__(self, image: "Reader") -> None:
        shape = image.header["front_end"]
        self._starts = [LEAD + start for start in shape["starts"]]
        self._bands = shape["bands"]
        self._floor = shape["floor"]
        window, order, turns, self._band_table = (
            array("H", image.read(name)) for name in ("window", "order", "turns", "bands")
        )
        work = [zeros("i", len(window)), zeros("i", len(window))]
        self._spectrum = Spectrum(window, order, turns, shape["leak"], work)
        self._levels = zeros("i", self._bands * len(self._starts))
        self._cosines = array("i", image.read("cosines"))
        self.features = zeros("i", shape["features"]) if self._cosines else self._levels

    def compute(self, samples: array) -> None:
        """`samples` are unsigned, of up to 16 bits: LEAD of them, then the span."""
        spectrum = self._spectrum
        first = 0
        for start in self._starts:
            shift = spectrum.transform(samples, start)
            band_levels(0, 0, spectrum.bins, self._band_table, self._bands, shift, self._levels, first)
            first += self._bands
        below_peak(0, 0, self._levels, first, self._floor)
        if self._cosines:
            transform(0, 0, self._cosines, self._levels, self.features, len(self._starts))
