/* Collectives that ranks must match up afterwards, with no message to help them.
 *
 *   arrivals SCENARIO...
 */
#include "nap.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdbool.h>

#define WORLD MPI_COMM_WORLD

static int rank;

static void meet(MPI_Comm comm, int times) {
    for (int i = 0; i < times; i++)
        MPI_Barrier(comm);
}

static void sum(MPI_Comm comm) {
    int one = 1, all = 0, size;
    MPI_Allreduce(&one, &all, 1, MPI_INT, MPI_SUM, comm);
    MPI_Comm_size(comm, &size);
    expect(all == size, "the sum");
}

/* For four ranks. Each communicator has a number of barriers of its own. */
static void families(void) {
    MPI_Comm twins[2], late, half, pair, inter, merged, ring;
    MPI_Request requests[2];
    MPI_Comm_dup(WORLD, &twins[0]);
    MPI_Comm_dup(WORLD, &twins[1]);
    for (int i = 0; i < 2; i++)
        MPI_Ibarrier(twins[(i + rank) % 2], &requests[i]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    meet(twins[0], 1);
    meet(twins[1], 2);
    MPI_Comm_free(&twins[0]);
    MPI_Comm_dup(WORLD, &twins[0]);
    meet(twins[0], 3);

    MPI_Comm_split(WORLD, rank / 2, -rank, &half);
    meet(half, 4 + rank / 2);
    MPI_Group everyone, ends;
    MPI_Comm_group(WORLD, &everyone);
    MPI_Group_incl(everyone, 2, (int[]){3, 0}, &ends);
    for (int i = 0; rank % 3 == 0 && i < 2; i++) {
        MPI_Comm_create_group(WORLD, ends, 0, &pair);
        meet(pair, 6 + i);
    }
    MPI_Comm_idup(WORLD, &late, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    meet(late, 8);
    MPI_Intercomm_create(half, 0, WORLD, rank < 2 ? 3 : 1, 0, &inter);
    MPI_Barrier(inter);
    MPI_Intercomm_merge(inter, rank / 2, &merged);
    meet(merged, 9);
    MPI_Cart_create(merged, 1, (int[]){3}, (int[]){true}, false, &ring);
    if (ring != MPI_COMM_NULL)
        meet(ring, 10);
}

static void short_lived(void) {
    for (int i = 0; i < 2000; i++) {
        MPI_Comm comm;
        MPI_Comm_dup(WORLD, &comm);
        sum(comm);
        MPI_Comm_free(&comm);
    }
}

static int meet_on_deletion(MPI_Comm comm, int key, void *attribute, void *unused) {
    (void)comm, (void)key, (void)attribute, (void)unused;
    return MPI_Barrier(WORLD);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature */
static void sum_on_error(MPI_Comm *comm, int *code, ...) {
    (void)code;
    sum(*comm);
}

/* Three collectives that one rank makes in an odd way, and then four plain ones. */
static void out_of_step(void) {
    int key, value = 0;
    MPI_Comm own;
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(sum_on_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, meet_on_deletion, &key, NULL);
    if (rank == 0) {
        MPI_Comm_dup(MPI_COMM_SELF, &own);
        MPI_Comm_set_attr(own, key, NULL);
        MPI_Comm_free(&own);
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_OP_NULL, WORLD);
    } else {
        MPI_Barrier(WORLD);
        sum(WORLD);
    }
    MPI_Pcontrol(rank != 1);
    MPI_Barrier(WORLD);
    MPI_Pcontrol(1);
    for (int i = 0; i < 4; i++)
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, (int[64]){0}, 1, MPI_INT, WORLD);
}

/* Far more calls than the sample holds. Rank 1 is once 1 s late for a sum, and 20 ms late for each
 * of the 20 barriers. */
static void long_run(void) {
    for (int i = 0; i < 10000; i++) {
        if (rank == 1 && i == 7700)
            nap(1000);
        sum(WORLD);
        if (i % 500 == 0) {
            nap(20L * rank);
            MPI_Barrier(WORLD);
        }
    }
}

/* Rank 1 is 20 ms late for each of 25 barriers on a communicator of their own, and then hangs. */
static void hang(void) {
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    for (int i = 0; i < 25; i++) {
        nap(20L * rank);
        MPI_Barrier(comm);
    }
    nap(100000);
}

/* Rank 0 waits 0.3 s for a megabyte. */
static void one_message(void) {
    static char data[1000000];
    if (rank == 0) {
        MPI_Recv(data, sizeof data, MPI_CHAR, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    } else {
        nap(300);
        MPI_Send(data, sizeof data, MPI_CHAR, 0, 0, WORLD);
    }
}

static void cross_phase(const char *name, bool begins) {
    void (*cross)(const char *) =
        dlsym(RTLD_DEFAULT, begins ? "headroom_runtime_phase_begin" : "headroom_runtime_phase_end");
    cross(name);
}

/* The same in a phase, by polling, and then once more outside it. */
static void in_a_phase(void) {
    static char data[1000000];
    MPI_Request request;
    cross_phase("exchange", true);
    if (rank == 0) {
        MPI_Irecv(data, sizeof data, MPI_CHAR, 1, 0, WORLD, &request);
        for (int done = false; !done;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    } else {
        one_message();
    }
    cross_phase("exchange", false);
    one_message();
}

/* One call in each of 32,767 combinations of 15 phases, in the order of a Gray code. */
static void varied(void) {
    for (int step = 1; step < 1 << 15; step++) {
        int phase = __builtin_ctz((unsigned)step);
        cross_phase((char[]){(char)('a' + phase), '\0'}, (step ^ step >> 1) >> phase & 1);
        MPI_Bcast(&phase, 1, MPI_INT, 0, MPI_COMM_SELF);
    }
}

/* Prints what a tool has seen so far. */
static void ask_tool(void) {
    const int *calls = dlsym(RTLD_DEFAULT, "calls_seen_by_tool");
    printf("rank %d: %d\n", rank, calls ? *calls : -1);
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {{"families", families},
                                                {"short-lived", short_lived},
                                                {"out-of-step", out_of_step},
                                                {"long-run", long_run},
                                                {"hang", hang},
                                                {"one-message", one_message},
                                                {"in-a-phase", in_a_phase},
                                                {"varied", varied},
                                                {"ask-tool", ask_tool},
                                                {NULL, NULL}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    for (int i = 1; i < argc; i++)
        play(scenarios, argv[i]);
    return MPI_Finalize();
}
