#ifndef W9_H_
#define W9_H_

#ifdef __SYNTHESIS__
the_score_7_weight_t w9[2] = {1, 1};
#else
// g++ takes several milliseconds over each fixed-point constant, so a simulation sets their bits when it starts.
the_score_7_weight_t w9[2];
static const long long w9_codes[] = {1, 1};
static const bool w9_filled = [] {
    for (unsigned index = 0; index < 2; index++) qtrigger::set_code(w9[index], w9_codes[index]);
    return true;
}();
#endif

#endif
