/* From a tap's samples to its levels in dB, and from those to its features. */
#include <math.h>

#include "tapper_private.h"

#define QUARTER (TAPPER_FRAME / 4)
#define BANDS (TAPPER_LEVELS - TAPPER_ENVELOPE * TAPPER_ENVELOPE_BLOCKS)

void tapper_add_product(const tapper_matrix *matrix, const float *vector, float *out) {
    const float *weight = matrix->weights;
    for (int row = 0; row < matrix->rows; row++) {
        const float *value = vector + matrix->firsts[row];
        float sum = 0;
        for (int left = matrix->counts[row]; left; left--) sum += *weight++ * *value++;
        out[row] += sum;
    }
}

/* Angles are in steps of one turn / TAPPER_FRAME, up to half a turn. */
static float sine(int angle) { return tapper_sines[angle <= QUARTER ? angle : 2 * QUARTER - angle]; }

static float cosine(int angle) {
    return angle <= QUARTER ? tapper_sines[QUARTER - angle] : -tapper_sines[angle - QUARTER];
}

/* Takes the samples in pairs as complex points, and stores them in bit-reversed order. */
static void load(const tapper_tap *tap, const tapper_view *view, ptrdiff_t first, float *frame) {
    const int half = view->size / 2;
    int32_t earlier = tapper_sample(tap, first - 1);
    for (int point = 0, reversed = 0; point < half; point++) {
        for (int part = 0; part < 2; part++) {
            const int at = 2 * point + part;
            const int32_t sample = tapper_sample(tap, first + at);
            const float window = view->window[at <= half ? at : view->size - at];
            frame[2 * reversed + part] = (float)(sample - TAPPER_PREEMPHASIS * earlier) * window;
            earlier = sample;
        }
        int bit = half / 2;
        for (; reversed & bit; bit /= 2) reversed ^= bit;
        reversed |= bit;
    }
}

/* A radix-2 FFT of size / 2 complex points. */
static void transform(float *frame, int size) {
    for (int span = 2; span < size; span *= 2) {
        for (int first = 0; first < span; first += 2) {
            const int angle = TAPPER_FRAME / 2 / span * first;
            const float c = cosine(angle), s = sine(angle);
            for (int at = first; at < size; at += 2 * span) {
                float *low = frame + at, *high = low + span;
                const float re = first ? high[0] * c + high[1] * s : high[0];
                const float im = first ? high[1] * c - high[0] * s : high[1];
                high[0] = low[0] - re;
                high[1] = low[1] - im;
                low[0] += re;
                low[1] += im;
            }
        }
    }
}

/* Untangles the real signal's spectrum, and leaves four times the power of bin k in frame[k]. */
static void to_powers(float *frame, int size) {
    frame[size] = frame[0];
    frame[size + 1] = frame[1];
    for (int bin = 0; bin <= size / 4; bin++) {
        float *low = frame + 2 * bin, *high = frame + size - 2 * bin;
        const float c = cosine(TAPPER_FRAME / size * bin), s = sine(TAPPER_FRAME / size * bin);
        const float even_re = low[0] + high[0], even_im = low[1] - high[1];
        const float odd_re = low[1] + high[1], odd_im = high[0] - low[0];
        const float re = odd_re * c + odd_im * s, im = odd_im * c - odd_re * s;
        low[0] = (even_re + re) * (even_re + re) + (even_im + im) * (even_im + im);
        high[0] = (even_re - re) * (even_re - re) + (even_im - im) * (even_im - im);
    }
    for (int bin = 1; bin <= size / 2; bin++) frame[bin] = frame[2 * bin];
}

static void to_decibels_below_peak(float *powers, int count) {
    float peak = 1e-30f;
    for (int at = 0; at < count; at++)
        if (powers[at] > peak) peak = powers[at];
    for (int at = 0; at < count; at++) {
        const float ratio = powers[at] / peak;
        powers[at] = 10 * log10f(ratio > TAPPER_FLOOR ? ratio : TAPPER_FLOOR);
    }
}

/* Leaves the levels less their centre, and the features. */
void tapper_features(const tapper_tap *tap, tapper_work *work) {
    float *level = work->levels;
    for (int at = 0; at < TAPPER_LEVELS; at++) level[at] = 0;
    for (const tapper_view *view = tapper_views; view < tapper_views + TAPPER_VIEWS; view++) {
        for (int frame = 0; frame < view->frames; frame++) {
            load(tap, view, tap->onset + view->offsets[frame], work->frame);
            transform(work->frame, view->size);
            to_powers(work->frame, view->size);
            tapper_add_product(&view->bands, work->frame, level);
            if (!view->averaged || frame == view->frames - 1) level += view->bands.rows;
        }
    }
    to_decibels_below_peak(work->levels, BANDS);
#if TAPPER_ENVELOPE
    for (int block = 0; block < TAPPER_ENVELOPE_BLOCKS; block++) {
        const ptrdiff_t length = TAPPER_AFTER / TAPPER_ENVELOPE_BLOCKS;
        int32_t largest = 0;
        for (ptrdiff_t at = block * length; at < (block + 1) * length; at++) {
            const int32_t swing = tapper_swing(tap, tap->onset + at);
            if (swing > largest) largest = swing;
        }
        level[block] = (float)largest * (float)largest;
    }
    to_decibels_below_peak(level, TAPPER_ENVELOPE_BLOCKS);
#endif
    for (int at = 0; at < TAPPER_LEVELS; at++) work->levels[at] -= tapper_centre[at];
    for (int at = 0; at < TAPPER_FEATURES; at++) work->features[at] = 0;
    tapper_add_product(&tapper_projection, work->levels, work->features);
}
