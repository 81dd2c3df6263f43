#include <iostream>

#include "qkeras_trigger.h"
#include "parameters.h"


void qkeras_trigger(
    codes_t codes[3], thresholds_t thresholds[5],
    score_t score[1], fire_t fire[5]
) {

    // hls-fpga-machine-learning insert IO
    #pragma HLS ARRAY_RESHAPE variable=codes complete dim=0
    #pragma HLS ARRAY_RESHAPE variable=thresholds complete dim=0
    #pragma HLS ARRAY_PARTITION variable=score complete dim=0
    #pragma HLS ARRAY_PARTITION variable=fire complete dim=0
    #pragma HLS INTERFACE ap_vld port=codes,thresholds,score,fire 
    #pragma HLS PIPELINE II=1

    // hls-fpga-machine-learning insert load weights

    // ****************************************
    // NETWORK INSTANTIATION
    // ****************************************

    // hls-fpga-machine-learning insert layers

    layer3_t layer3_out[3];
    #pragma HLS ARRAY_PARTITION variable=layer3_out complete dim=0

    layer4_t layer4_out[3];
    #pragma HLS ARRAY_PARTITION variable=layer4_out complete dim=0

    layer5_t layer5_out[4];
    #pragma HLS ARRAY_PARTITION variable=layer5_out complete dim=0

    layer6_t layer6_out[4];
    #pragma HLS ARRAY_PARTITION variable=layer6_out complete dim=0

    layer7_t layer7_out[2];
    #pragma HLS ARRAY_PARTITION variable=layer7_out complete dim=0

    layer8_t layer8_out[2];
    #pragma HLS ARRAY_PARTITION variable=layer8_out complete dim=0

    layer9_t layer9_out[1];
    #pragma HLS ARRAY_PARTITION variable=layer9_out complete dim=0

    qtrigger::affine<config3>(layer3_out, codes); // encoding_1

    qtrigger::affine<config4>(layer4_out, layer3_out); // input_2

    nnet::dense<layer4_t, layer5_t, config5>(layer4_out, layer5_out, w5, b5); // q_dense_3

    nnet::relu<layer5_t, layer6_t, relu_config6>(layer5_out, layer6_out); // q_activation_1_4

    nnet::dense<layer6_t, layer7_t, config7>(layer6_out, layer7_out, w7, b7); // q_dense_1_5

    qtrigger::multiply<config8>(layer7_out, layer7_out, layer8_out); // the_score_6

    nnet::dense<layer8_t, layer9_t, config9>(layer8_out, layer9_out, w9, b9); // the_score_7

    qtrigger::compare<config10>(layer9_out, thresholds, score, fire); // compare

}

