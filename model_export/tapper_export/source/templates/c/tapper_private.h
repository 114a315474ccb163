/* What the library's files share. */
#ifndef TAPPER_PRIVATE_H
#define TAPPER_PRIVATE_H

#include "tapper.h"

typedef struct {
    const int16_t *samples;
    ptrdiff_t count;
    ptrdiff_t onset;
} tapper_tap;

/* A matrix that keeps one run of each row: the others are zero. The runs follow each other in `weights`. */
typedef struct {
    int rows;
    const uint16_t *firsts;
    const uint16_t *counts;
    const float *weights;
} tapper_matrix;

typedef struct {
    int size;
    int frames;
    int averaged;
    const int16_t *offsets; /* of each frame from the onset */
    const float *window;    /* its first size / 2 + 1 values, which the rest mirror */
    tapper_matrix bands;
} tapper_view;

extern const tapper_view tapper_views[TAPPER_VIEWS];
extern const float tapper_sines[TAPPER_FRAME / 4 + 1]; /* a quarter turn */
extern const float tapper_centre[TAPPER_LEVELS];
extern const tapper_matrix tapper_projection;
extern const float tapper_gains[TAPPER_FEATURES]; /* one over each feature's spread */
#if TAPPER_SUPPORT_VECTORS
extern const tapper_matrix tapper_standardiser;
extern const float tapper_offsets[TAPPER_INPUTS];
extern const float tapper_support_vectors[];
#endif

static inline int32_t tapper_sample(const tapper_tap *tap, ptrdiff_t at) {
    return tap->samples[at < 0 ? 0 : at < tap->count ? at : tap->count - 1];
}

/* A swing is |x[n] - x[n - lag]|, which ignores bias and rumble. */
static inline int32_t tapper_swing(const tapper_tap *tap, ptrdiff_t at) {
    int32_t swing = tapper_sample(tap, at) - tapper_sample(tap, at - TAPPER_LAG);
    return swing < 0 ? -swing : swing;
}

tapper_status tapper_find(tapper_tap *tap);
void tapper_features(const tapper_tap *tap, tapper_work *work);
void tapper_add_product(const tapper_matrix *matrix, const float *vector, float *out);
void tapper_linear(const float *input, float *output);

#endif
