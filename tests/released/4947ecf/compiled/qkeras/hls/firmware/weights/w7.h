#ifndef W7_H_
#define W7_H_

#ifdef __SYNTHESIS__
q_dense_1_5_weight_t w7[8] = {0.9375, 0.3750, -1.0000, -0.5000, 0.3125, 0.6875, -0.2500, 0.7500};
#else
// g++ takes several milliseconds over each fixed-point constant, so a simulation sets their bits when it starts.
q_dense_1_5_weight_t w7[8];
static const long long w7_codes[] = {15, 6, -16, -8, 5, 11, -4, 12};
static const bool w7_filled = [] {
    for (unsigned index = 0; index < 8; index++) qtrigger::set_code(w7[index], w7_codes[index]);
    return true;
}();
#endif

#endif
