/* Requests of every fate, between two ranks. Rank 0 sends and rank 1 receives, always into more
 * room than the message needs. What rank 1 prints must not depend on the profiler. */
#include "nap.h"

#include <mpi.h>
#include <pthread.h>
#if defined OPEN_MPI && OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
#define MPI_Allreduce_init MPIX_Allreduce_init
#define MPI_Bcast_init MPIX_Bcast_init
#endif

#define WORLD MPI_COMM_WORLD

enum { ROOM = 1 << 20, CROWD = 33000 };

static int rank, handled;
static char out[ROOM], in[ROOM];
static MPI_Request requests[CROWD];

static void send(int bytes, int tag) { MPI_Send(out, bytes, MPI_BYTE, 1, tag, WORLD); }

static int class_of(int code) {
    int class = -1;
    MPI_Error_class(code, &class);
    return class;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature. */
static void count_error(MPI_Comm *comm, int *code, ...) {
    (void)comm, (void)code;
    handled++;
}

static int complete(int way, MPI_Status *statuses) {
    int flag, count, positions[2];
    switch (way) {
    case 0:
        return MPI_Wait(requests, statuses);
    case 1:
        return MPI_Waitall(2, requests, statuses);
    case 2:
        return MPI_Waitany(2, requests, positions, statuses);
    case 3:
        return MPI_Waitsome(2, requests, &count, positions, statuses);
    case 4:
        return MPI_Test(requests, &flag, statuses);
    case 5:
        return MPI_Testall(2, requests, &flag, statuses);
    case 6:
        return MPI_Testany(2, requests, positions, &flag, statuses);
    default:
        return MPI_Testsome(2, requests, &count, positions, statuses);
    }
}

/* The first of two messages is too long for its buffer. The second has 1000 bytes. */
static void fail_once(int way, int is_persistent, int ignores) {
    MPI_Status statuses[2] = {{.MPI_TAG = -7, .MPI_ERROR = -7}, {.MPI_TAG = -7, .MPI_ERROR = -7}};
    (is_persistent ? MPI_Recv_init : MPI_Irecv)(in, 1, MPI_BYTE, 0, 0, WORLD, requests);
    if (is_persistent)
        MPI_Start(requests);
    MPI_Irecv(in + 8, 2000, MPI_BYTE, 0, 1, WORLD, requests + 1);
    MPI_Barrier(WORLD);
    MPI_Recv(NULL, 0, MPI_BYTE, 0, 2, WORLD, MPI_STATUS_IGNORE);
    int result = complete(way, ignores ? MPI_STATUSES_IGNORE : statuses);
    printf("way %d%d%d: class %d, handled %d, null %d %d, tags %d %d, second's error %d\n", way,
           is_persistent, ignores, class_of(result), handled, requests[0] == MPI_REQUEST_NULL,
           requests[1] == MPI_REQUEST_NULL, statuses[0].MPI_TAG, statuses[1].MPI_TAG,
           statuses[1].MPI_ERROR);
    MPI_Wait(requests + 1, MPI_STATUS_IGNORE);
}

static void failing(void) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    for (int i = 0; i < 32; i++)
        if (rank == 1) {
            fail_once(i / 4, i / 2 % 2, i % 2);
        } else {
            MPI_Barrier(WORLD);
            send(2, 0);
            send(1000, 1);
            send(0, 2);
        }
    if (rank == 1)
        printf("invalid: %d %d\n", class_of(MPI_Waitall(-1, requests, MPI_STATUSES_IGNORE)),
               class_of(MPI_Waitall(2, NULL, MPI_STATUSES_IGNORE)));
}

/* 100 bytes arrive. Sends and cancelled receives then use the same handle and status. */
static void cancelled(void) {
    MPI_Status status;
    int was_cancelled = 0;
    if (rank == 0) {
        send(100, 0);
        MPI_Recv(in, ROOM, MPI_BYTE, 1, 0, WORLD, &status);
        return;
    }
    MPI_Irecv(in, ROOM, MPI_BYTE, 0, 0, WORLD, requests);
    MPI_Wait(requests, &status);
    MPI_Issend(out, 7, MPI_BYTE, 0, 0, WORLD, requests);
    MPI_Wait(requests, &status);
    MPI_Irecv(in, ROOM, MPI_BYTE, 0, 9, WORLD, requests);
    MPI_Cancel(requests);
    MPI_Wait(requests, &status);
    MPI_Test_cancelled(&status, &was_cancelled);
    expect(was_cancelled, "a cancelled receive");
}

/* Five messages of 256 KiB, each started while the one before is still in the buffer. */
static void restarted(void) {
    static char buffer[2 * ROOM];
    MPI_Buffer_attach(buffer, sizeof buffer);
    if (rank == 0)
        MPI_Bsend_init(out, ROOM / 4, MPI_BYTE, 1, 0, WORLD, requests);
    else
        MPI_Recv_init(in, ROOM, MPI_BYTE, 0, 0, WORLD, requests);
    nap(50L * rank);
    for (int i = 0; i < 5; i++) {
        MPI_Status status;
        MPI_Start(requests);
        MPI_Waitall(1, requests, i % 2 ? &status : MPI_STATUSES_IGNORE);
        MPI_Waitall(1, requests, &status);
    }
    MPI_Request_free(requests);
    MPI_Barrier(WORLD);
}

