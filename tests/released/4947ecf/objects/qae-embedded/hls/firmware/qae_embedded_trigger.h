#ifndef QAE_EMBEDDED_TRIGGER_H_
#define QAE_EMBEDDED_TRIGGER_H_

#include "ap_fixed.h"
#include "ap_int.h"
#include "hls_stream.h"

#include "defines.h"


// Prototype of top level function for C-synthesis
void qae_embedded_trigger(
    codes_t codes[57], thresholds_t thresholds[4],
    score_t score[1], fire_t fire[4]
);

// hls-fpga-machine-learning insert emulator-defines


#endif
