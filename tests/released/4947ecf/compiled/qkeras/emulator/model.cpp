// qkeras in the form that CMS software loads. Program e683a2b6a73e7cd26c58331d121edb928f0f132237b612e3ea08745a8816e30f
//   prepare_input takes an int * or const int * to the 3 input codes, and saturates any out of range.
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

namespace qkeras_trigger_e683a2b6 {
#include "../hls/firmware/qkeras_trigger.cpp"
}

namespace {

using namespace qkeras_trigger_e683a2b6;

const int lowest[] = {-128, -128, -128};
const int highest[] = {127, 127, 127};

class Trigger : public hls4mlEmulator::Model {
  public:
    void prepare_input(std::any input) override {
        const int *given = input.type() == typeid(int *) ? std::any_cast<int *>(input) : std::any_cast<const int *>(input);
        for (int index = 0; index < 3; index++) {
            qtrigger::set_code(codes[index], std::clamp(given[index], lowest[index], highest[index]));
        }
    }

    void predict() override {
        thresholds_t thresholds[5] = {0, 0, 0, 0, 0};
        fire_t fire[5];
        qkeras_trigger(codes, thresholds, score, fire);
    }

    void read_result(std::any result) override {
        for (int index = 0; index < 1; index++) {
            const long long code = qtrigger::code(score[index]).to_int64();
            if (result.type() == typeid(double *)) {
                std::any_cast<double *>(result)[index] = std::ldexp(code, -16);
            } else {
                std::any_cast<long long *>(result)[index] = code;
            }
        }
    }

  private:
    codes_t codes[3];
    score_t score[1];
};

} // namespace

extern "C" __attribute__((visibility("default"))) hls4mlEmulator::Model *create_model() { return new Trigger; }

extern "C" __attribute__((visibility("default"))) void destroy_model(hls4mlEmulator::Model *model) { delete model; }
