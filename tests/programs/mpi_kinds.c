/* MPI calls of every kind, with known counts and bytes. Each scenario is for three ranks. */
#include "nap.h"

#include <mpi.h>
#include <pthread.h>

#define WORLD MPI_COMM_WORLD

static int rank, next, previous;
static int out[4096], in[4096];
static const int counts[] = {1, 2, 3}, places[] = {0, 8, 16};

static void collectives(void) {
    const int mine[] = {rank + 1, rank + 1, rank + 1}, byte_places[] = {0, 32, 64};
    const MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT};
    MPI_Request requests[3];
    MPI_Barrier(WORLD);
    MPI_Bcast(out, 5, MPI_INT, 1, WORLD);
    MPI_Reduce(out, in, 5, MPI_INT, MPI_SUM, 0, WORLD);
    MPI_Allreduce(out, in, 5, MPI_INT, MPI_SUM, WORLD);
    MPI_Scan(out, in, 5, MPI_INT, MPI_SUM, WORLD);
    MPI_Exscan(out, in, 5, MPI_INT, MPI_SUM, WORLD);
    MPI_Gather(out, 5, MPI_INT, in, 5, MPI_INT, 0, WORLD);
    MPI_Gatherv(out, rank + 1, MPI_INT, in, counts, places, MPI_INT, 0, WORLD);
    MPI_Scatter(out, 5, MPI_INT, in, 5, MPI_INT, 2, WORLD);
    MPI_Scatterv(out, counts, places, MPI_INT, in, rank + 1, MPI_INT, 2, WORLD);
    MPI_Allgather(out, 5, MPI_INT, in, 5, MPI_INT, WORLD);
    MPI_Allgatherv(out, rank + 1, MPI_INT, in, counts, places, MPI_INT, WORLD);
    MPI_Alltoall(out, 5, MPI_INT, in, 5, MPI_INT, WORLD);
    MPI_Alltoallv(out, counts, places, MPI_INT, in, mine, places, MPI_INT, WORLD);
    MPI_Alltoallw(out, counts, byte_places, types, in, mine, byte_places, types, WORLD);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(out, in, 5, MPI_INT, MPI_SUM, WORLD);
    MPI_Ibarrier(WORLD, &requests[0]);
    MPI_Iallreduce(out, in, 7, MPI_INT, MPI_SUM, WORLD, &requests[1]);
    MPI_Ibcast(out + 100, 7, MPI_INT, 0, WORLD, &requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);

    MPI_Comm ring;
    MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){1}, 0, &ring);
    MPI_Neighbor_allgather(out, 5, MPI_INT, in, 5, MPI_INT, ring);
    MPI_Ineighbor_alltoall(out, 5, MPI_INT, in, 5, MPI_INT, ring, &requests[0]);
    MPI_Waitall(1, requests, MPI_STATUSES_IGNORE);
    MPI_Comm_free(&ring);
}

/* Every argument that MPI ignores here would crash or abort whoever read it. */
static void ignored(void) {
    const MPI_Datatype none = MPI_DATATYPE_NULL;
    if (rank == 0) {
        MPI_Gatherv(MPI_IN_PLACE, 9, none, in, counts, places, MPI_INT, 0, WORLD);
        MPI_Scatterv(out, counts, places, MPI_INT, MPI_IN_PLACE, 9, none, 0, WORLD);
    } else {
        MPI_Gatherv(out, rank + 1, MPI_INT, NULL, NULL, NULL, none, 0, WORLD);
        MPI_Scatterv(NULL, NULL, NULL, none, in, rank + 1, MPI_INT, 0, WORLD);
    }
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, none, in, (int[]){2, 2, 2}, places, MPI_INT, WORLD);

    MPI_Comm side, across;
    MPI_Comm_split(WORLD, rank == 2, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank == 2 ? 0 : 2, 7, &across);
    int root = rank == 0 ? MPI_ROOT : rank == 1 ? MPI_PROC_NULL : 0;
    MPI_Bcast(out, 5, MPI_INT, root, across);
    MPI_Gather(out, 5, rank == 2 ? MPI_INT : none, in, 5, rank == 2 ? none : MPI_INT, root, across);
    MPI_Barrier(across);
    if (rank == 2)
        MPI_Send(out, 3, MPI_INT, 1, 0, across);
    else if (rank == 1)
        MPI_Recv(in, 3, MPI_INT, 0, 0, across, MPI_STATUS_IGNORE);

    int class = 0;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Error_class(MPI_Ssend(out, 1, MPI_INT, 99, 0, WORLD), &class);
    expect(class == MPI_ERR_RANK, "the code of a bad rank");
    MPI_Error_class(MPI_Ssend(out, 1, none, next, 0, WORLD), &class);
    expect(class == MPI_ERR_TYPE, "the code of a bad type");
}

