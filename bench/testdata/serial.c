// usage: serial KERNEL...
//
// Prints the seconds that each kernel takes on its second run, and its answer.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"

static uint32_t seed;

static uint32_t draw(void) {
    seed = seed * 1664525 + 1013904223;
    return seed >> 8;
}

static void randomize(double *values, int n) {
    for (int i = 0; i < n; i++) {
        values[i] = draw() / 16777216.0;
    }
}

static double total(const double *values, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
        sum += values[i];
    }
    return sum;
}

static double stencil(void) {
    enum { N = 301 };
    static double grids[2][N * N];
    randomize(grids[0], N * N);
    for (int step = 0; step < 400; step++) {
        const double *u = grids[step % 2];
        double *v = grids[1 - step % 2];
        for (int y = 1; y < N - 1; y++) {
            for (int i = y * N + 1; i < y * N + N - 1; i++) {
                v[i] = 0.2 * (u[i] + u[i - 1] + u[i + 1] + u[i - N] + u[i + N]);
            }
        }
    }
    return total(grids[0], N * N);
}

static double sparse(void) {
    enum { N = 9001, MOST = 27 };
    static int starts[N + 1], columns[N * MOST];
    static double values[N * MOST], vectors[2][N];
    for (int row = 0; row < N; row++) {
        starts[row + 1] = starts[row] + 10 + (int)(draw() % (MOST - 9));
        for (int k = starts[row]; k < starts[row + 1]; k++) {
            columns[k] = (int)(draw() % N);
            values[k] = 1.0 / (starts[row + 1] - starts[row]);
        }
    }
    randomize(vectors[0], N);
    for (int step = 0; step < 150; step++) {
        const double *x = vectors[step % 2];
        for (int row = 0; row < N; row++) {
            double sum = 0;
            for (int k = starts[row]; k < starts[row + 1]; k++) {
                sum += values[k] * x[columns[k]];
            }
            vectors[1 - step % 2][row] = sum;
        }
    }
    return total(vectors[0], N);
}

static double nbody(void) {
    enum { N = 500 };
    static double x[N], y[N], z[N], speed[N][3];
    randomize(x, N);
    randomize(y, N);
    randomize(z, N);
    memset(speed, 0, sizeof speed);
    for (int step = 0; step < 25; step++) {
        for (int i = 0; i < N; i++) {
            for (int j = 0; j < N; j++) {
                double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
                double square = dx * dx + dy * dy + dz * dz + 0.01;
                double pull = 1e-6 / (square * sqrt(square));
                speed[i][0] += dx * pull;
                speed[i][1] += dy * pull;
                speed[i][2] += dz * pull;
            }
        }
        for (int i = 0; i < N; i++) {
            x[i] += speed[i][0];
            y[i] += speed[i][1];
            z[i] += speed[i][2];
        }
    }
    return x[0] + y[1] + z[2];
}

static double matmul(void) {
    enum { N = 450 };
    static double a[N * N], b[N * N], c[N * N];
    randomize(a, N * N);
    randomize(b, N * N);
    memset(c, 0, sizeof c);
    for (int i = 0; i < N; i++) {
        for (int k = 0; k < N; k++) {
            for (int j = 0; j < N; j++) {
                c[i * N + j] += a[i * N + k] * b[k * N + j];
            }
        }
    }
    return total(c, N * N);
}

static void quicksort(uint32_t *keys, int n) {
    while (n > 1) {
        uint32_t pivot = keys[n / 2];
        int low = 0, high = n - 1;
        while (low <= high) {
            while (keys[low] < pivot) {
                low++;
            }
            while (keys[high] > pivot) {
                high--;
            }
            if (low <= high) {
                uint32_t key = keys[low];
                keys[low++] = keys[high];
                keys[high--] = key;
            }
        }
        quicksort(keys, high + 1);
        keys += low;
        n -= low;
    }
}

static double sort(void) {
    enum { N = 350000 };
    static uint32_t keys[N];
    for (int i = 0; i < N; i++) {
        keys[i] = draw();
    }
    quicksort(keys, N);
    uint32_t tercile = keys[N / 3];
    return tercile;
}

// Counts distinct keys in a table with open addressing.
static double hash(void) {
    enum { BITS = 18 };
    static uint32_t table[1 << BITS];
    memset(table, 0, sizeof table);
    int distinct = 0;
    for (int i = 0; i < 4000000; i++) {
        uint32_t key = 1 + draw() % 150000 * 7919;
        uint32_t slot = key * 2654435761U >> (32 - BITS);
        while (table[slot] && table[slot] != key) {
            slot = (slot + 1) % (1 << BITS);
        }
        distinct += !table[slot];
        table[slot] = key;
    }
    return distinct;
}

