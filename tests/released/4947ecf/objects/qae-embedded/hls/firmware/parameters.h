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
#include "weights/w9.h"
#include "weights/b9.h"
#include "weights/w11.h"
#include "weights/b11.h"


// hls-fpga-machine-learning insert layer-config
// encoding_1
struct config3 {
    static const unsigned n_out = 38;
    static const unsigned n_in = 57;
    static const unsigned n_shared = 0;
    static const unsigned n_terms = 38;
    static constexpr unsigned sizes[1] = {57};
    static long long target(unsigned index) {
        #pragma HLS INLINE
        static const long long values[38] = {57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69, 70, 71, 72, 73, 74, 75, 76, 77, 78, 79, 80, 81, 82, 83, 84, 85, 86, 87, 88, 89, 90, 91, 92, 93, 94};
        return values[index];
    }
    static long long row(unsigned index) {
        #pragma HLS INLINE
        static const long long values[38] = {1, 2, 4, 5, 7, 8, 10, 11, 13, 14, 16, 17, 19, 20, 22, 23, 25, 26, 28, 29, 31, 32, 34, 35, 37, 38, 40, 41, 43, 44, 46, 47, 49, 50, 52, 53, 55, 56};
        return values[index];
    }
    static long long weight(unsigned index) {
        #pragma HLS INLINE
        static const long long values[38] = {64, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1};
        return values[index];
    }
    static long long bias(unsigned index) {
        #pragma HLS INLINE
        static const long long values[38] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
        return values[index];
    }
};

// encoding_2
struct linear_config4 : nnet::activ_config {
    static const unsigned n_in = 38;
    static const unsigned table_size = 1024;
    static const unsigned io_type = nnet::io_parallel;
    static const unsigned reuse_factor = 1;
    typedef encoding_2_table_t table_t;
};

// encoding_3
struct config5 {
    static const unsigned n_out = 19;
    static const unsigned n_in = 57;
    static const unsigned n_shared = 0;
    static const unsigned n_terms = 19;
    static constexpr unsigned sizes[1] = {57};
    static long long target(unsigned index) {
        #pragma HLS INLINE
        static const long long values[19] = {57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69, 70, 71, 72, 73, 74, 75};
        return values[index];
    }
    static long long row(unsigned index) {
        #pragma HLS INLINE
        static const long long values[19] = {0, 3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 33, 36, 39, 42, 45, 48, 51, 54};
        return values[index];
    }
    static long long weight(unsigned index) {
        #pragma HLS INLINE
        static const long long values[19] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
        return values[index];
    }
    static long long bias(unsigned index) {
        #pragma HLS INLINE
        static const long long values[19] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
        return values[index];
    }
};

// encoding_4
struct config6 {
    static const unsigned n_out = 19;
    static const unsigned mantissa_bits = 0;
};