/* Three starts of 40 bytes from each rank and 100 from the root. */
static void collectives(void) {
    MPI_Allreduce_init(out, in, 10, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, requests);
    MPI_Bcast_init(in + 64, 100, MPI_BYTE, 0, WORLD, MPI_INFO_NULL, requests + 1);
    for (int i = 0; i < 3; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(requests);
    MPI_Request_free(requests + 1);
}

/* The send is still open after calls on null and inactive requests. */
static void nulls(void) {
    if (rank == 1) {
        nap(50);
        MPI_Recv(in, ROOM, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
        return;
    }
    MPI_Request idle[2] = {MPI_REQUEST_NULL};
    MPI_Send_init(out, 1, MPI_BYTE, 1, 1, WORLD, idle + 1);
    MPI_Issend(out, ROOM, MPI_BYTE, 1, 0, WORLD, requests);
    MPI_Waitall(2, idle, MPI_STATUSES_IGNORE);
    MPI_Testall(2, idle, &(int){0}, MPI_STATUSES_IGNORE);
    MPI_Request_free(idle + 1);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void freed(void) {
    if (rank == 0) {
        send(20, 0);
        return;
    }
    MPI_Irecv(in, ROOM, MPI_BYTE, 0, 0, WORLD, requests);
    for (int done = 0; !done;)
        MPI_Request_get_status(requests[0], &done, MPI_STATUS_IGNORE);
    MPI_Request_free(requests);
}

static int claim_bytes(void *unused, MPI_Status *status) {
    (void)unused;
    status->MPI_ERROR = MPI_SUCCESS;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_BYTE, 1000);
}

/* MPI calls this from inside the wait that completes the request. */
static int wait_again(void *request) { return MPI_Waitall(1, request, MPI_STATUSES_IGNORE); }
static int never_cancel(void *unused, int is_complete) { return unused && is_complete; }

/* Twice 30 bytes, each time completed together with a request of the program's own making. */
static void generalized(void) {
    for (int i = 0; i < 2; i++) {
        if (rank == 0) {
            send(30, 0);
            continue;
        }
        requests[2] = MPI_REQUEST_NULL;
        MPI_Grequest_start(claim_bytes, wait_again, never_cancel, requests + 2, requests);
        MPI_Irecv(in, ROOM, MPI_BYTE, 0, 0, WORLD, requests + 1);
        MPI_Grequest_complete(requests[0]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

static void receive_at_once(int count) {
    for (int i = 0; i < count && rank == 1; i++)
        MPI_Irecv(in + 16L * i, 16, MPI_BYTE, 0, 0, WORLD, requests + i);
    MPI_Barrier(WORLD);
    for (int i = 0; i < count && rank == 0; i++)
        send(3, 0);
    MPI_Waitall(rank * count, requests, MPI_STATUSES_IGNORE);
}

static void many(void) { receive_at_once(1000); }
static void too_many(void) { receive_at_once(CROWD); }

/* More bytes than an int counts, all to and from the same megabyte. */
static void huge(void) {
    MPI_Datatype type;
    MPI_Type_vector(2049, ROOM, 0, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    if (rank == 1) {
        MPI_Irecv(in, 1, type, 1, 0, WORLD, requests);
        MPI_Send(out, 1, type, 1, 0, WORLD);
        MPI_Waitany(1, requests, &(int){0}, MPI_STATUS_IGNORE);
    }
}

/* Completes a receive of the main thread's, and then sends itself 500 messages of 10 bytes. */
static void *exchange(void *request) {
    int tag = (int)((MPI_Request *)request - requests);
    char room[64];
    MPI_Wait(request, MPI_STATUS_IGNORE);
    for (int i = 0; i < 500; i++) {
        MPI_Request pair[2];
        MPI_Irecv(room, sizeof room, MPI_BYTE, 1, tag, WORLD, pair);
        MPI_Issend(out, 10, MPI_BYTE, 1, tag, WORLD, pair + 1);
        MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
    }
    return NULL;
}

static void threads(void) {
    pthread_t workers[3] = {0};
    for (int tag = 0; tag < 3; tag++)
        if (rank == 0) {
            send(200, tag);
        } else {
            MPI_Irecv(in + 1000L * tag, 1000, MPI_BYTE, 0, tag, WORLD, requests + tag);
            pthread_create(&workers[tag], NULL, exchange, requests + tag);
        }
    for (int tag = 0; tag < 3 * rank; tag++)
        pthread_join(workers[tag], NULL);
}

#if MPI_VERSION >= 4
static void newer(void) {
    MPI_Isendrecv(out, 5, MPI_BYTE, 1 - rank, 0, in, ROOM, MPI_BYTE, 1 - rank, 0, WORLD, requests);
    MPI_Waitany(1, requests, &(int){0}, MPI_STATUS_IGNORE);
    if (rank == 0) {
        MPI_Send_c(out, 11, MPI_BYTE, 1, 1, WORLD);
        MPI_Psend_init(out, 2, 30, MPI_BYTE, 1, 2, WORLD, MPI_INFO_NULL, requests);
        MPI_Start(requests);
        MPI_Pready_range(0, 1, requests[0]);
    } else {
        MPI_Irecv_c(in, ROOM, MPI_BYTE, 0, 1, WORLD, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
        MPI_Precv_init(in, 2, 30, MPI_BYTE, 0, 2, WORLD, MPI_INFO_NULL, requests);
        MPI_Start(requests);
    }
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Request_free(requests);
}
#else
static void newer(void) {}
#endif

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {{"failing", failing},
                                                {"cancelled", cancelled},
                                                {"restarted", restarted},
                                                {"collectives", collectives},
                                                {"nulls", nulls},
                                                {"freed", freed},
                                                {"generalized", generalized},
                                                {"many", many},
                                                {"too-many", too_many},
                                                {"huge", huge},
                                                {"threads", threads},
                                                {"newer", newer},
                                                {NULL, NULL}};
    int level = strcmp(argv[1], "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(WORLD, &rank);
    for (int i = 1; i < argc; i++)
        play(scenarios, argv[i]);
    return MPI_Finalize();
}
