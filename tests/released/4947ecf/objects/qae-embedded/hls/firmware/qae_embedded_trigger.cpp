#include <iostream>

#include "qae_embedded_trigger.h"
#include "parameters.h"


void qae_embedded_trigger(
    codes_t codes[57], thresholds_t thresholds[4],
    score_t score[1], fire_t fire[4]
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

    layer3_t layer3_out[38];
    #pragma HLS ARRAY_PARTITION variable=layer3_out complete dim=0

    layer4_t layer4_out[38];
    #pragma HLS ARRAY_PARTITION variable=layer4_out complete dim=0

    layer5_t layer5_out[19];
    #pragma HLS ARRAY_PARTITION variable=layer5_out complete dim=0

    layer6_t layer6_out[19];
    #pragma HLS ARRAY_PARTITION variable=layer6_out complete dim=0

    layer7_t layer7_out[19];
    #pragma HLS ARRAY_PARTITION variable=layer7_out complete dim=0

    layer8_t layer8_out[57];
    #pragma HLS ARRAY_PARTITION variable=layer8_out complete dim=0

    layer9_t layer9_out[4];
    #pragma HLS ARRAY_PARTITION variable=layer9_out complete dim=0

    layer10_t layer10_out[4];
    #pragma HLS ARRAY_PARTITION variable=layer10_out complete dim=0

    layer11_t layer11_out[4];
    #pragma HLS ARRAY_PARTITION variable=layer11_out complete dim=0

    layer12_t layer12_out[4];
    #pragma HLS ARRAY_PARTITION variable=layer12_out complete dim=0

    layer13_t layer13_out[4];
    #pragma HLS ARRAY_PARTITION variable=layer13_out complete dim=0

    layer14_t layer14_out[5];
    #pragma HLS ARRAY_PARTITION variable=layer14_out complete dim=0

    layer15_t layer15_out[5];
    #pragma HLS ARRAY_PARTITION variable=layer15_out complete dim=0

    layer16_t layer16_out[3];
    #pragma HLS ARRAY_PARTITION variable=layer16_out complete dim=0

    layer17_t layer17_out[2];
    #pragma HLS ARRAY_PARTITION variable=layer17_out complete dim=0

    layer18_t layer18_out[2];
    #pragma HLS ARRAY_PARTITION variable=layer18_out complete dim=0

    layer19_t layer19_out[1];
    #pragma HLS ARRAY_PARTITION variable=layer19_out complete dim=0

    layer20_t layer20_out[1];
    #pragma HLS ARRAY_PARTITION variable=layer20_out complete dim=0

    layer21_t layer21_out[1];
    #pragma HLS ARRAY_PARTITION variable=layer21_out complete dim=0

    qtrigger::affine<config3>(layer3_out, codes); // encoding_1

    nnet::linear<layer3_t, layer4_t, linear_config4>(layer3_out, layer4_out); // encoding_2

    qtrigger::affine<config5>(layer5_out, codes); // encoding_3

    qtrigger::logarithm<config6>(layer5_out, layer6_out); // encoding_4

    qtrigger::lookup<config7>(layer6_out, layer7_out); // encoding_5

    qtrigger::affine<config8>(layer8_out, layer4_out, layer7_out); // encoding_6

    nnet::dense<layer8_t, layer9_t, config9>(layer8_out, layer9_out, w9, b9); // embedding1_7

    nnet::relu<layer9_t, layer10_t, relu_config10>(layer9_out, layer10_out); // embedding1_8

    nnet::dense<layer10_t, layer11_t, config11>(layer10_out, layer11_out, w11, b11); // embedding2_9

    nnet::linear<layer11_t, layer12_t, linear_config12>(layer11_out, layer12_out); // embedding2_10

    qtrigger::affine<config13>(layer13_out, layer12_out); // angles_11

    qtrigger::affine<config14>(layer14_out, layer13_out); // sines_12

    qtrigger::lookup<config15>(layer14_out, layer15_out); // sines_13

    qtrigger::affine<config16>(layer16_out, layer15_out); // sines_14

    qtrigger::affine<config17>(layer17_out, layer16_out); // products1_15

    nnet::linear<layer17_t, layer18_t, linear_config18>(layer17_out, layer18_out); // products1_16

    qtrigger::multiply<config19>(layer18_out, layer18_out, layer19_out); // products1_17

    qtrigger::affine<config20>(layer20_out, layer16_out, layer19_out); // score_18

    nnet::relu<layer20_t, layer21_t, relu_config21>(layer20_out, layer21_out); // score_19

    qtrigger::compare<config22>(layer21_out, thresholds, score, fire); // compare

}

