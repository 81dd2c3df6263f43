#ifndef QKERAS_TRIGGER_H_
#define QKERAS_TRIGGER_H_

#include "ap_fixed.h"
#include "ap_int.h"
#include "hls_stream.h"

#include "defines.h"


// Prototype of top level function for C-synthesis
void qkeras_trigger(
    codes_t codes[3], thresholds_t thresholds[5],
    score_t score[1], fire_t fire[5]
);

// hls-fpga-machine-learning insert emulator-defines


#endif