// encoding_5
struct config7 {
    static const unsigned n_out = 19;
    static long long pick(unsigned index) {
        #pragma HLS INLINE
        static const long long values[19] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18};
        return values[index];
    }
    static long long which(unsigned index) {
        #pragma HLS INLINE
        static const long long values[19] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18};
        return values[index];
    }
    static long long entry(unsigned index, long long address) {
        #pragma HLS INLINE
        static const long long table0[15] = {6, 6, 6, 6, 4, 2, 0, 0, 3, 6, 6, 138, 1023, 1023, 1023};
        static const long long table1[15] = {0, 31, 31, 31, 31, 31, 25, 25, 30, 31, 108, 481, 1023, 1023, 1023};
        static const long long table2[15] = {0, 27, 27, 27, 22, 22, 21, 21, 27, 27, 104, 477, 1023, 1023, 1023};
        static const long long table3[15] = {0, 35, 35, 35, 30, 32, 33, 35, 35, 35, 111, 485, 1023, 1023, 1023};
        static const long long table4[15] = {0, 32, 32, 32, 30, 32, 32, 32, 32, 32, 108, 482, 1023, 1023, 1023};
        static const long long table5[15] = {0, 33, 33, 33, 33, 33, 27, 27, 32, 33, 107, 473, 1023, 1023, 1023};
        static const long long table6[15] = {0, 28, 28, 28, 23, 23, 22, 22, 28, 28, 102, 468, 1023, 1023, 1023};
        static const long long table7[15] = {0, 34, 34, 34, 30, 30, 31, 34, 34, 34, 107, 473, 1023, 1023, 1023};
        static const long long table8[15] = {0, 32, 32, 32, 30, 32, 32, 32, 32, 32, 106, 471, 1023, 1023, 1023};
        static const long long table9[15] = {0, 7, 7, 7, 7, 6, 1, 1, 2, 5, 7, 20, 1023, 1023, 1023};
        static const long long table10[15] = {0, 11, 11, 11, 11, 9, 5, 5, 8, 10, 11, 24, 1023, 1023, 1023};
        static const long long table11[15] = {0, 12, 12, 12, 12, 10, 6, 8, 10, 12, 12, 25, 1023, 1023, 1023};
        static const long long table12[15] = {0, 14, 14, 14, 14, 11, 7, 10, 13, 14, 14, 27, 1023, 1023, 1023};
        static const long long table13[15] = {0, 15, 15, 15, 15, 12, 9, 12, 15, 15, 15, 28, 1023, 1023, 1023};
        static const long long table14[15] = {0, 15, 15, 15, 15, 12, 8, 11, 15, 15, 15, 28, 1023, 1023, 1023};
        static const long long table15[15] = {0, 15, 15, 15, 15, 11, 8, 13, 15, 15, 15, 28, 1023, 1023, 1023};
        static const long long table16[15] = {0, 14, 14, 14, 14, 12, 8, 14, 14, 14, 14, 27, 1023, 1023, 1023};
        static const long long table17[15] = {0, 11, 11, 11, 11, 9, 8, 11, 11, 11, 11, 24, 1023, 1023, 1023};
        static const long long table18[15] = {0, 11, 11, 11, 11, 11, 8, 11, 11, 11, 11, 24, 1023, 1023, 1023};
        switch (index) {
        case 0: return table0[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        case 1: return table1[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        case 2: return table2[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        case 3: return table3[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        case 4: return table4[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        case 5: return table5[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        case 6: return table6[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        case 7: return table7[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        case 8: return table8[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        case 9: return table9[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        case 10: return table10[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        case 11: return table11[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        case 12: return table12[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        case 13: return table13[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        case 14: return table14[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        case 15: return table15[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        case 16: return table16[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        case 17: return table17[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        default: return table18[(unsigned long long)(address - (0)) < 15 ? address - (0) : 0];
        }
    }
};

// encoding_6
struct config8 {
    static const unsigned n_out = 57;
    static const unsigned n_in = 57;
    static const unsigned n_shared = 0;
    static const unsigned n_terms = 57;
    static constexpr unsigned sizes[2] = {38, 19};
    static long long target(unsigned index) {
        #pragma HLS INLINE
        static const long long values[57] = {57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69, 70, 71, 72, 73, 74, 75, 76, 77, 78, 79, 80, 81, 82, 83, 84, 85, 86, 87, 88, 89, 90, 91, 92, 93, 94, 95, 96, 97, 98, 99, 100, 101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111, 112, 113};
        return values[index];
    }
    static long long row(unsigned index) {
        #pragma HLS INLINE
        static const long long values[57] = {38, 0, 1, 39, 2, 3, 40, 4, 5, 41, 6, 7, 42, 8, 9, 43, 10, 11, 44, 12, 13, 45, 14, 15, 46, 16, 17, 47, 18, 19, 48, 20, 21, 49, 22, 23, 50, 24, 25, 51, 26, 27, 52, 28, 29, 53, 30, 31, 54, 32, 33, 55, 34, 35, 56, 36, 37};
        return values[index];
    }
    static long long weight(unsigned index) {
        #pragma HLS INLINE
        static const long long values[57] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
        return values[index];
    }
    static long long bias(unsigned index) {
        #pragma HLS INLINE
        static const long long values[57] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
        return values[index];
    }
};

// embedding1_7
struct config9 : nnet::dense_config {
    static const unsigned n_in = 57;
    static const unsigned n_out = 4;
    static const unsigned io_type = nnet::io_parallel;
    static const unsigned strategy = nnet::latency;
    static const unsigned reuse_factor = 1;
    static const unsigned n_zeros = 193;
    static const unsigned n_nonzeros = 35;
    static const unsigned multiplier_limit = DIV_ROUNDUP(n_in * n_out, reuse_factor) - n_zeros / reuse_factor;
    static const bool store_weights_in_bram = false;
    typedef embedding1_7_accum_t accum_t;
    typedef embedding1_7_bias_t bias_t;
    typedef embedding1_7_weight_t weight_t;
    typedef layer9_index index_t;
    template<class data_T, class res_T, class CONFIG_T>
    using kernel = nnet::DenseLatency<data_T, res_T, CONFIG_T>;
    template<class x_T, class y_T>
    using product = nnet::product::mult<x_T, y_T>;
};

// embedding1_8
struct relu_config10 : nnet::activ_config {
    static const unsigned n_in = 4;
    static const unsigned table_size = 1024;
    static const unsigned io_type = nnet::io_parallel;
    static const unsigned reuse_factor = 1;
    typedef embedding1_8_table_t table_t;
};

// embedding2_9
struct config11 : nnet::dense_config {
    static const unsigned n_in = 4;
    static const unsigned n_out = 4;
    static const unsigned io_type = nnet::io_parallel;
    static const unsigned strategy = nnet::latency;
    static const unsigned reuse_factor = 1;
    static const unsigned n_zeros = 4;
    static const unsigned n_nonzeros = 12;
    static const unsigned multiplier_limit = DIV_ROUNDUP(n_in * n_out, reuse_factor) - n_zeros / reuse_factor;
    static const bool store_weights_in_bram = false;
    typedef embedding2_9_accum_t accum_t;
    typedef embedding2_9_bias_t bias_t;
    typedef embedding2_9_weight_t weight_t;
    typedef layer11_index index_t;
    template<class data_T, class res_T, class CONFIG_T>
    using kernel = nnet::DenseLatency<data_T, res_T, CONFIG_T>;
    template<class x_T, class y_T>
    using product = nnet::product::mult<x_T, y_T>;
};

// embedding2_10
struct linear_config12 : nnet::activ_config {
    static const unsigned n_in = 4;
    static const unsigned table_size = 1024;
    static const unsigned io_type = nnet::io_parallel;
    static const unsigned reuse_factor = 1;
    typedef embedding2_10_table_t table_t;
};

// angles_11
struct config13 {
    static const unsigned n_out = 4;
    static const unsigned n_in = 4;
    static const unsigned n_shared = 0;
    static const unsigned n_terms = 4;
    static constexpr unsigned sizes[1] = {4};
    static long long target(unsigned index) {
        #pragma HLS INLINE
        static const long long values[4] = {4, 5, 6, 7};
        return values[index];
    }
    static long long row(unsigned index) {
        #pragma HLS INLINE
        static const long long values[4] = {0, 1, 2, 3};
        return values[index];
    }
    static long long weight(unsigned index) {
        #pragma HLS INLINE
        static const long long values[4] = {1, 1, 1, 1};
        return values[index];
    }
    static long long bias(unsigned index) {
        #pragma HLS INLINE
        static const long long values[4] = {0, 0, 0, 0};
        return values[index];
    }
};

// sines_12
struct config14 {
    static const unsigned n_out = 5;
    static const unsigned n_in = 4;
    static const unsigned n_shared = 0;
    static const unsigned n_terms = 9;
    static constexpr unsigned sizes[1] = {4};
    static long long target(unsigned index) {
        #pragma HLS INLINE
        static const long long values[9] = {4, 4, 5, 5, 6, 7, 7, 8, 8};
        return values[index];
    }
    static long long row(unsigned index) {
        #pragma HLS INLINE
        static const long long values[9] = {0, 1, 0, 1, 3, 2, 3, 2, 3};
        return values[index];
    }
    static long long weight(unsigned index) {
        #pragma HLS INLINE
        static const long long values[9] = {1, 1, 1, -1, 1, 1, 1, 1, -1};
        return values[index];
    }
    static long long bias(unsigned index) {
        #pragma HLS INLINE
        static const long long values[5] = {0, 0, 0, 0, 0};
        return values[index];
    }
};

// sines_13
struct config15 {
    static const unsigned n_out = 5;
    static long long pick(unsigned index) {
        #pragma HLS INLINE
        static const long long values[5] = {0, 1, 2, 3, 4};
        return values[index];
    }
    static long long which(unsigned index) {
        #pragma HLS INLINE
        static const long long values[5] = {0, 1, 2, 3, 4};
        return values[index];
    }
    static long long entry(unsigned index, long long address) {
        #pragma HLS INLINE
        static const long long table0[511] = {-8192, -8192, -8191, -8189, -8187, -8184, -8181, -8177, -8172, -8167, -8161, -8155, -8148, -8140, -8132, -8123, -8113, -8103, -8092, -8081, -8069, -8057, -8044, -8030, -8016, -8001, -7985, -7969, -7953, -7935, -7918, -7899, -7880, -7861, -7841, -7820, -7799, -7777, -7755, -7732, -7708, -7684, -7660, -7635, -7609, -7583, -7557, -7529, -7502, -7474, -7445, -7416, -7386, -7356, -7325, -7294, -7262, -7230, -7198, -7164, -7131, -7097, -7063, -7028, -6992, -6957, -6920, -6884, -6847, -6809, -6771, -6733, -6694, -6655, -6616, -6576, -6536, -6495, -6455, -6413, -6372, -6330, -6287, -6245, -6202, -6158, -6115, -6071, -6027, -5982, -5938, -5893, -5847, -5802, -5756, -5710, -5663, -5617, -5570, -5523, -5476, -5428, -5381, -5333, -5285, -5237, -5188, -5140, -5091, -5042, -4993, -4944, -4895, -4846, -4796, -4747, -4697, -4647, -4597, -4547, -4497, -4447, -4397, -4347, -4297, -4247, -4197, -4146, -4096, -4046, -3995, -3945, -3895, -3845, -3795, -3745, -3695, -3645, -3595, -3545, -3495, -3445, -3396, -3346, -3297, -3248, -3199, -3150, -3101, -3052, -3004, -2955, -2907, -2859, -2811, -2764, -2716, -2669, -2622, -2575, -2529, -2482, -2436, -2390, -2345, -2299, -2254, -2210, -2165, -2121, -2077, -2034, -1990, -1947, -1905, -1862, -1820, -1779, -1737, -1697, -1656, -1616, -1576, -1537, -1498, -1459, -1421, -1383, -1345, -1308, -1272, -1235, -1200, -1164, -1129, -1095, -1061, -1028, -994, -962, -930, -898, -867, -836, -806, -776, -747, -718, -690, -663, -635, -609, -583, -557, -532, -508, -484, -460, -437, -415, -393, -372, -351, -331, -312, -293, -274, -257, -239, -223, -207, -191, -176, -162, -148, -135, -123, -111, -100, -89, -79, -69, -60, -52, -44, -37, -31, -25, -20, -15, -11, -8, -5, -3, -1, 0, 0, 0, -1, -3, -5, -8, -11, -15, -20, -25, -31, -37, -44, -52, -60, -69, -79, -89, -100, -111, -123, -135, -148, -162, -176, -191, -207, -223, -239, -257, -274, -293, -312, -331, -351, -372, -393, -415, -437, -460, -484, -508, -532, -557, -583, -609, -635, -663, -690, -718, -747, -776, -806, -836, -867, -898, -930, -962, -994, -1028, -1061, -1095, -1129, -1164, -1200, -1235, -1272, -1308, -1345, -1383, -1421, -1459, -1498, -1537, -1576, -1616, -1656, -1697, -1737, -1779, -1820, -1862, -1905, -1947, -1990, -2034, -2077, -2121, -2165, -2210, -2254, -2299, -2345, -2390, -2436, -2482, -2529, -2575, -2622, -2669, -2716, -2764, -2811, -2859, -2907, -2955, -3004, -3052, -3101, -3150, -3199, -3248, -3297, -3346, -3396, -3445, -3495, -3545, -3595, -3645, -3695, -3745, -3795, -3845, -3895, -3945, -3995, -4046, -4096, -4146, -4197, -4247, -4297, -4347, -4397, -4447, -4497, -4547, -4597, -4647, -4697, -4747, -4796, -4846, -4895, -4944, -4993, -5042, -5091, -5140, -5188, -5237, -5285, -5333, -5381, -5428, -5476, -5523, -5570, -5617, -5663, -5710, -5756, -5802, -5847, -5893, -5938, -5982, -6027, -6071, -6115, -6158, -6202, -6245, -6287, -6330, -6372, -6413, -6455, -6495, -6536, -6576, -6616, -6655, -6694, -6733, -6771, -6809, -6847, -6884, -6920, -6957, -6992, -7028, -7063, -7097, -7131, -7164, -7198, -7230, -7262, -7294, -7325, -7356, -7386, -7416, -7445, -7474, -7502, -7529, -7557, -7583, -7609, -7635, -7660, -7684, -7708, -7732, -7755, -7777, -7799, -7820, -7841, -7861, -7880, -7899, -7918, -7935, -7953, -7969, -7985, -8001, -8016, -8030, -8044, -8057, -8069, -8081, -8092, -8103, -8113, -8123, -8132, -8140, -8148, -8155, -8161, -8167, -8172, -8177, -8181, -8184, -8187, -8189, -8191};
        static const long long table1[511] = {-8192, -8191, -8189, -8187, -8184, -8181, -8177, -8172, -8167, -8161, -8155, -8148, -8140, -8132, -8123, -8113, -8103, -8092, -8081, -8069, -8057, -8044, -8030, -8016, -8001, -7985, -7969, -7953, -7935, -7918, -7899, -7880, -7861, -7841, -7820, -7799, -7777, -7755, -7732, -7708, -7684, -7660, -7635, -7609, -7583, -7557, -7529, -7502, -7474, -7445, -7416, -7386, -7356, -7325, -7294, -7262, -7230, -7198, -7164, -7131, -7097, -7063, -7028, -6992, -6957, -6920, -6884, -6847, -6809, -6771, -6733, -6694, -6655, -6616, -6576, -6536, -6495, -6455, -6413, -6372, -6330, -6287, -6245, -6202, -6158, -6115, -6071, -6027, -5982, -5938, -5893, -5847, -5802, -5756, -5710, -5663, -5617, -5570, -5523, -5476, -5428, -5381, -5333, -5285, -5237, -5188, -5140, -5091, -5042, -4993, -4944, -4895, -4846, -4796, -4747, -4697, -4647, -4597, -4547, -4497, -4447, -4397, -4347, -4297, -4247, -4197, -4146, -4096, -4046, -3995, -3945, -3895, -3845, -3795, -3745, -3695, -3645, -3595, -3545, -3495, -3445, -3396, -3346, -3297, -3248, -3199, -3150, -3101, -3052, -3004, -2955, -2907, -2859, -2811, -2764, -2716, -2669, -2622, -2575, -2529, -2482, -2436, -2390, -2345, -2299, -2254, -2210, -2165, -2121, -2077, -2034, -1990, -1947, -1905, -1862, -1820, -1779, -1737, -1697, -1656, -1616, -1576, -1537, -1498, -1459, -1421, -1383, -1345, -1308, -1272, -1235, -1200, -1164, -1129, -1095, -1061, -1028, -994, -962, -930, -898, -867, -836, -806, -776, -747, -718, -690, -663, -635, -609, -583, -557, -532, -508, -484, -460, -437, -415, -393, -372, -351, -331, -312, -293, -274, -257, -239, -223, -207, -191, -176, -162, -148, -135, -123, -111, -100, -89, -79, -69, -60, -52, -44, -37, -31, -25, -20, -15, -11, -8, -5, -3, -1, 0, 0, 0, -1, -3, -5, -8, -11, -15, -20, -25, -31, -37, -44, -52, -60, -69, -79, -89, -100, -111, -123, -135, -148, -162, -176, -191, -207, -223, -239, -257, -274, -293, -312, -331, -351, -372, -393, -415, -437, -460, -484, -508, -532, -557, -583, -609, -635, -663, -690, -718, -747, -776, -806, -836, -867, -898, -930, -962, -994, -1028, -1061, -1095, -1129, -1164, -1200, -1235, -1272, -1308, -1345, -1383, -1421, -1459, -1498, -1537, -1576, -1616, -1656, -1697, -1737, -1779, -1820, -1862, -1905, -1947, -1990, -2034, -2077, -2121, -2165, -2210, -2254, -2299, -2345, -2390, -2436, -2482, -2529, -2575, -2622, -2669, -2716, -2764, -2811, -2859, -2907, -2955, -3004, -3052, -3101, -3150, -3199, -3248, -3297, -3346, -3396, -3445, -3495, -3545, -3595, -3645, -3695, -3745, -3795, -3845, -3895, -3945, -3995, -4046, -4096, -4146, -4197, -4247, -4297, -4347, -4397, -4447, -4497, -4547, -4597, -4647, -4697, -4747, -4796, -4846, -4895, -4944, -4993, -5042, -5091, -5140, -5188, -5237, -5285, -5333, -5381, -5428, -5476, -5523, -5570, -5617, -5663, -5710, -5756, -5802, -5847, -5893, -5938, -5982, -6027, -6071, -6115, -6158, -6202, -6245, -6287, -6330, -6372, -6413, -6455, -6495, -6536, -6576, -6616, -6655, -6694, -6733, -6771, -6809, -6847, -6884, -6920, -6957, -6992, -7028, -7063, -7097, -7131, -7164, -7198, -7230, -7262, -7294, -7325, -7356, -7386, -7416, -7445, -7474, -7502, -7529, -7557, -7583, -7609, -7635, -7660, -7684, -7708, -7732, -7755, -7777, -7799, -7820, -7841, -7861, -7880, -7899, -7918, -7935, -7953, -7969, -7985, -8001, -8016, -8030, -8044, -8057, -8069, -8081, -8092, -8103, -8113, -8123, -8132, -8140, -8148, -8155, -8161, -8167, -8172, -8177, -8181, -8184, -8187, -8189, -8191, -8192};
        static const long long table2[256] = {-8192, -8191, -8190, -8186, -8182, -8177, -8170, -8162, -8153, -8142, -8130, -8117, -8103, -8088, -8071, -8054, -8035, -8014, -7993, -7970, -7946, -7921, -7895, -7868, -7839, -7809, -7779, -7746, -7713, -7679, -7643, -7606, -7568, -7529, -7489, -7448, -7405, -7362, -7317, -7272, -7225, -7177, -7128, -7078, -7027, -6974, -6921, -6867, -6811, -6755, -6698, -6639, -6580, -6519, -6458, -6396, -6333, -6268, -6203, -6137, -6070, -6002, -5933, -5863, -5793, -5721, -5649, -5575, -5501, -5427, -5351, -5274, -5197, -5119, -5040, -4960, -4880, -4799, -4717, -4634, -4551, -4467, -4383, -4297, -4212, -4125, -4038, -3950, -3862, -3773, -3683, -3593, -3503, -3411, -3320, -3228, -3135, -3042, -2948, -2854, -2760, -2665, -2570, -2474, -2378, -2282, -2185, -2088, -1990, -1893, -1795, -1697, -1598, -1499, -1401, -1301, -1202, -1102, -1003, -903, -803, -703, -603, -502, -402, -302, -201, -101, 0, 101, 201, 302, 402, 502, 603, 703, 803, 903, 1003, 1102, 1202, 1301, 1401, 1499, 1598, 1697, 1795, 1893, 1990, 2088, 2185, 2282, 2378, 2474, 2570, 2665, 2760, 2854, 2948, 3042, 3135, 3228, 3320, 3411, 3503, 3593, 3683, 3773, 3862, 3950, 4038, 4125, 4212, 4297, 4383, 4467, 4551, 4634, 4717, 4799, 4880, 4960, 5040, 5119, 5197, 5274, 5351, 5427, 5501, 5575, 5649, 5721, 5793, 5863, 5933, 6002, 6070, 6137, 6203, 6268, 6333, 6396, 6458, 6519, 6580, 6639, 6698, 6755, 6811, 6867, 6921, 6974, 7027, 7078, 7128, 7177, 7225, 7272, 7317, 7362, 7405, 7448, 7489, 7529, 7568, 7606, 7643, 7679, 7713, 7746, 7779, 7809, 7839, 7868, 7895, 7921, 7946, 7970, 7993, 8014, 8035, 8054, 8071, 8088, 8103, 8117, 8130, 8142, 8153, 8162, 8170, 8177, 8182, 8186, 8190, 8191};
        static const long long table3[320] = {-6957, -6920, -6884, -6847, -6809, -6771, -6733, -6694, -6655, -6616, -6576, -6536, -6495, -6455, -6413, -6372, -6330, -6287, -6245, -6202, -6158, -6115, -6071, -6027, -5982, -5938, -5893, -5847, -5802, -5756, -5710, -5663, -5617, -5570, -5523, -5476, -5428, -5381, -5333, -5285, -5237, -5188, -5140, -5091, -5042, -4993, -4944, -4895, -4846, -4796, -4747, -4697, -4647, -4597, -4547, -4497, -4447, -4397, -4347, -4297, -4247, -4197, -4146, -4096, -4046, -3995, -3945, -3895, -3845, -3795, -3745, -3695, -3645, -3595, -3545, -3495, -3445, -3396, -3346, -3297, -3248, -3199, -3150, -3101, -3052, -3004, -2955, -2907, -2859, -2811, -2764, -2716, -2669, -2622, -2575, -2529, -2482, -2436, -2390, -2345, -2299, -2254, -2210, -2165, -2121, -2077, -2034, -1990, -1947, -1905, -1862, -1820, -1779, -1737, -1697, -1656, -1616, -1576, -1537, -1498, -1459, -1421, -1383, -1345, -1308, -1272, -1235, -1200, -1164, -1129, -1095, -1061, -1028, -994, -962, -930, -898, -867, -836, -806, -776, -747, -718, -690, -663, -635, -609, -583, -557, -532, -508, -484, -460, -437, -415, -393, -372, -351, -331, -312, -293, -274, -257, -239, -223, -207, -191, -176, -162, -148, -135, -123, -111, -100, -89, -79, -69, -60, -52, -44, -37, -31, -25, -20, -15, -11, -8, -5, -3, -1, 0, 0, 0, -1, -3, -5, -8, -11, -15, -20, -25, -31, -37, -44, -52, -60, -69, -79, -89, -100, -111, -123, -135, -148, -162, -176, -191, -207, -223, -239, -257, -274, -293, -312, -331, -351, -372, -393, -415, -437, -460, -484, -508, -532, -557, -583, -609, -635, -663, -690, -718, -747, -776, -806, -836, -867, -898, -930, -962, -994, -1028, -1061, -1095, -1129, -1164, -1200, -1235, -1272, -1308, -1345, -1383, -1421, -1459, -1498, -1537, -1576, -1616, -1656, -1697, -1737, -1779, -1820, -1862, -1905, -1947, -1990, -2034, -2077, -2121, -2165, -2210, -2254, -2299, -2345, -2390, -2436, -2482, -2529, -2575, -2622, -2669, -2716, -2764, -2811, -2859, -2907, -2955, -3004, -3052, -3101, -3150, -3199, -3248, -3297, -3346, -3396, -3445, -3495, -3545, -3595, -3645, -3695, -3745, -3795, -3845, -3895, -3945, -3995, -4046, -4096};
        static const long long table4[320] = {-6920, -6884, -6847, -6809, -6771, -6733, -6694, -6655, -6616, -6576, -6536, -6495, -6455, -6413, -6372, -6330, -6287, -6245, -6202, -6158, -6115, -6071, -6027, -5982, -5938, -5893, -5847, -5802, -5756, -5710, -5663, -5617, -5570, -5523, -5476, -5428, -5381, -5333, -5285, -5237, -5188, -5140, -5091, -5042, -4993, -4944, -4895, -4846, -4796, -4747, -4697, -4647, -4597, -4547, -4497, -4447, -4397, -4347, -4297, -4247, -4197, -4146, -4096, -4046, -3995, -3945, -3895, -3845, -3795, -3745, -3695, -3645, -3595, -3545, -3495, -3445, -3396, -3346, -3297, -3248, -3199, -3150, -3101, -3052, -3004, -2955, -2907, -2859, -2811, -2764, -2716, -2669, -2622, -2575, -2529, -2482, -2436, -2390, -2345, -2299, -2254, -2210, -2165, -2121, -2077, -2034, -1990, -1947, -1905, -1862, -1820, -1779, -1737, -1697, -1656, -1616, -1576, -1537, -1498, -1459, -1421, -1383, -1345, -1308, -1272, -1235, -1200, -1164, -1129, -1095, -1061, -1028, -994, -962, -930, -898, -867, -836, -806, -776, -747, -718, -690, -663, -635, -609, -583, -557, -532, -508, -484, -460, -437, -415, -393, -372, -351, -331, -312, -293, -274, -257, -239, -223, -207, -191, -176, -162, -148, -135, -123, -111, -100, -89, -79, -69, -60, -52, -44, -37, -31, -25, -20, -15, -11, -8, -5, -3, -1, 0, 0, 0, -1, -3, -5, -8, -11, -15, -20, -25, -31, -37, -44, -52, -60, -69, -79, -89, -100, -111, -123, -135, -148, -162, -176, -191, -207, -223, -239, -257, -274, -293, -312, -331, -351, -372, -393, -415, -437, -460, -484, -508, -532, -557, -583, -609, -635, -663, -690, -718, -747, -776, -806, -836, -867, -898, -930, -962, -994, -1028, -1061, -1095, -1129, -1164, -1200, -1235, -1272, -1308, -1345, -1383, -1421, -1459, -1498, -1537, -1576, -1616, -1656, -1697, -1737, -1779, -1820, -1862, -1905, -1947, -1990, -2034, -2077, -2121, -2165, -2210, -2254, -2299, -2345, -2390, -2436, -2482, -2529, -2575, -2622, -2669, -2716, -2764, -2811, -2859, -2907, -2955, -3004, -3052, -3101, -3150, -3199, -3248, -3297, -3346, -3396, -3445, -3495, -3545, -3595, -3645, -3695, -3745, -3795, -3845, -3895, -3945, -3995, -4046, -4096, -4146};
        switch (index) {
        case 0: return table0[(unsigned long long)(address - (-256)) < 511 ? address - (-256) : 0];
        case 1: return table1[(unsigned long long)(address - (-255)) < 511 ? address - (-255) : 0];
        case 2: return table2[(unsigned long long)(address - (-128)) < 256 ? address - (-128) : 0];
        case 3: return table3[(unsigned long long)(address - (-191)) < 320 ? address - (-191) : 0];
        default: return table4[(unsigned long long)(address - (-190)) < 320 ? address - (-190) : 0];
        }
    }
};

// sines_14
struct config16 {
    static const unsigned n_out = 3;
    static const unsigned n_in = 5;
    static const unsigned n_shared = 0;
    static const unsigned n_terms = 5;
    static constexpr unsigned sizes[1] = {5};
    static long long target(unsigned index) {
        #pragma HLS INLINE
        static const long long values[5] = {5, 5, 6, 7, 7};
        return values[index];
    }
    static long long row(unsigned index) {
        #pragma HLS INLINE
        static const long long values[5] = {0, 1, 2, 3, 4};
        return values[index];
    }
    static long long weight(unsigned index) {
        #pragma HLS INLINE
        static const long long values[5] = {1, 1, 1, 1, 1};
        return values[index];
    }
    static long long bias(unsigned index) {
        #pragma HLS INLINE
        static const long long values[3] = {0, 0, 0};
        return values[index];
    }
};

// products1_15
struct config17 {
    static const unsigned n_out = 2;
    static const unsigned n_in = 3;
    static const unsigned n_shared = 0;
    static const unsigned n_terms = 2;
    static constexpr unsigned sizes[1] = {3};
    static long long target(unsigned index) {
        #pragma HLS INLINE
        static const long long values[2] = {3, 4};
        return values[index];
    }
    static long long row(unsigned index) {
        #pragma HLS INLINE
        static const long long values[2] = {0, 2};
        return values[index];
    }
    static long long weight(unsigned index) {
        #pragma HLS INLINE
        static const long long values[2] = {1, 1};
        return values[index];
    }
    static long long bias(unsigned index) {
        #pragma HLS INLINE
        static const long long values[2] = {0, 0};
        return values[index];
    }
};

// products1_16
struct linear_config18 : nnet::activ_config {
    static const unsigned n_in = 2;
    static const unsigned table_size = 1024;
    static const unsigned io_type = nnet::io_parallel;
    static const unsigned reuse_factor = 1;
    typedef products1_16_table_t table_t;
};

// products1_17
struct config19 {
    static const unsigned n_out = 1;
    static long long left(unsigned index) {
        #pragma HLS INLINE
        static const long long values[1] = {0};
        return values[index];
    }
    static long long right(unsigned index) {
        #pragma HLS INLINE
        static const long long values[1] = {1};
        return values[index];
    }
};

// score_18
struct config20 {
    static const unsigned n_out = 1;
    static const unsigned n_in = 4;
    static const unsigned n_shared = 0;
    static const unsigned n_terms = 4;
    static constexpr unsigned sizes[2] = {3, 1};
    static long long target(unsigned index) {
        #pragma HLS INLINE
        static const long long values[4] = {4, 4, 4, 4};
        return values[index];
    }
    static long long row(unsigned index) {
        #pragma HLS INLINE
        static const long long values[4] = {0, 1, 2, 3};
        return values[index];
    }
    static long long weight(unsigned index) {
        #pragma HLS INLINE
        static const long long values[4] = {-256, 1, -256, -512};
        return values[index];
    }
    static long long bias(unsigned index) {
        #pragma HLS INLINE
        static const long long values[1] = {0};
        return values[index];
    }
};

// score_19
struct relu_config21 : nnet::activ_config {
    static const unsigned n_in = 1;
    static const unsigned table_size = 1024;
    static const unsigned io_type = nnet::io_parallel;
    static const unsigned reuse_factor = 1;
    typedef score_19_table_t table_t;
};

// compare
struct config22 {
    static const unsigned n_out = 4;
    static const unsigned n_scores = 1;
    static const unsigned compared = 0;
};



#endif
