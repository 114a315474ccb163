/* emlearn's complex FFT. Floats come from libgcc, as in a MicroPython native module. */
#include "eml_fft.h"
#include "tables.h"

static float sines[SAMPLES / 2], cosines[SAMPLES / 2];
static const EmlFFT table = {SAMPLES / 2, sines, cosines};

void setup(void) { eml_fft_fill(table, SAMPLES); }

void emlearn_fft(float *real, float *imaginary) { eml_fft_forward(table, real, imaginary, SAMPLES); }
