#ifndef B11_H_
#define B11_H_

#ifdef __SYNTHESIS__
embedding2_9_bias_t b11[4] = {0.175781250, -0.105468750, 0.078125000, -0.048828125};
#else
// g++ takes several milliseconds over each fixed-point constant, so a simulation sets their bits when it starts.
embedding2_9_bias_t b11[4];
static const long long b11_codes[] = {90, -54, 40, -25};
static const bool b11_filled = [] {
    for (unsigned index = 0; index < 4; index++) qtrigger::set_code(b11[index], b11_codes[index]);
    return true;
}();
#endif

#endif
