"""A matrix times a vector."""

import micropython

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tapper_firmware.viper_types import ptr32


@micropython.viper
def transform(total: int, x: int, table: ptr32, vector: ptr32, out: ptr32, repeats: int):
    """`table` holds rows, columns and a shift, then each row's offset and weights.

    The same matrix is applied to `repeats` vectors that lie end to end. Its maker keeps each sum in 32 bits.
    """
    rows = table[0]
    width = table[1] * 4
    shift = table[2]
    for _ in range(repeats):
        weights = ptr32(int(table) + 12)
        end = int(vector) + width
        for row in range(rows):
            total = weights[0]
            values = vector
            while end - int(values):
                x = values[0]
                total = weights[1] * x + total
                weights = ptr32(int(weights) + 4)
                values = ptr32(int(values) + 4)
            weights = ptr32(int(weights) + 4)
            out[row] = total >> shift
        vector = ptr32(end)
        out = ptr32(int(out) + rows * 4)
