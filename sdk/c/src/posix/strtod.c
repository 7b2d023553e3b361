// The C library works a number out in long double, which wasm has only in software. Most numbers in a file have few
// digits and a small exponent, and integers of 128 bits then give the same result. The linker sends calls here.
#include "posix.h"

enum {
    MAX_DIGITS = 19, // that fit in 64 bits
    MAX_POWER = 27,  // of five that does
};

double __real_strtod(const char *text, char **end);

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static double power_of_two(int exponent) {
    enum { BIAS = 1023, FRACTION_BITS = 52 };
    uint64_t bits = (uint64_t)(BIAS + exponent) << FRACTION_BITS;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// Returns the double that is nearest to digits, which are not zero, times a power of ten.
static double nearest(uint64_t digits, int exponent) {
    uint64_t fives = 1;
    for (int i = exponent < 0 ? -exponent : exponent; i > 0; i--) {
        fives *= 5;
    }
    if (exponent >= 0) {
        return (double)((unsigned __int128)digits * fives) * power_of_two(exponent);
    }
    if ((digits | fives) >> 53 == 0) { // both are exact, so only the division rounds
        return (double)digits / (double)fives * power_of_two(exponent);
    }
    // The quotient has 63 or 64 bits. Its last stands for a remainder, which decides a tie.
    int shift = 63 + __builtin_clzll(digits) - __builtin_clzll(fives);
    unsigned __int128 dividend = (unsigned __int128)digits << shift;
    uint64_t quotient = (uint64_t)(dividend / fives);
    return (double)(quotient | (quotient * fives != (uint64_t)dividend)) * power_of_two(exponent - shift);
}

// Adds the exponent with which text may begin, and returns what follows it. One that is too large stays too large.
static const char *add_exponent(const char *text, int *exponent) {
    if (*text != 'e' && *text != 'E') {
        return text;
    }
    const char *at = text + 1 + (text[1] == '-' || text[1] == '+');
    if (!is_digit(*at)) {
        return text;
    }
    int value = 0;
    for (; is_digit(*at); at++) {
        value = value < 1000 ? value * 10 + (*at - '0') : value;
    }
    *exponent += text[1] == '-' ? -value : value;
    return at;
}

WEAK double __wrap_strtod(const char *text, char **end) {
    const char *at = text;
    while (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
        at++;
    }
    bool negative = *at == '-', in_fraction = false, has_digit = false;
    uint64_t digits = 0;
    int count = 0, exponent = 0;
    for (at += negative || *at == '+'; is_digit(*at) || (*at == '.' && !in_fraction); at++) {
        if (*at == '.') {
            in_fraction = true;
            continue;
        }
        count += digits != 0 || *at != '0';
        exponent -= in_fraction;
        if (count > MAX_DIGITS || exponent < -MAX_POWER) {
            return __real_strtod(text, end);
        }
        digits = digits * 10 + (*at - '0');
        has_digit = true;
    }
    bool may_be_hexadecimal = *at == 'x' || *at == 'X';
    at = add_exponent(at, &exponent);
    if (!has_digit || may_be_hexadecimal || exponent < -MAX_POWER || exponent > MAX_POWER) {
        return __real_strtod(text, end);
    }
    if (end) {
        *end = (char *)at;
    }
    double value = digits == 0 ? 0 : nearest(digits, exponent);
    return negative ? -value : value;
}