static void persistent(void) {
    MPI_Request requests[2];
    for (int ints = 10; ints <= 20; ints += 10) {
        MPI_Recv_init(in, ints, MPI_INT, previous, 0, WORLD, &requests[0]);
        MPI_Send_init(out, ints, MPI_INT, next, 0, WORLD, &requests[1]);
        for (int i = 0; i < 5; i++) {
            MPI_Startall(2, requests);
            MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        }
        MPI_Request_free(&requests[0]);
        MPI_Request_free(&requests[1]);
    }
}

static void one_sided(void) {
    MPI_Win window;
    int *memory;
    MPI_Win_allocate(sizeof in, sizeof *in, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 5, MPI_INT, next, 0, 5, MPI_INT, window);
    MPI_Accumulate(out, 2, MPI_INT, next, 10, 2, MPI_INT, MPI_SUM, window);
    MPI_Get(in, 7, MPI_INT, next, 20, 7, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

static void files(void) {
    MPI_File file;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 400 * (MPI_Offset)rank, out, 100, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read(file, in, 25, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

/* Ranks are reversed in a communicator whose handle is then used again, in the usual order. */
static void sizes_and_peers(void) {
    for (int direction = -1; direction <= 1; direction += 2) {
        MPI_Comm comm;
        int own;
        MPI_Comm_split(WORLD, 0, direction * rank, &comm);
        MPI_Comm_rank(comm, &own);
        for (int ints = 0; ints <= 1024; ints = ints ? 32 * ints : 1) {
            if (own == 0)
                MPI_Send(out, ints, MPI_INT, 2, 0, comm);
            else if (own == 2)
                MPI_Recv(in, 4096, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
        }
        MPI_Comm_free(&comm);
    }
}

static void *send_many(void *barrier) {
    pthread_barrier_wait(barrier);
    for (int i = 0; i < 2000; i++) {
        int value = i;
        if (rank == 0)
            MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD);
        else if (rank == 1)
            MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
    return NULL;
}

static void threads(void) {
    pthread_t senders[4];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 4);
    for (int i = 0; i < 4; i++)
        pthread_create(&senders[i], NULL, send_many, &barrier);
    for (int i = 0; i < 4; i++)
        pthread_join(senders[i], NULL);
}

/* Rank 2 stays paused for longer, which must not upset the ranks' comparison of times. */
static void pauses(void) {
    MPI_Pcontrol(0);
    nap(400);
    for (int i = 0; i < 20; i++) {
        if (i == (rank == 2 ? 15 : 10))
            MPI_Pcontrol(1);
        MPI_Barrier(WORLD);
    }
    nap(200);
}

/* Many quick exchanges while one receive stays open, and then a long wait for that one. */
static void open_receive(void) {
    MPI_Request late, quick[2];
    int token;
    MPI_Irecv(&token, 1, MPI_INT, previous, 1, WORLD, &late);
    for (int i = 0; i < 20000; i++) {
        MPI_Irecv(in, 4096, MPI_INT, 0, 0, MPI_COMM_SELF, &quick[0]);
        MPI_Isend(out, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &quick[1]);
        MPI_Waitall(2, quick, MPI_STATUSES_IGNORE);
    }
    nap(rank == 0 ? 300 : 0);
    MPI_Send(out, 1, MPI_INT, next, 1, WORLD);
    MPI_Wait(&late, MPI_STATUS_IGNORE);
}

#define TWICE(call) ((call), (call))
#define TIMES_8(call) TWICE(TWICE(TWICE(call)))

/* NOLINTBEGIN(misc-redundant-expression) */
static void many_sites(void) {
    TIMES_8(TIMES_8(TIMES_8(TWICE(TWICE(MPI_Bcast(out, 1, MPI_INT, 0, MPI_COMM_SELF))))));
}
/* NOLINTEND(misc-redundant-expression) */

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {
        {"collectives", collectives},   {"ignored", ignored}, {"persistent", persistent},
        {"one-sided", one_sided},       {"files", files},     {"sizes-and-peers", sizes_and_peers},
        {"threads", threads},           {"pauses", pauses},   {"many-sites", many_sites},
        {"open-receive", open_receive}, {NULL, NULL}};
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    next = (rank + 1) % 3;
    previous = (rank + 2) % 3;
    for (int i = 1; i < argc; i++)
        play(scenarios, argv[i]);
    return MPI_Finalize();
}
