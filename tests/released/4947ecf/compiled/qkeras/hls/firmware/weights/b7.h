#ifndef B7_H_
#define B7_H_

#ifdef __SYNTHESIS__
q_dense_1_5_bias_t b7[2] = {0.00000000, 0.00000000};
#else
// g++ takes several milliseconds over each fixed-point constant, so a simulation sets their bits when it starts.
q_dense_1_5_bias_t b7[2];
static const long long b7_codes[] = {0, 0};
static const bool b7_filled = [] {
    for (unsigned index = 0; index < 2; index++) qtrigger::set_code(b7[index], b7_codes[index]);
    return true;
}();
#endif

#endif
