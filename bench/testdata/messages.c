// usage: messages KERNEL SECONDS BYTES...
//
// Prints the seconds that one operation of the kernel takes at each size. As in
// a real program, a message is written before it is sent and read after it
// arrives, and that time counts.
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef uint64_t word;

// A strided message has about this many words, whatever the size of its blocks.
enum { STRIDED_WORDS = 40000 };

static int rank, ranks;
static word *out, *in;
static MPI_Datatype blocks;

static void require(int ok, const char *complaint) {
    if (!ok) {
        fprintf(stderr, "messages: rank %d: %s\n", rank, complaint);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

// stamp is the first word of a message. No two in a row are alike.
static word stamp(int turn, int from, int to) { return ((word)turn << 24) + ((word)from << 12) + (word)to; }

static void fill(word *data, int n, word first) {
    for (int i = 0; i < n; i++) {
        data[i] = first++;
    }
}

// sum reads every word. With one accumulator, the wait for each addition would
// take longer than the message.
static word sum(const word *data, int n) {
    typedef word pair __attribute__((vector_size(16), aligned(8), may_alias));
    pair a = {0}, b = {0}, c = {0}, d = {0};
    const pair *at = (const pair *)data;
    for (int i = 0; i < n / 8; i++, at += 4) {
        a += at[0];
        b += at[1];
        c += at[2];
        d += at[3];
    }
    a += b + c + d;
    word total = a[0] + a[1];
    for (int i = n - n % 8; i < n; i++) {
        total += data[i];
    }
    return total;
}

static void verify(const word *data, int n, word first) {
    require(sum(data, n) == n * first + (word)n * (n - 1) / 2, "a message is wrong");
}

// One operation is one way.
static void pingpong(int n, int turn) {
    if (rank == turn % 2) {
        fill(out, n, stamp(turn, 0, 0));
        MPI_Send(out, n, MPI_UINT64_T, !rank, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(in, n, MPI_UINT64_T, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        verify(in, n, stamp(turn, 0, 0));
    }
}

// untouched is pingpong as the usual latency benchmarks have it: only the first word is new.
static void untouched(int n, int turn) {
    if (rank == turn % 2) {
        out[0] = stamp(turn, 0, 0);
        MPI_Send(out, n, MPI_UINT64_T, !rank, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(in, n, MPI_UINT64_T, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        verify(in, 1, stamp(turn, 0, 0));
    }
}

// strided is pingpong with blocks of n words, and gaps as large, on both sides.
static void strided(int n, int turn) {
    int count = STRIDED_WORDS / n;
    int span = 2 * n * count;
    if (rank == turn % 2) {
        fill(out, span, (word)turn);
        MPI_Send(out, 1, blocks, !rank, 0, MPI_COMM_WORLD);
        return;
    }
    MPI_Recv(in, 1, blocks, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    word last = (word)span - n - 1;
    require(2 * sum(in, span) == (word)n * count * (2 * (word)turn + last), "a strided message is wrong");
}

static void halo(int n, int turn) {
    int neighbour[2] = {(rank + ranks - 1) % ranks, (rank + 1) % ranks};
    MPI_Request requests[4];
    MPI_Status statuses[4];
    for (int side = 0; side < 2; side++) {
        MPI_Irecv(&in[(size_t)side * n], n, MPI_UINT64_T, neighbour[side], !side, MPI_COMM_WORLD, &requests[side]);
    }
    for (int side = 0; side < 2; side++) {
        word *edge = &out[(size_t)side * n];
        fill(edge, n, stamp(turn, rank, side));
        MPI_Isend(edge, n, MPI_UINT64_T, neighbour[side], side, MPI_COMM_WORLD, &requests[2 + side]);
    }
    MPI_Waitall(4, requests, statuses);
    for (int side = 0; side < 2; side++) {
        verify(&in[(size_t)side * n], n, stamp(turn, neighbour[side], !side));
    }
}

static void allreduce(int n, int turn) {
    double *mine = (double *)out;
    for (int i = 0; i < n; i++) {
        mine[i] = turn + rank;
    }
    MPI_Allreduce(out, in, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    union {
        double value;
        word bits;
    } each = {ranks * (turn + (ranks - 1) / 2.0)};
    require(sum(in, n) == n * each.bits, "a sum is wrong");
}

// The root goes round, so that no rank can run ahead.
static void bcast(int n, int turn) {
    int root = turn % ranks;
    if (rank == root) {
        fill(in, n, stamp(turn, root, 0));
    }
    MPI_Bcast(in, n, MPI_UINT64_T, root, MPI_COMM_WORLD);
    if (rank != root) {
        verify(in, n, stamp(turn, root, 0));
    }
}

static void alltoall(int n, int turn) {
    for (int to = 0; to < ranks; to++) {
        fill(&out[(size_t)to * n], n, stamp(turn, rank, to));
    }
    MPI_Alltoall(out, n, MPI_UINT64_T, in, n, MPI_UINT64_T, MPI_COMM_WORLD);
    for (int from = 0; from < ranks; from++) {
        verify(&in[(size_t)from * n], n, stamp(turn, from, rank));
    }
}

static void alltoallv(int n, int turn) {
    int counts[ranks], places[ranks];
    for (int to = 0; to < ranks; to++) {
        counts[to] = n;
        places[to] = to * n;
        fill(&out[places[to]], n, stamp(turn, rank, to));
    }
    MPI_Alltoallv(out, counts, places, MPI_UINT64_T, in, counts, places, MPI_UINT64_T, MPI_COMM_WORLD);
    for (int from = 0; from < ranks; from++) {
        verify(&in[places[from]], n, stamp(turn, from, rank));
    }
}

// In a loop of these two, data goes only one way, so a sender may run ahead.
static void reduce(int n, int turn) {
    fill(out, n, stamp(turn, rank, 0));
    MPI_Reduce(out, in, n, MPI_UINT64_T, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        verify(in, n, stamp(turn, ranks - 1, 0));
    }
}

static void scan(int n, int turn) {
    fill(out, n, stamp(turn, rank, 0));
    MPI_Scan(out, in, n, MPI_UINT64_T, MPI_MIN, MPI_COMM_WORLD);
    verify(in, n, stamp(turn, 0, 0));
}

typedef void kernel(int n, int turn);

static const struct {
    const char *name;
    kernel *run;
} kernels[] = {{"pingpong", pingpong}, {"untouched", untouched}, {"strided", strided},
               {"halo", halo},         {"allreduce", allreduce}, {"bcast", bcast},
               {"alltoall", alltoall}, {"alltoallv", alltoallv}, {"reduce", reduce},
               {"scan", scan}};

static double batch(kernel *run, int n, int turns) {
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int turn = 0; turn < turns; turn++) {
        run(n, turn);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    double took = MPI_Wtime() - start;
    MPI_Bcast(&took, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return took;
}

// measure warms up, then grows the batch until it is long enough to trust.
static double measure(kernel *run, int n, double seconds) {
    int turns = 2;
    double took = batch(run, n, turns);
    do {
        double growth = seconds / took;
        if (growth > 1) {
            turns = 2 * (int)(turns * (growth < 100 ? growth : 100) / 2 + 1);
        }
        took = batch(run, n, turns);
    } while (took < seconds / 2);
    return took / turns;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    kernel *run = NULL;
    for (size_t k = 0; argc > 3 && k < sizeof kernels / sizeof *kernels; k++) {
        if (strcmp(argv[1], kernels[k].name) == 0) {
            run = kernels[k].run;
        }
    }
    require(run != NULL, "usage: messages KERNEL SECONDS BYTES...");

    for (int arg = 3; run && arg < argc; arg++) {
        int n = (int)(strtol(argv[arg], NULL, 10) / (long)sizeof(word));
        size_t words = (size_t)n * (run == alltoall || run == alltoallv ? ranks : 2);
        if (run == strided) {
            words = (size_t)2 * STRIDED_WORDS;
            MPI_Type_vector(STRIDED_WORDS / n, n, 2 * n, MPI_UINT64_T, &blocks);
            MPI_Type_commit(&blocks);
        }
        out = calloc(words, sizeof(word));
        in = calloc(words, sizeof(word));
        require(out && in, "out of memory");
        fill(out, (int)words, 0); // Pages that were never written would all be one page of zeros.
        double each = measure(run, n, strtod(argv[2], NULL));
        if (rank == 0) {
            printf("%g\n", each);
        }
        free(out);
        free(in);
        if (run == strided) {
            MPI_Type_free(&blocks);
        }
    }
    return MPI_Finalize();
}
