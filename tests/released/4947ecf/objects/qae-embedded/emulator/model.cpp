// qae-embedded in the form that CMS software loads. Program 520444cdfc4c3d43c714c55e17dc15fba25c59a3e4f00bb78fbf5d02fea72595
//   prepare_input takes an int * or const int * to the 57 input codes, and saturates any out of range.
//   read_result takes a long long *, for the integer score, or a double *, for the score in the model's units.
#include <algorithm>
#include <cmath>

#include "interface.h"

// With the firmware's libraries included first, only its own types, weights and function land in the namespace.
#include "ap_fixed.h"
#include "ap_int.h"
#include "hls_stream.h"
#include "nnet_utils/nnet_types.h"
#include <array>
#include <cstddef>
#include <cstdio>
#include <tuple>
#include "nnet_utils/nnet_code_gen.h"
#include "nnet_utils/nnet_helpers.h"
#include "nnet_utils/nnet_activation.h"
#include "nnet_utils/nnet_activation_stream.h"
#include "nnet_utils/nnet_dense.h"
#include "nnet_utils/nnet_dense_compressed.h"
#include "nnet_utils/nnet_dense_stream.h"
#include "nnet_utils/qtrigger_layers.h"
#include <iostream>

namespace qae_embedded_trigger_520444cd {
#include "../hls/firmware/qae_embedded_trigger.cpp"
}

namespace {

using namespace qae_embedded_trigger_520444cd;

const int lowest[] = {0, 0, -128, 0, -128, -128, 0, -128, -128, 0, -128, -128, 0, -128, -128, 0, -128, -128, 0, -128, -128, 0, -128, -128, 0, -128, -128, 0, -128, -128, 0, -128, -128, 0, -128, -128, 0, -128, -128, 0, -128, -128, 0, -128, -128, 0, -128, -128, 0, -128, -128, 0, -128, -128, 0, -128, -128};
const int highest[] = {16383, 0, 127, 16383, 127, 127, 16383, 127, 127, 16383, 127, 127, 16383, 127, 127, 16383, 127, 127, 16383, 127, 127, 16383, 127, 127, 16383, 127, 127, 16383, 127, 127, 16383, 127, 127, 16383, 127, 127, 16383, 127, 127, 16383, 127, 127, 16383, 127, 127, 16383, 127, 127, 16383, 127, 127, 16383, 127, 127, 16383, 127, 127};

class Trigger : public hls4mlEmulator::Model {
  public:
    void prepare_input(std::any input) override {
        const int *given = input.type() == typeid(int *) ? std::any_cast<int *>(input) : std::any_cast<const int *>(input);
        for (int index = 0; index < 57; index++) {
            qtrigger::set_code(codes[index], std::clamp(given[index], lowest[index], highest[index]));
        }
    }

    void predict() override {
        thresholds_t thresholds[4] = {0, 0, 0, 0};
        fire_t fire[4];
        qae_embedded_trigger(codes, thresholds, score, fire);
    }

    void read_result(std::any result) override {
        for (int index = 0; index < 1; index++) {
            const long long code = qtrigger::code(score[index]).to_int64();
            if (result.type() == typeid(double *)) {
                std::any_cast<double *>(result)[index] = std::ldexp(code, -14);
            } else {
                std::any_cast<long long *>(result)[index] = code;
            }
        }
    }

  private:
    codes_t codes[57];
    score_t score[1];
};

} // namespace

extern "C" __attribute__((visibility("default"))) hls4mlEmulator::Model *create_model() { return new Trigger; }

extern "C" __attribute__((visibility("default"))) void destroy_model(hls4mlEmulator::Model *model) { delete model; }
