// Drives qkeras_trigger in Verilator with a new event as often as it takes one, and at times a gap: bench INPUTS OUTPUTS.
// An input line holds an event's codes and thresholds. An output line holds its outputs, its fire bits, and the clocks
// from its entry to its exit.
#include <cstdint>
#include <cstdio>
#include <deque>

#include "Vqkeras_trigger.h"

static bool next(std::FILE *file, long long *words) {
    for (int index = 0; index < 8; index++) {
        if (std::fscanf(file, "%lld", &words[index]) != 1) return false;
    }
    return true;
}

int main(int count, char **arguments) {
    std::FILE *in = count == 3 ? std::fopen(arguments[1], "r") : nullptr;
    std::FILE *out = in ? std::fopen(arguments[2], "w") : nullptr;
    if (!out) return 2;
    Vqkeras_trigger trigger;
    long long words[8] = {}, entered = 0;
    std::deque<long long> inside;
    // An event that enters during reset must not come out.
    for (long long clock = -2, idle = 0; idle < 28; clock++) {
        trigger.reset = clock < 0;
        const bool enters = clock >= 0 && clock % 1 == 0 && clock / 1 % 97 != 96 && next(in, words);
        trigger.in_valid = clock < 0 || enters;
        if (enters) inside.push_back(clock);
        entered += enters;
        idle = enters ? 0 : idle + 1;
        trigger.feature0 = (enters ? words[0] : ~words[0]) & 255ULL;
        trigger.feature1 = (enters ? words[1] : ~words[1]) & 255ULL;
        trigger.feature2 = (enters ? words[2] : ~words[2]) & 255ULL;
        trigger.threshold0 = (enters ? words[3] : ~words[3]) & 16777215ULL;
        trigger.threshold1 = (enters ? words[4] : ~words[4]) & 16777215ULL;
        trigger.threshold2 = (enters ? words[5] : ~words[5]) & 16777215ULL;
        trigger.threshold3 = (enters ? words[6] : ~words[6]) & 16777215ULL;
        trigger.threshold4 = (enters ? words[7] : ~words[7]) & 16777215ULL;
        trigger.clk = 0;
        trigger.eval();
        if (clock >= 0 && trigger.out_valid) {
            if (inside.empty()) {
                std::fprintf(stderr, "more events left than entered\n");
                return 1;
            }
            std::fprintf(out, "%lld ", (long long)(uint64_t(uint64_t(trigger.score) << 41) >> 41));
            for (int bit = 0; bit < 5; bit++) std::fprintf(out, "%d ", int(trigger.fire >> bit & 1));
            std::fprintf(out, "%lld\n", clock - inside.front());
            inside.pop_front();
        } else if (clock >= 0 && trigger.fire) {
            std::fprintf(stderr, "a fire bit is set without out_valid\n");
            return 1;
        }
        trigger.clk = 1;
        trigger.eval();
    }
    if (!inside.empty()) std::fprintf(stderr, "%lld events entered, and %zu never left\n", entered, inside.size());
    return std::fclose(out) != 0 || !inside.empty();
}
