#ifndef DEFINES_H_
#define DEFINES_H_

#include "ap_fixed.h"
#include "ap_int.h"
#include "nnet_utils/nnet_types.h"
#include <array>
#include <cstddef>
#include <cstdio>
#include <tuple>
#include <tuple>


// hls-fpga-machine-learning insert numbers

// hls-fpga-machine-learning insert layer-precision
typedef ap_fixed<8,8> codes_t;
typedef ap_ufixed<24,24> thresholds_t;
typedef ap_fixed<8,8> layer3_t;
typedef ap_fixed<8,4> layer4_t;
typedef ap_fixed<13,5> q_dense_3_accum_t;
typedef ap_fixed<13,5> layer5_t;
typedef ap_fixed<5,1> q_dense_3_weight_t;
typedef ap_fixed<2,-6> q_dense_3_bias_t;
typedef ap_uint<1> layer5_index;
typedef ap_ufixed<6,2,AP_RND_CONV,AP_SAT,0> layer6_t;
typedef ap_fixed<18,8> q_activation_1_4_table_t;
typedef ap_fixed<12,4> q_dense_1_5_accum_t;
typedef ap_fixed<12,4> layer7_t;
typedef ap_fixed<5,1> q_dense_1_5_weight_t;
typedef ap_fixed<2,-6> q_dense_1_5_bias_t;
typedef ap_uint<1> layer7_index;
typedef ap_ufixed<22,6> layer8_t;
typedef ap_ufixed<23,7> the_score_7_accum_t;
typedef ap_ufixed<23,7> layer9_t;
typedef ap_fixed<2,2> the_score_7_weight_t;
typedef ap_fixed<2,-14> the_score_7_bias_t;
typedef ap_uint<1> layer9_index;
typedef ap_ufixed<1,1> fire_t;
typedef ap_ufixed<23,23> score_t;

// hls-fpga-machine-learning insert emulator-defines


#endif
