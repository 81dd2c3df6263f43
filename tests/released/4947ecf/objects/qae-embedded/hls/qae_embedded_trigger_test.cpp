// With no arguments, checks qae_embedded_trigger against the emulator's answers in tb_data/, and fails if one bit differs.
// With INPUTS OUTPUTS, only runs it. An input line holds an event's codes and thresholds, and an output line its
// outputs and fire bits, all as integers.
#include <cstdio>

#include "firmware/qae_embedded_trigger.h"
#include "firmware/nnet_utils/qtrigger_layers.h"

#ifdef RTL_SIM
#define RESULTS "tb_data/rtl_cosim_results.log"
#else
#define RESULTS "tb_data/csim_results.log"
#endif

template <class value_T> static bool read(std::FILE *file, value_T *values, int count) {
    for (int index = 0; index < count; index++) {
        long long word;
        if (std::fscanf(file, "%lld", &word) != 1) return false;
        qtrigger::set_code(values[index], word);
    }
    return true;
}

int main(int count, char **arguments) {
    const bool checking = count != 3;
    std::FILE *in = std::fopen(checking ? "tb_data/inputs.dat" : arguments[1], "r");
    std::FILE *out = std::fopen(checking ? RESULTS : arguments[2], "w");
    std::FILE *expected = checking ? std::fopen("tb_data/expected.dat", "r") : nullptr;
    if (!in || !out || (checking && !expected)) {
        std::printf("FAILED: cannot open the test vectors\n");
        return 2;
    }
    codes_t codes[57];
    thresholds_t thresholds[4];
    score_t score[1];
    fire_t fire[4];
    long events = 0, wrong = 0;
    for (; read(in, codes, 57) && read(in, thresholds, 4); events++) {
        qae_embedded_trigger(codes, thresholds, score, fire);
        bool differs = false;
        for (int index = 0; index < 5; index++) {
            long long wanted, found = index < 1 ? qtrigger::code(score[index]).to_int64() : qtrigger::code(fire[index - 1]).to_int64();
            std::fprintf(out, index < 4 ? "%lld " : "%lld\n", found);
            differs |= checking && (std::fscanf(expected, "%lld", &wanted) != 1 || wanted != found);
        }
        if (differs && wrong++ < 10) std::printf("event %ld differs\n", events);
    }
    if (std::fclose(out) != 0) return 2;
    if (!checking) return 0;
    const bool passed = events == 10000 && !wrong;
    std::printf("%s: %ld of 10000 events ran, and %ld differ\n", passed ? "PASSED" : "FAILED", events, wrong);
    return !passed;
}
