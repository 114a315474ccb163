"""What stands in the ring where a capture missed samples, so that positions go on counting time."""

import micropython

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tapper_firmware.viper_types import ptr16


@micropython.viper
def fill_gap(first: int, count: int, ring: ptr16, mask: int):
    """Repeats the last 32 samples. Silence would lower the trigger's threshold into the noise."""
    end = first + (count if count <= mask else mask + 1)
    while end - first:
        ring[first & mask] = ring[(first - 32) & mask]
        first += 1