// The edit distance between two strings.
static double align(void) {
    enum { N = 4000 };
    static char a[N], b[N];
    static int row[N + 1];
    for (int i = 0; i < N; i++) {
        a[i] = "ACGT"[draw() % 4];
        b[i] = "ACGT"[draw() % 4];
        row[i + 1] = i + 1;
    }
    for (int i = 0; i < N; i++) {
        int diagonal = i, left = i + 1;
        for (int j = 0; j < N; j++) {
            int above = row[j + 1];
            int gap = 1 + (above < left ? above : left);
            int swap = diagonal + (a[i] != b[j]);
            row[j + 1] = left = gap < swap ? gap : swap;
            diagonal = above;
        }
    }
    return row[N];
}

static int place(uint32_t free, uint32_t left, uint32_t right) {
    int ways = !free;
    for (uint32_t open = free & ~left & ~right; open; open &= open - 1) {
        uint32_t queen = open & -open;
        ways += place(free ^ queen, (left | queen) << 1, (right | queen) >> 1);
    }
    return ways;
}

static double queens(void) { return place((1 << (12 + seed)) - 1, 0, 0); }

// The volume of a hexahedron at a point, as a finite element code has it: nine sums that share their terms.
__attribute__((noinline)) static double volume(const double *corners, const double *gradients) {
    double j[3][3] = {{0}};
    for (int n = 0; n < 8; n++) {
        for (int a = 0; a < 3; a++) {
            for (int b = 0; b < 3; b++) {
                j[a][b] += gradients[3 * n + a] * corners[3 * n + b];
            }
        }
    }
    return j[0][0] * (j[1][1] * j[2][2] - j[1][2] * j[2][1]) - j[0][1] * (j[1][0] * j[2][2] - j[1][2] * j[2][0]) +
           j[0][2] * (j[1][0] * j[2][1] - j[1][1] * j[2][0]);
}

static double elements(void) {
    static double values[1024];
    for (int i = 0; i < 1024; i++) {
        values[i] = draw() % 1000 / 1e3;
    }
    double sum = 0;
    for (int i = 0; i < 500000; i++) {
        sum += volume(values + i % 1000, values + i % 997);
    }
    return sum;
}

// Replaces small blocks at random.
static double blocks(void) {
    static char *held[4096];
    double sum = 0;
    for (int i = 0; i < 1000000; i++) {
        char **block = &held[draw() % 4096];
        free(*block);
        *block = malloc(8 + draw() % 120);
        sum += **block = (char)(i % 100);
    }
    return sum;
}

static int by_key(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

// Sorts short lists of records with qsort.
static double records(void) {
    static int list[20][14];
    double sum = 0;
    for (int i = 0; i < 20000; i++) {
        for (int changed = 0; changed < 4; changed++) {
            list[draw() % 20][0] = (int)(draw() % 1000) + 1;
        }
        qsort(list, 20, sizeof *list, by_key);
        sum += list[19][0];
    }
    return sum;
}

// Reads numbers as a data file has them: half with 7 digits, and half with 17.
static double numbers(void) {
    static char texts[100][32];
    for (int i = 0; i < 100; i++) {
        snprintf(texts[i], sizeof *texts, "%.*e", i % 2 ? 6 : 16, draw() / 7777.0);
    }
    double sum = 0;
    for (int i = 0; i < 100000; i++) {
        sum += strtod(texts[i % 100], NULL);
    }
    return sum;
}

static double clocks(void) {
    int read = 0;
    for (struct timespec now; read < 200000 && clock_gettime(CLOCK_REALTIME, &now) == 0;) {
        read++;
    }
    return read;
}

static const struct {
    const char *name;
    double (*run)(void);
} kernels[] = {{"stencil", stencil},   {"sparse", sparse}, {"nbody", nbody},     {"matmul", matmul},
               {"sort", sort},         {"hash", hash},     {"align", align},     {"queens", queens},
               {"elements", elements}, {"blocks", blocks}, {"records", records}, {"numbers", numbers},
               {"clocks", clocks}};

int main(int argc, char **argv) {
    for (int arg = 1; arg < argc; arg++) {
        for (size_t k = 0; k < sizeof kernels / sizeof *kernels; k++) {
            if (strcmp(argv[arg], kernels[k].name) == 0) {
                seed = 1;
                kernels[k].run();
                seed = 1;
                double start = seconds();
                double answer = kernels[k].run();
                printf("%g %.17g\n", seconds() - start, answer);
            }
        }
    }
    return 0;
}
