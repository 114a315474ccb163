/* From the samples of one strike to a verdict. C99, with no heap and no state of its own. */
#ifndef TAPPER_H
#define TAPPER_H

#include <stddef.h>
#include <stdint.h>

#include "tapper_model.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    TAPPER_OK,      /* act on the label only with this status */
    TAPPER_UNSURE,  /* two classes are close, or the tap is unlike any in training */
    TAPPER_CLIPPED, /* strike again: it reached full scale */
    TAPPER_WEAK,    /* strike again: it is too close to the noise */
    TAPPER_DOUBLE,  /* strike again: there were two impacts */
    TAPPER_MISSING  /* no tap was found */
} tapper_status;

typedef struct {
    tapper_status status;
    int label;                    /* the best class whatever the status, or -1 with no tap */
    float confidence;             /* its probability */
    float novelty;                /* about 1 for a training tap; 0 if the model does not measure it */
    float value;                  /* a moisture model's estimate in percent; 0 for other models */
    size_t onset;                 /* the sample at which the tap starts */
    float scores[TAPPER_CLASSES]; /* log odds */
} tapper_verdict;

/* Scratch memory, one for each thread. It is too large for a small stack, so make it static. */
typedef struct {
    float frame[TAPPER_FRAME + 2];
    float levels[TAPPER_LEVELS];
    float features[TAPPER_FEATURES];
#if TAPPER_SUPPORT_VECTORS
    float inputs[TAPPER_INPUTS];
    float kernels[TAPPER_SUPPORT_VECTORS];
    float decisions[TAPPER_DECISIONS];
#endif
} tapper_work;

extern const char *const tapper_class_names[TAPPER_CLASSES]; /* in UTF-8 */
extern const char *const tapper_status_names[TAPPER_MISSING + 1];
#if TAPPER_HAS_VALUES
extern const float tapper_class_values[TAPPER_CLASSES]; /* moisture content in percent */
#endif

/* Judges the tap in `samples`, which are at TAPPER_RATE_HZ and fill the range of an int16_t when the
 * converter clips. They should hold TAPPER_BEFORE samples before the tap and TAPPER_AFTER from its onset;
 * beyond their ends, the signal is taken to stay where it is. */
tapper_status tapper_judge(const int16_t *samples, size_t count, tapper_work *work, tapper_verdict *verdict);

#ifdef __cplusplus
}
#endif

#endif
