// Drives qae_embedded_trigger in Verilator with a new event as often as it takes one, and at times a gap: bench INPUTS OUTPUTS.
// An input line holds an event's codes and thresholds. An output line holds its outputs, its fire bits, and the clocks
// from its entry to its exit.
#include <cstdint>
#include <cstdio>
#include <deque>

#include "Vqae_embedded_trigger.h"

static bool next(std::FILE *file, long long *words) {
    for (int index = 0; index < 61; index++) {
        if (std::fscanf(file, "%lld", &words[index]) != 1) return false;
    }
    return true;
}

int main(int count, char **arguments) {
    std::FILE *in = count == 3 ? std::fopen(arguments[1], "r") : nullptr;
    std::FILE *out = in ? std::fopen(arguments[2], "w") : nullptr;
    if (!out) return 2;
    Vqae_embedded_trigger trigger;
    long long words[61] = {}, entered = 0;
    std::deque<long long> inside;
    // An event that enters during reset must not come out.
    for (long long clock = -2, idle = 0; idle < 34; clock++) {
        trigger.reset = clock < 0;
        const bool enters = clock >= 0 && clock % 1 == 0 && clock / 1 % 97 != 96 && next(in, words);
        trigger.in_valid = clock < 0 || enters;
        if (enters) inside.push_back(clock);
        entered += enters;
        idle = enters ? 0 : idle + 1;
        trigger.met_pt = (enters ? words[0] : ~words[0]) & 16383ULL;
        trigger.met_phi = (enters ? words[2] : ~words[2]) & 255ULL;
        trigger.electron1_pt = (enters ? words[3] : ~words[3]) & 16383ULL;
        trigger.electron1_eta = (enters ? words[4] : ~words[4]) & 255ULL;
        trigger.electron1_phi = (enters ? words[5] : ~words[5]) & 255ULL;
        trigger.electron2_pt = (enters ? words[6] : ~words[6]) & 16383ULL;
        trigger.electron2_eta = (enters ? words[7] : ~words[7]) & 255ULL;
        trigger.electron2_phi = (enters ? words[8] : ~words[8]) & 255ULL;
        trigger.electron3_pt = (enters ? words[9] : ~words[9]) & 16383ULL;
        trigger.electron3_eta = (enters ? words[10] : ~words[10]) & 255ULL;
        trigger.electron3_phi = (enters ? words[11] : ~words[11]) & 255ULL;
        trigger.electron4_pt = (enters ? words[12] : ~words[12]) & 16383ULL;
        trigger.electron4_eta = (enters ? words[13] : ~words[13]) & 255ULL;
        trigger.electron4_phi = (enters ? words[14] : ~words[14]) & 255ULL;
        trigger.muon1_pt = (enters ? words[15] : ~words[15]) & 16383ULL;
        trigger.muon1_eta = (enters ? words[16] : ~words[16]) & 255ULL;
        trigger.muon1_phi = (enters ? words[17] : ~words[17]) & 255ULL;
        trigger.muon2_pt = (enters ? words[18] : ~words[18]) & 16383ULL;
        trigger.muon2_eta = (enters ? words[19] : ~words[19]) & 255ULL;
        trigger.muon2_phi = (enters ? words[20] : ~words[20]) & 255ULL;
        trigger.muon3_pt = (enters ? words[21] : ~words[21]) & 16383ULL;
        trigger.muon3_eta = (enters ? words[22] : ~words[22]) & 255ULL;
        trigger.muon3_phi = (enters ? words[23] : ~words[23]) & 255ULL;
        trigger.muon4_pt = (enters ? words[24] : ~words[24]) & 16383ULL;
        trigger.muon4_eta = (enters ? words[25] : ~words[25]) & 255ULL;
        trigger.muon4_phi = (enters ? words[26] : ~words[26]) & 255ULL;
        trigger.jet1_pt = (enters ? words[27] : ~words[27]) & 16383ULL;
        trigger.jet1_eta = (enters ? words[28] : ~words[28]) & 255ULL;
        trigger.jet1_phi = (enters ? words[29] : ~words[29]) & 255ULL;
        trigger.jet2_pt = (enters ? words[30] : ~words[30]) & 16383ULL;
        trigger.jet2_eta = (enters ? words[31] : ~words[31]) & 255ULL;
        trigger.jet2_phi = (enters ? words[32] : ~words[32]) & 255ULL;
        trigger.jet3_pt = (enters ? words[33] : ~words[33]) & 16383ULL;
        trigger.jet3_eta = (enters ? words[34] : ~words[34]) & 255ULL;
        trigger.jet3_phi = (enters ? words[35] : ~words[35]) & 255ULL;
        trigger.jet4_pt = (enters ? words[36] : ~words[36]) & 16383ULL;
        trigger.jet4_eta = (enters ? words[37] : ~words[37]) & 255ULL;
        trigger.jet4_phi = (enters ? words[38] : ~words[38]) & 255ULL;
        trigger.jet5_pt = (enters ? words[39] : ~words[39]) & 16383ULL;
        trigger.jet5_eta = (enters ? words[40] : ~words[40]) & 255ULL;
        trigger.jet5_phi = (enters ? words[41] : ~words[41]) & 255ULL;
        trigger.jet6_pt = (enters ? words[42] : ~words[42]) & 16383ULL;
        trigger.jet6_eta = (enters ? words[43] : ~words[43]) & 255ULL;
        trigger.jet6_phi = (enters ? words[44] : ~words[44]) & 255ULL;
        trigger.jet7_pt = (enters ? words[45] : ~words[45]) & 16383ULL;
        trigger.jet7_eta = (enters ? words[46] : ~words[46]) & 255ULL;
        trigger.jet7_phi = (enters ? words[47] : ~words[47]) & 255ULL;
        trigger.jet8_pt = (enters ? words[48] : ~words[48]) & 16383ULL;
        trigger.jet8_eta = (enters ? words[49] : ~words[49]) & 255ULL;
        trigger.jet8_phi = (enters ? words[50] : ~words[50]) & 255ULL;
        trigger.jet9_pt = (enters ? words[51] : ~words[51]) & 16383ULL;
        trigger.jet9_eta = (enters ? words[52] : ~words[52]) & 255ULL;
        trigger.jet9_phi = (enters ? words[53] : ~words[53]) & 255ULL;
        trigger.jet10_pt = (enters ? words[54] : ~words[54]) & 16383ULL;
        trigger.jet10_eta = (enters ? words[55] : ~words[55]) & 255ULL;
        trigger.jet10_phi = (enters ? words[56] : ~words[56]) & 255ULL;
        trigger.threshold0 = (enters ? words[57] : ~words[57]) & 32767ULL;
        trigger.threshold1 = (enters ? words[58] : ~words[58]) & 32767ULL;
        trigger.threshold2 = (enters ? words[59] : ~words[59]) & 32767ULL;
        trigger.threshold3 = (enters ? words[60] : ~words[60]) & 32767ULL;
        trigger.clk = 0;
        trigger.eval();
        if (clock >= 0 && trigger.out_valid) {
            if (inside.empty()) {
                std::fprintf(stderr, "more events left than entered\n");
                return 1;
            }
            std::fprintf(out, "%lld ", (long long)(uint64_t(uint64_t(trigger.score) << 50) >> 50));
            for (int bit = 0; bit < 4; bit++) std::fprintf(out, "%d ", int(trigger.fire >> bit & 1));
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
