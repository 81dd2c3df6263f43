#ifndef PARAMETERS_H_
#define PARAMETERS_H_

#include "ap_fixed.h"
#include "ap_int.h"

#include "nnet_utils/nnet_code_gen.h"
#include "nnet_utils/nnet_helpers.h"
// hls-fpga-machine-learning insert includes
#include "nnet_utils/nnet_activation.h"
#include "nnet_utils/nnet_activation_stream.h"
#include "nnet_utils/nnet_dense.h"
#include "nnet_utils/nnet_dense_compressed.h"
#include "nnet_utils/nnet_dense_stream.h"
#include "nnet_utils/qtrigger_layers.h"

// hls-fpga-machine-learning insert weights
#include "weights/w5.h"
#include "weights/b5.h"
#include "weights/w7.h"
#include "weights/b7.h"
#include "weights/w9.h"
#include "weights/b9.h"


// hls-fpga-machine-learning insert layer-config
// encoding_1
struct config3 {
    static const unsigned n_out = 3;
    static const unsigned n_in = 3;
    static const unsigned n_shared = 0;
    static const unsigned n_terms = 3;
    static constexpr unsigned sizes[1] = {3};
    static long long target(unsigned index) {
        #pragma HLS INLINE
        static const long long values[3] = {3, 4, 5};
        return values[index];
    }
    static long long row(unsigned index) {
        #pragma HLS INLINE
        static const long long values[3] = {0, 1, 2};
        return values[index];
    }
    static long long weight(unsigned index) {
        #pragma HLS INLINE
        static const long long values[3] = {1, 1, 1};
        return values[index];
    }
    static long long bias(unsigned index) {
        #pragma HLS INLINE
        static const long long values[3] = {0, 0, 0};
        return values[index];
    }
};

// input_2
struct config4 {
    static const unsigned n_out = 3;
    static const unsigned n_in = 3;
    static const unsigned n_shared = 0;
    static const unsigned n_terms = 3;
    static constexpr unsigned sizes[1] = {3};
    static long long target(unsigned index) {
        #pragma HLS INLINE
        static const long long values[3] = {3, 4, 5};
        return values[index];
    }
    static long long row(unsigned index) {
        #pragma HLS INLINE
        static const long long values[3] = {0, 1, 2};
        return values[index];
    }
    static long long weight(unsigned index) {
        #pragma HLS INLINE
        static const long long values[3] = {1, 1, 1};
        return values[index];
    }
    static long long bias(unsigned index) {
        #pragma HLS INLINE
        static const long long values[3] = {0, 0, 0};
        return values[index];
    }
};

// q_dense_3
struct config5 : nnet::dense_config {
    static const unsigned n_in = 3;
    static const unsigned n_out = 4;
    static const unsigned io_type = nnet::io_parallel;
    static const unsigned strategy = nnet::latency;
    static const unsigned reuse_factor = 1;
    static const unsigned n_zeros = 0;
    static const unsigned n_nonzeros = 12;
    static const unsigned multiplier_limit = DIV_ROUNDUP(n_in * n_out, reuse_factor) - n_zeros / reuse_factor;
    static const bool store_weights_in_bram = false;
    typedef q_dense_3_accum_t accum_t;
    typedef q_dense_3_bias_t bias_t;
    typedef q_dense_3_weight_t weight_t;
    typedef layer5_index index_t;
    template<class data_T, class res_T, class CONFIG_T>
    using kernel = nnet::DenseLatency<data_T, res_T, CONFIG_T>;
    template<class x_T, class y_T>
    using product = nnet::product::mult<x_T, y_T>;
};

// q_activation_1_4
struct relu_config6 : nnet::activ_config {
    static const unsigned n_in = 4;
    static const unsigned table_size = 1024;
    static const unsigned io_type = nnet::io_parallel;
    static const unsigned reuse_factor = 1;
    typedef q_activation_1_4_table_t table_t;
};

// q_dense_1_5
struct config7 : nnet::dense_config {
    static const unsigned n_in = 4;
    static const unsigned n_out = 2;
    static const unsigned io_type = nnet::io_parallel;
    static const unsigned strategy = nnet::latency;
    static const unsigned reuse_factor = 1;
    static const unsigned n_zeros = 0;
    static const unsigned n_nonzeros = 8;
    static const unsigned multiplier_limit = DIV_ROUNDUP(n_in * n_out, reuse_factor) - n_zeros / reuse_factor;
    static const bool store_weights_in_bram = false;
    typedef q_dense_1_5_accum_t accum_t;
    typedef q_dense_1_5_bias_t bias_t;
    typedef q_dense_1_5_weight_t weight_t;
    typedef layer7_index index_t;
    template<class data_T, class res_T, class CONFIG_T>
    using kernel = nnet::DenseLatency<data_T, res_T, CONFIG_T>;
    template<class x_T, class y_T>
    using product = nnet::product::mult<x_T, y_T>;
};

// the_score_6
struct config8 {
    static const unsigned n_out = 2;
    static long long left(unsigned index) {
        #pragma HLS INLINE
        static const long long values[2] = {0, 1};
        return values[index];
    }
    static long long right(unsigned index) {
        #pragma HLS INLINE
        static const long long values[2] = {0, 1};
        return values[index];
    }
};

// the_score_7
struct config9 : nnet::dense_config {
    static const unsigned n_in = 2;
    static const unsigned n_out = 1;
    static const unsigned io_type = nnet::io_parallel;
    static const unsigned strategy = nnet::latency;
    static const unsigned reuse_factor = 1;
    static const unsigned n_zeros = 0;
    static const unsigned n_nonzeros = 2;
    static const unsigned multiplier_limit = DIV_ROUNDUP(n_in * n_out, reuse_factor) - n_zeros / reuse_factor;
    static const bool store_weights_in_bram = false;
    typedef the_score_7_accum_t accum_t;
    typedef the_score_7_bias_t bias_t;
    typedef the_score_7_weight_t weight_t;
    typedef layer9_index index_t;
    template<class data_T, class res_T, class CONFIG_T>
    using kernel = nnet::DenseLatency<data_T, res_T, CONFIG_T>;
    template<class x_T, class y_T>
    using product = nnet::product::mult<x_T, y_T>;
};

// compare
struct config10 {
    static const unsigned n_out = 5;
    static const unsigned n_scores = 1;
    static const unsigned compared = 0;
};



#endif
