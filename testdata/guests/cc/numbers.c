/* strtod against sscanf, which has its own way to the same bits. */
#include "check.h"

#include <stdint.h>
#include <string.h>

static uint64_t seed = 1;

static uint64_t draw(void) {
    seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return seed ^ seed >> 32;
}

static void check(const char *text, size_t length, double expected) {
    char *end;
    double value = strtod(text, &end);
    if (memcmp(&value, &expected, sizeof value) != 0 || end != text + length) {
        printf("%s gives %a after %d bytes\n", text, value, (int)(end - text));
        exit(1);
    }
}

static void check_whole(const char *text) {
    double expected;
    CHECK(sscanf(text, "%lf", &expected) == 1);
    check(text, strlen(text), expected);
}

int main(void) {
    check("", 0, 0);
    check(" -.e1", 0, 0);
    check("\t\n-0.0,", 6, -0.0);
    check("+.5.5", 3, 0.5);
    check("5.e+", 2, 5);
    check("1e-x", 1, 1);
    check("0x10", 4, 16);
    check("0e99999999999", 13, 0);
    check("1e4294967297", 12, __builtin_inf());
    check("-inf", 4, -__builtin_inf());
    check("18446744073709551617", 20, 0x1p64);

    char text[64];
    for (int i = 0; i < 20000; i++) {
        unsigned long long digits = draw() >> draw() % 64;
        int length = sprintf(text, "%0*llu", (int)(draw() % 24), digits), point = (int)(draw() % (length + 1));
        memmove(text + point + 1, text + point, length - point);
        text[point] = '.';
        sprintf(text + length + 1, "e%d", (int)(draw() % 70) - 35);
        check_whole(text);

        /* Half way between two doubles, and just beside that. */
        int places = (int)(draw() % 4);
        digits = draw() >> 10 | 1ULL << 53 | 1;
        for (int place = 0; place < places; place++) {
            digits *= 5;
        }
        sprintf(text, "-%llue-%d", digits + draw() % 3 - 1, places);
        check_whole(text);
    }
    puts("ok");
}
