/* Ways in which ranks wait for each other. Work is a sleep, so any number of ranks fits a machine.
 *
 *   waits halo|wavefront|workers|split|extra|broadcast|alltoallv|intercomm|crash
 */
#include "burn.h"

#include <mpi.h>
#include <signal.h>
#include <string.h>

enum { STEPS = 12, UNIT_MS = 10, HALO = 256, SLOW_RANK = 2 };
static int rank, ranks;

static void work(int units) {
    nanosleep(&(struct timespec){.tv_nsec = (long)units * UNIT_MS * 1000000}, NULL);
}

/* A ring in which one rank works 6 units for the others' 2. */
static void halo(void) {
    double out[HALO] = {0}, in[2][HALO];
    int neighbours[2] = {(rank + ranks - 1) % ranks, (rank + 1) % ranks};
    for (int step = 0; step < STEPS; step++) {
        MPI_Request requests[4];
        work(rank == SLOW_RANK ? 6 : 2);
        for (int side = 0; side < 2; side++) {
            MPI_Irecv(in[side], HALO, MPI_DOUBLE, neighbours[side], 0, MPI_COMM_WORLD,
                      &requests[side]);
            MPI_Isend(out, HALO, MPI_DOUBLE, neighbours[side], 0, MPI_COMM_WORLD,
                      &requests[2 + side]);
        }
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    }
}

/* Each block needs that of the rank before, so a sweep takes STEPS + ranks - 1 blocks. */
static void wavefront(void) {
    int edge = 0;
    for (int block = 0; block < STEPS; block++) {
        if (rank > 0)
            MPI_Recv(&edge, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        work(4);
        if (rank + 1 < ranks)
            MPI_Send(&edge, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
    }
}

/* Rank 0 only hands out tasks, STEPS for each worker. */
static void workers(void) {
    int more = 1;
    for (int asked = 0; rank == 0 && asked < (STEPS + 1) * (ranks - 1); asked++) {
        MPI_Status status;
        MPI_Recv(&more, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &status);
        more = asked < STEPS * (ranks - 1);
        MPI_Send(&more, 1, MPI_INT, status.MPI_SOURCE, 0, MPI_COMM_WORLD);
    }
    while (rank > 0 && more) {
        MPI_Sendrecv_replace(&more, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        work(more ? 6 : 0);
    }
}

/* Two halves that never meet. In each, one rank works 6 units for the others' 2: always the first
 * among the even ranks, and each in turn among the odd ones. */
static void split(void) {
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    for (int step = 0; step < STEPS; step++) {
        int slow = rank % 2 ? step % (ranks / 2) : 0;
        work(rank / 2 == slow ? 6 : 2);
        MPI_Barrier(half);
    }
    MPI_Comm_free(&half);
}

BURNER(shared_work)
BURNER(extra_work)

/* The last rank computes something that the others do not. */
static void extra(void) {
    for (int step = 0; step < STEPS; step++) {
        shared_work(0.02);
        if (rank == ranks - 1)
            extra_work(0.04);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* Rank 1 works 4 units more than rank 0 before each call. */
static void broadcast(void) {
    for (int step = 0, value = 0; step < STEPS; step++) {
        work(1 + 4 * rank);
        MPI_Bcast(&value, 1, MPI_INT, 1, MPI_COMM_WORLD);
    }
}

static void alltoallv(void) {
    int out[2] = {0}, in[2], counts[2] = {1, 1}, places[2] = {0, 1};
    for (int step = 0; step < STEPS; step++) {
        work(1 + 4 * rank);
        MPI_Alltoallv(out, counts, places, MPI_INT, in, counts, places, MPI_INT, MPI_COMM_WORLD);
    }
}

static void intercomm(void) {
    MPI_Comm between;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 0, &between);
    for (int step = 0, sum; step < STEPS; step++) {
        work(1 + 4 * rank);
        MPI_Allreduce(&step, &sum, 1, MPI_INT, MPI_SUM, between);
    }
}

/* Rank 0 dies, and rank 1 waits for it until the launcher ends the job. */
static void crash(void) {
    for (int step = 0; step < STEPS; step++) {
        work(4 + 4 * rank);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank == 0)
        (void)raise(SIGSEGV);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } patterns[] = {{"halo", halo},           {"wavefront", wavefront}, {"workers", workers},
                    {"split", split},         {"extra", extra},         {"broadcast", broadcast},
                    {"alltoallv", alltoallv}, {"intercomm", intercomm}, {"crash", crash}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    /* Ranks leave MPI_Init at different times when they outnumber the cores. */
    MPI_Pcontrol(0);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pcontrol(1);
    for (size_t i = 0; argc > 1 && i < sizeof patterns / sizeof *patterns; i++)
        if (strcmp(argv[1], patterns[i].name) == 0)
            patterns[i].run();
    return MPI_Finalize();
}
