#ifndef B9_H_
#define B9_H_

#ifdef __SYNTHESIS__
embedding1_7_bias_t b9[4] = {0.0000000, 0.3203125, -0.0078125, -0.2031250};
#else
// g++ takes several milliseconds over each fixed-point constant, so a simulation sets their bits when it starts.
embedding1_7_bias_t b9[4];
static const long long b9_codes[] = {0, 41, -1, -26};
static const bool b9_filled = [] {
    for (unsigned index = 0; index < 4; index++) qtrigger::set_code(b9[index], b9_codes[index]);
    return true;
}();
#endif

#endif
