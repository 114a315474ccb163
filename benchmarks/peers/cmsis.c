/* The CMSIS-DSP peers. One translation unit, so that the compiler may inline across the library. */
#include "dsp/none.h"

/* Without CMSIS-Core the library counts leading zeros in a loop, which would handicap it. */
#define __CLZ(x) ((x) ? __builtin_clz(x) : 32)

#include "BasicMathFunctions/BasicMathFunctions.c"
#include "CommonTables/CommonTables.c"
#include "ComplexMathFunctions/arm_cmplx_mag_q15.c"
#include "FastMathFunctions/arm_divide_q15.c"
#include "FastMathFunctions/arm_sqrt_q31.c"
#include "FastMathFunctions/arm_vlog_q31.c"
#include "MatrixFunctions/arm_mat_vec_mult_q15.c"
#include "StatisticsFunctions/arm_absmax_no_idx_q15.c"
#include "StatisticsFunctions/arm_absmax_q15.c"
#include "TransformFunctions/arm_bitreversal.c"
#include "TransformFunctions/arm_bitreversal2.c"
#include "TransformFunctions/arm_cfft_q15.c"
#include "TransformFunctions/arm_cfft_init_q15.c"
#include "TransformFunctions/arm_cfft_radix4_q15.c"
#include "TransformFunctions/arm_mfcc_init_q15.c"
#include "TransformFunctions/arm_mfcc_q15.c"
#include "TransformFunctions/arm_rfft_init_q15.c"
#include "TransformFunctions/arm_rfft_q15.c"
#include "tables.h"

#define LN2_Q12 2839

static arm_mfcc_instance_q15 mfcc;
static q31_t scratch[2 * SAMPLES];

void setup(void) {
    arm_mfcc_init_1024_q15(&mfcc, BANDS, COEFFICIENTS, DCT, BAND_STARTS, BAND_LENGTHS, BAND_WEIGHTS, WINDOW);
}

/* Each peer overwrites its frame. Coefficients are Q8.7; the spectrum is divided by SAMPLES. */
void cmsis_mfcc(q15_t *frame, q15_t *coefficients) { arm_mfcc_q15(&mfcc, frame, coefficients, scratch); }

void cmsis_rfft(q15_t *frame, q15_t *spectrum) { arm_rfft_q15(&mfcc.rfft, frame, spectrum); }

/* Squaring the mantissa yields a bit at a time. arm_vlog_q31 would spend 31 long multiplications. */
static int32_t log2_q10(uint32_t value) {
    int32_t log = 31 - __builtin_clz(value);
    uint32_t mantissa_q15 = value << (31 - log) >> 16;
    for (int bit = 0; bit < 10; bit++) {
        mantissa_q15 = mantissa_q15 * mantissa_q15 >> 15;
        uint32_t carry = mantissa_q15 >> 16;
        log = 2 * log + carry;
        mantissa_q15 >>= carry;
    }
    return log;
}

/* The same job on power: no square roots, no unused bins and no 64-bit sums in the bands. */
void composed_mfcc(q15_t *frame, q15_t *coefficients) {
    q15_t peak, logs[BANDS], *spectrum = (q15_t *)scratch;
    arm_absmax_no_idx_q15(frame, SAMPLES, &peak);
    int gain_bits = __builtin_clz(peak | 1) - 17;
    for (int i = 0; i < SAMPLES; i++) frame[i] = frame[i] * WINDOW[i] >> (15 - gain_bits);
    arm_rfft_q15(&mfcc.rfft, frame, spectrum);

    const q15_t *weight = BAND_WEIGHTS;
    for (int band = 0; band < BANDS; band++) {
        const q15_t *bin = spectrum + 2 * BAND_STARTS[band];
        uint32_t sum = 1; /* By Parseval's theorem it stays below 2^30. */
        for (uint32_t left = BAND_LENGTHS[band]; left; left--, bin += 2, weight++) {
            uint32_t power = bin[0] * bin[0] + bin[1] * bin[1];
            sum += (power >> 15) * *weight + ((power & 0x7FFF) * *weight >> 15);
        }
        /* A bin's unit is 2^-5 of full scale, less the gain. */
        logs[band] = (log2_q10(sum) - ((5 + gain_bits) << 11)) * LN2_Q12 >> 15;
    }
    arm_matrix_instance_q15 dct = {COEFFICIENTS, BANDS, (q15_t *)DCT};
    arm_mat_vec_mult_q15(&dct, logs, coefficients);
}
