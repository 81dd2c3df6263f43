#ifndef B9_H_
#define B9_H_

#ifdef __SYNTHESIS__
the_score_7_bias_t b9[1] = {0.0000000000000000};
#else
// g++ takes several milliseconds over each fixed-point constant, so a simulation sets their bits when it starts.
the_score_7_bias_t b9[1];
static const long long b9_codes[] = {0};
static const bool b9_filled = [] {
    for (unsigned index = 0; index < 1; index++) qtrigger::set_code(b9[index], b9_codes[index]);
    return true;
}();
#endif

#endif
