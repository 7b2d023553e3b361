// A program that takes more and more of what its argument names, until it is refused.

#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int communicator(void) {
    MPI_Comm comm;
    return MPI_Comm_dup(MPI_COMM_WORLD, &comm);
}

static int depth(void) {
    static MPI_Datatype type = MPI_INT;
    return MPI_Type_contiguous(1, type, &type);
}

static int extent(void) {
    static MPI_Datatype type = MPI_CHAR;
    return MPI_Type_contiguous(2, type, &type);
}

// fresh returns a name that it has not returned before.
static const char *fresh(void) {
    static char text[16];
    static int count;
    snprintf(text, sizeof text, "n%d", count++);
    return text;
}

static int name(void) { return MPI_Publish_name(fresh(), MPI_INFO_NULL, "port"); }

static int key(void) {
    static MPI_Info info = MPI_INFO_NULL;
    if (info == MPI_INFO_NULL) {
        MPI_Info_create(&info);
    }
    return MPI_Info_set(info, fresh(), "value");
}

static int port(void) {
    char text[MPI_MAX_PORT_NAME];
    return MPI_Open_port(MPI_INFO_NULL, text);
}

static int message(void) {
    static char block[8 << 10];
    return MPI_Send(block, sizeof block, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
}

// send leaves sends that are too large to be copied, and gives up with them open.
static int send(void) {
    static char block[16 << 10];
    static MPI_Request requests[100000];
    for (size_t i = 0; i < sizeof requests / sizeof(MPI_Request); i++) {
        MPI_Isend(block, sizeof block, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &requests[i]);
    }
    return MPI_Abort(MPI_COMM_WORLD, 3);
}

static int descriptor(void) { return open("/granted", O_RDONLY) < 0; }

static int memory(void) {
    static void *volatile block;
    block = malloc(1 << 20);
    return block == NULL;
}

static const struct {
    const char *name;
    int (*take)(void);
} things[] = {
    {"communicator", communicator}, {"depth", depth},   {"port", port},     {"message", message}, {"send", send},
    {"descriptor", descriptor},     {"memory", memory}, {"extent", extent}, {"name", name},       {"key", key},
};

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    for (size_t i = 0; i < sizeof things / sizeof things[0]; i++) {
        if (strcmp(argv[1], things[i].name) == 0) {
            int taken = 0;
            while (things[i].take() == 0) {
                taken++;
            }
            printf("refused after %d\n", taken);
        }
    }
    return MPI_Finalize();
}
