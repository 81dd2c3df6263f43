#ifndef W11_H_
#define W11_H_

#ifdef __SYNTHESIS__
embedding2_9_weight_t w11[16] = {-0.875, 0.000, 0.000, -0.625, -0.875, -0.750, 0.000, 0.500, 0.625, 0.500, -0.250, -0.375, -0.250, 1.250, 0.000, 0.250};
#else
// g++ takes several milliseconds over each fixed-point constant, so a simulation sets their bits when it starts.
embedding2_9_weight_t w11[16];
static const long long w11_codes[] = {-7, 0, 0, -5, -7, -6, 0, 4, 5, 4, -2, -3, -2, 10, 0, 2};
static const bool w11_filled = [] {
    for (unsigned index = 0; index < 16; index++) qtrigger::set_code(w11[index], w11_codes[index]);
    return true;
}();
#endif

#endif
