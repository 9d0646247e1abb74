/* Waits whose place and length are known, on two ranks unless said otherwise. */
#include "nap.h"

#include <mpi.h>
#include <pthread.h>

#define WORLD MPI_COMM_WORLD

static int rank;

/* The ranks take turns to be 30 ms late with 8 bytes, for which there is 256 MiB of room. */
static void large_buffer(void) {
    enum { ROOM = 1 << 28 };
    char *room = malloc(ROOM), message[8] = {0};
    for (int i = 0; i < 10; i++) {
        MPI_Request request;
        MPI_Irecv(room, ROOM, MPI_BYTE, 1 - rank, 0, WORLD, &request);
        nap(i % 2 == rank ? 40 : 10);
        MPI_Send(message, sizeof message, MPI_BYTE, 1 - rank, 0, WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    free(room);
}

/* Rank 1 waits 20 ms, 100 ms and 20 ms in barriers, and then 300 ms for rank 0 to end. */
static void early_end(void) {
    for (int i = 0; i < 3; i++) {
        nap(rank ? 0 : i == 1 ? 100 : 20);
        MPI_Barrier(WORLD);
    }
    nap(rank ? 0 : 300);
}

/* Rank 0 is paused for the 200 ms in which rank 1 waits for it. Both end together. */
static void one_paused(void) {
    MPI_Pcontrol(rank);
    nap(rank ? 0 : 200);
    MPI_Pcontrol(1);
    MPI_Barrier(WORLD);
}

static void *receive(void *unused) {
    MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    return unused;
}

static void *receive_in_thread(void *unused) {
    pthread_t receiver;
    pthread_create(&receiver, NULL, receive, NULL);
    pthread_join(receiver, NULL);
    return unused;
}

/* Three threads of the last rank wait for 300 ms at once, and then all ranks work for 100 ms. It
 * may be the only one. */
static void threads(void) {
    pthread_t receivers[3];
    int ranks;
    MPI_Comm_size(WORLD, &ranks);
    int started = rank == ranks - 1 ? 3 : 0;
    for (int i = 0; i < started; i++)
        pthread_create(&receivers[i], NULL, receive, NULL);
    nap(rank ? 0 : 300);
    for (int i = 0; i < 3 && rank == 0; i++)
        MPI_Send(NULL, 0, MPI_INT, ranks - 1, 0, WORLD);
    for (int i = 0; i < started; i++)
        pthread_join(receivers[i], NULL);
    nap(100);
}

/* Rank 1 is in MPI for half of its time, each time with another of three threads. */
static void turns(void) {
    for (int i = 0; i < 3; i++) {
        pthread_t receiver;
        nap(rank ? 50 : 100);
        if (rank == 0)
            MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
        else if (i == 0)
            receive(NULL);
        else if (pthread_create(&receiver, NULL, i == 1 ? receive : receive_in_thread, NULL) == 0)
            pthread_join(receiver, NULL);
    }
}

/* One rank looks for messages that never come, and sends some to itself. */
static void alone(void) {
    int value = 0, found;
    for (double end = MPI_Wtime() + 0.1; MPI_Wtime() < end;) {
        MPI_Iprobe(0, 0, WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Sendrecv_replace(&value, 1, MPI_INT, 0, 1, 0, 1, WORLD, MPI_STATUS_IGNORE);
    }
}

static void poll_with(int steps) {
    int done = 0;
    MPI_Request request;
    if (rank == 0) {
        nap(300);
        MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
        return;
    }
    nap(60);
    MPI_Irecv(NULL, 0, MPI_INT, 0, 0, WORLD, &request);
    while (MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done)
        for (volatile int step = 0; step < steps; step++) {
        }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Rank 1 has a fifth of the work and then spins: a load balance of 0.6. */
static void spinning(void) { poll_with(0); }
/* The same with some microseconds of work between its polls. */
static void overlapping(void) { poll_with(20000); }

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {{"large-buffer", large_buffer},
                                                {"early-end", early_end},
                                                {"one-paused", one_paused},
                                                {"threads", threads},
                                                {"turns", turns},
                                                {"alone", alone},
                                                {"spinning", spinning},
                                                {"overlapping", overlapping},
                                                {NULL, NULL}};
    int level = strstr("threads turns", argv[1]) ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(WORLD, &rank);
    play(scenarios, argv[1]);
    MPI_Finalize();
    return 0;
}
