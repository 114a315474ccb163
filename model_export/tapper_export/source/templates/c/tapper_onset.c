/* Finding the tap, and checking the strike. */
#include "tapper_private.h"

/* Only swings between recorded samples count here. Past the end, the last one holds. */
static int32_t recorded_swing(const tapper_tap *tap, ptrdiff_t at) {
    return at < TAPPER_LAG ? 0 : tapper_swing(tap, at < tap->count ? at : tap->count - 1);
}

static int32_t largest_swing(const tapper_tap *tap, ptrdiff_t first, ptrdiff_t count) {
    int32_t largest = 0;
    for (ptrdiff_t at = first; at < first + count; at++) {
        int32_t swing = recorded_swing(tap, at);
        if (swing > largest) largest = swing;
    }
    return largest;
}

static int is_clipped(const tapper_tap *tap) {
    int clipped = 0;
    for (ptrdiff_t at = tap->onset; at <= tap->onset + TAPPER_AFTER && at < tap->count; at++)
        clipped += tap->samples[at] >= TAPPER_FULL_SCALE || tap->samples[at] <= -TAPPER_FULL_SCALE;
    return clipped > 1;
}

/* Two humps, each a third of the peak or more, with a deep trough between them. */
static int is_double(const tapper_tap *tap, int32_t peak) {
    const ptrdiff_t block = TAPPER_AFTER / TAPPER_ENVELOPE_BLOCKS;
    int32_t hump = 0, trough = 0;
    for (int index = 0; index < TAPPER_ENVELOPE_BLOCKS; index++) {
        int32_t level = largest_swing(tap, tap->onset + index * block, block);
        int32_t lower = hump < level ? hump : level;
        if (lower * 3 >= peak && trough * 5 < lower) return 1;
        if (level > hump)
            hump = trough = level;
        else if (level < trough)
            trough = level;
    }
    return 0;
}

tapper_status tapper_find(tapper_tap *tap) {
    ptrdiff_t block = (TAPPER_AFTER < tap->count / 2 ? TAPPER_AFTER : tap->count / 2) / TAPPER_ENVELOPE_BLOCKS;
    if (block < 2 * TAPPER_LAG) block = 2 * TAPPER_LAG;
    const ptrdiff_t blocks = tap->count / block;
    if (blocks < 2) return TAPPER_MISSING;
    int32_t peak = largest_swing(tap, 0, blocks * block);

    /* The noise is the swing that a fifth of the blocks stay under. Counting them needs no room to sort in. */
    ptrdiff_t under_trigger = 0, under_onset = 0;
    for (ptrdiff_t index = 0; index < blocks; index++)
        under_trigger += largest_swing(tap, index * block, block) * TAPPER_TRIGGER_HALVES < peak * 2;
    if (under_trigger <= blocks / 5) return TAPPER_MISSING;

    /* In a long buffer the ring may swell, or the hammer bounce: the tap is the first sound of its size. */
    const int32_t halves = tap->count > TAPPER_HOLDOFF ? TAPPER_TRIGGER_HALVES : 2;
    ptrdiff_t at = 0;
    while (recorded_swing(tap, at) * halves < peak * 2) at++;
    /* Any larger swing within the tap's own samples becomes its peak, and places the onset anew. */
    int32_t larger = recorded_swing(tap, at);
    do {
        peak = larger;
        while (recorded_swing(tap, at) < peak) at++;
        at -= TAPPER_RISE;
        while (recorded_swing(tap, at) * TAPPER_ONSET_RATIO < peak) at++;
        larger = largest_swing(tap, at, TAPPER_AFTER);
    } while (larger > peak);
    tap->onset = at;
    for (ptrdiff_t index = 0; index < blocks; index++)
        under_onset += largest_swing(tap, index * block, block) * (TAPPER_ONSET_RATIO + 1) <= peak;

    if (is_clipped(tap)) return TAPPER_CLIPPED;
    /* A short recording may ring from end to end, and be quiet only just before its onset. */
    const int32_t lead = largest_swing(tap, at - TAPPER_LAG - TAPPER_LEAD, TAPPER_LEAD);
    if (under_onset <= blocks / 5 && lead * (TAPPER_ONSET_RATIO + 1) > peak) return TAPPER_WEAK;
    return is_double(tap, peak) ? TAPPER_DOUBLE : TAPPER_OK;
}
