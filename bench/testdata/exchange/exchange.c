// Two ranks swap some numbers and then sum them, again and again. The same is here in each language.
#include <mpi.h>
#include <stdlib.h>
#include <wrun.h>

WRUN_COMPONENT("exchange", "1.0.0");
WRUN_PARAM_I32(words, 1, "how many numbers");
WRUN_PARAM_I32(rounds, 1, "how often");

WRUN_ON_STEP {
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int *out = calloc(words, sizeof(int));
    int *in = calloc(words, sizeof(int));
    for (int round = 0; round < rounds; round++) {
        out[0] = round;
        MPI_Sendrecv(out, words, MPI_INT, !rank, 0, in, words, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(in, out, words, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    return out[0] == 2 * (rounds - 1) ? WRUN_DONE : wrun_fail("the sum is wrong");
}
