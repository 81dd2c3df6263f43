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
typedef ap_fixed<15,15> codes_t;
typedef ap_ufixed<15,15> thresholds_t;
typedef ap_fixed<9,0> layer3_t;
typedef ap_fixed<11,8,AP_RND,AP_SAT,0> layer4_t;
typedef ap_fixed<18,8> encoding_2_table_t;
typedef ap_ufixed<14,14> layer5_t;
typedef ap_ufixed<4,4> layer6_t;
typedef ap_ufixed<10,7> layer7_t;
typedef ap_fixed<11,8> layer8_t;
typedef ap_fixed<17,10> embedding1_7_accum_t;
typedef ap_fixed<17,10> layer9_t;
typedef ap_fixed<5,1> embedding1_7_weight_t;
typedef ap_fixed<7,0> embedding1_7_bias_t;
typedef ap_uint<1> layer9_index;
typedef ap_ufixed<10,4,AP_RND,AP_SAT,0> layer10_t;
typedef ap_fixed<18,8> embedding1_8_table_t;
typedef ap_fixed<15,6> embedding2_9_accum_t;
typedef ap_fixed<15,6> layer11_t;
typedef ap_fixed<5,2> embedding2_9_weight_t;
typedef ap_fixed<8,-1> embedding2_9_bias_t;
typedef ap_uint<1> layer11_index;
typedef ap_fixed<8,4,AP_RND,AP_SAT,0> layer12_t;
typedef ap_fixed<18,8> embedding2_10_table_t;
typedef ap_fixed<8,0> layer13_t;
typedef ap_fixed<9,1> layer14_t;
typedef ap_fixed<14,1> layer15_t;
typedef ap_fixed<15,2> layer16_t;
typedef ap_fixed<15,1> layer17_t;
typedef ap_fixed<11,4,AP_RND,AP_SAT,0> layer18_t;
typedef ap_fixed<18,8> products1_16_table_t;
typedef ap_ufixed<14,0> layer19_t;
typedef ap_fixed<24,2> layer20_t;
typedef ap_ufixed<14,0,AP_RND,AP_SAT,0> layer21_t;
typedef ap_fixed<18,8> score_19_table_t;
typedef ap_ufixed<1,1> fire_t;
typedef ap_ufixed<14,14> score_t;

// hls-fpga-machine-learning insert emulator-defines


#endif
