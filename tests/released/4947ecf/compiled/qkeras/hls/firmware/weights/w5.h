#ifndef W5_H_
#define W5_H_

#ifdef __SYNTHESIS__
q_dense_3_weight_t w5[12] = {0.9375, -0.3750, 0.3125, 0.4375, 0.1875, -0.2500, 0.4375, -0.5625, -0.3125, 0.5000, -0.7500, -0.5625};
#else
// g++ takes several milliseconds over each fixed-point constant, so a simulation sets their bits when it starts.
q_dense_3_weight_t w5[12];
static const long long w5_codes[] = {15, -6, 5, 7, 3, -4, 7, -9, -5, 8, -12, -9};
static const bool w5_filled = [] {
    for (unsigned index = 0; index < 12; index++) qtrigger::set_code(w5[index], w5_codes[index]);
    return true;
}();
#endif

#endif
