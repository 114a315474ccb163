"""From a spectrum to the levels of its triangular bands."""

import micropython

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tapper_firmware.viper_types import ptr16, ptr32


@micropython.viper
def band_levels(
    x: int, y: int, bins: ptr32, table: ptr16, bands: int, frame_shift: int, levels: ptr32, first: int
):
    """Writes log2 of each band's power, in Q10, from `levels[first]`.

    `table` holds the first bin, then for each stretch between two band edges its number of bins (240 at most)
    and their Q12 weights in the rising band. What is left of their power belongs to the falling band.
    Each stretch is scaled to 12 bits on its own, so that faint bands are as precise as loud ones.
    """
    bins = ptr32(int(bins) + table[0] * 8)
    table = ptr16(int(table) + 2)
    risen = 0
    risen_shift = 0
    for stretch in range(bands + 1):
        end = int(bins) + table[0] * 8
        shift = 3  # the bits below are rounding noise
        total = 0
        rising = 0
        while end - int(bins):
            x = bins[0]
            y = bins[1]
            x >>= shift
            y >>= shift
            while ((x + 2048) | (y + 2048)) >> 12:
                x >>= 1
                y >>= 1
                total >>= 2
                rising >>= 2
                shift += 1
            x *= x
            x = y * y + x
            total += x
            rising = ((x >> 5) * table[1] >> 7) + rising
            bins = ptr32(int(bins) + 8)
            table = ptr16(int(table) + 2)
        table = ptr16(int(table) + 2)
        if stretch:
            y = shift if shift > risen_shift else risen_shift
            x = (risen >> (y - risen_shift << 1)) + (total - rising >> (y - shift << 1))
            y = (y + frame_shift << 1) + 14
            # Brings x into [2**14, 2**15), then a cubic gives the logarithm's fraction to 0.003 dB.
            while x >> 19:
                x >>= 4
                y += 4
            while x >> 15:
                x >>= 1
                y += 1
            if not x:
                x = 1
            while not x >> 14:
                x <<= 1
                y -= 1
            x -= 16384
            x = ((((x * 2563 >> 14) - 9459) * x >> 14) + 23280) * x >> 18
            levels[first + stretch - 1] = (y << 10) + x
        risen = rising
        risen_shift = shift


@micropython.viper
def below_peak(x: int, peak: int, levels: ptr32, count: int, floor: int):
    """Turns Q10 log2 levels into Q8 decibels below the strongest, no lower than `floor`."""
    peak = levels[0]
    for index in range(count):
        x = levels[index]
        if x > peak:
            peak = x
    for index in range(count):
        x = (levels[index] - peak) * 12330 + 8192 >> 14  # 10 log10(2) / 4
        levels[index] = x if x > floor else floor
