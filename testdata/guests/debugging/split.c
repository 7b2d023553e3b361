// Spends 60, 30 and 10 percent of its time in three functions, and prints the seconds that this took.
// The argument is the work of all ranks together, in units of about a millisecond.
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static volatile uint64_t state = 1;

#define CHURN(rounds)                                                                                                  \
    uint64_t x = state;                                                                                                \
    for (int i = 0; i < (rounds); i++) {                                                                               \
        x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9U;                                                                       \
    }                                                                                                                  \
    state = x

__attribute__((noinline)) static void sixty(int share) { CHURN(6 * share); }
__attribute__((noinline)) static void thirty(int share) { CHURN(3 * share); }
static void ten(int share) { CHURN(share); } // It is inlined.

int main(int argc, char **argv) {
    enum { STEPS = 8 };
    int rank = 0, ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int mean = atoi(argv[1]) * (80000 / STEPS) / ranks;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int step = 0; step < STEPS; step++) {
        int share = mean / 16 * (9 + 2 * step); // Equal steps could keep time with the kernel's tick.
        sixty(share);
        thirty(share);
        ten(share);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank == 0) {
        printf("%g\n", MPI_Wtime() - start);
    }
    return MPI_Finalize();
}
