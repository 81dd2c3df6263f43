#ifndef B5_H_
#define B5_H_

#ifdef __SYNTHESIS__
q_dense_3_bias_t b5[4] = {0.00000000, 0.00000000, 0.00000000, 0.00000000};
#else
// g++ takes several milliseconds over each fixed-point constant, so a simulation sets their bits when it starts.
q_dense_3_bias_t b5[4];
static const long long b5_codes[] = {0, 0, 0, 0};
static const bool b5_filled = [] {
    for (unsigned index = 0; index < 4; index++) qtrigger::set_code(b5[index], b5_codes[index]);
    return true;
}();
#endif

#endif
