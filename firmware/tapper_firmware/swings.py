"""Kernels that read the capture ring. A swing is |x[n] - x[n - lag]|, which ignores bias and rumble."""

import micropython

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tapper_firmware.viper_types import ptr16


@micropython.viper
def largest_swing(first: int, x: int, ring: ptr16, mask: int, end: int, lag: int) -> int:
    largest = 0
    while end - first:
        x = ring[(first - lag) & mask]
        x = ring[mask & first] - x
        x = (x >> 31 ^ x) - (x >> 31)
        if (largest - x) >> 31:
            largest = x
        first += 1
    return largest


@micropython.viper
def first_swing_of(first: int, x: int, ring: ptr16, mask: int, size: int, lag: int) -> int:
    """The first position from `first` with a swing of at least `size`, within one turn of the ring."""
    end = first + mask
    while end - first:
        x = ring[(first - lag) & mask]
        x = ring[mask & first] - x
        if x >= size or x + size <= 0:
            break
        first += 1
    return first


@micropython.viper
def copy_out(first: int, x: int, ring: ptr16, mask: int, out: ptr16, count: int, top: int) -> bool:
    """Copies `count` samples, and tells whether any came within 1/128 of the range from 0 or `top`."""
    low = top >> 7
    high = top - low
    end = first + count
    beyond = 0
    while end - first:
        x = ring[mask & first]
        out[0] = x
        beyond = (high - x) | beyond
        x -= low
        beyond = beyond | x
        out = ptr16(int(out) + 2)
        first += 1
    return beyond < 0
