// Loads emulator libraries into one process and scores events with each: host CODES SCORES LIBRARY... INPUTS OUTPUTS.
// An input line holds an event's CODES codes, and an output line SCORES scores from each library.
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <vector>

#include "interface.h"

using hls4mlEmulator::Model;

int main(int count, char **arguments) {
    std::FILE *in = count > 5 ? std::fopen(arguments[count - 2], "r") : nullptr;
    std::FILE *out = in ? std::fopen(arguments[count - 1], "w") : nullptr;
    if (!out) return 2;
    std::vector<void *> libraries;
    std::vector<Model *> models;
    for (int index = 3; index < count - 2; index++) {
        // Global symbols are the case in which libraries can disturb each other.
        libraries.push_back(dlopen(arguments[index], RTLD_NOW | RTLD_GLOBAL));
        if (!libraries.back()) {
            std::fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
        models.push_back(reinterpret_cast<Model *(*)()>(dlsym(libraries.back(), "create_model"))());
    }
    std::vector<int> codes(std::atoi(arguments[1]));
    std::vector<long long> scores(std::atoi(arguments[2]));
    for (std::size_t filled = 0; std::fscanf(in, "%d", &codes[filled]) == 1; filled %= codes.size()) {
        if (++filled < codes.size()) continue;
        for (Model *model : models) model->prepare_input(codes.data());
        for (Model *model : models) model->predict();
        for (Model *model : models) {
            model->read_result(scores.data());
            for (long long score : scores) std::fprintf(out, "%lld ", score);
        }
        std::fprintf(out, "\n");
    }
    for (std::size_t index = 0; index < models.size(); index++) {
        reinterpret_cast<void (*)(Model *)>(dlsym(libraries[index], "destroy_model"))(models[index]);
    }
    return std::fclose(out) != 0;
}
