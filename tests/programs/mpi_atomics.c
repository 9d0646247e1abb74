/* One-sided atomics of two ranks on rank 0's window, each with a result that is checked. */
#include "nap.h"

#include <mpi.h>

#define WORLD MPI_COMM_WORLD

enum { RANKS = 2, ROUNDS = 10, LENGTH = 4 };
/* Where things are in the window. */
enum { SUMS = 0, TICKET = LENGTH, OWNER, CELLS };

static const long ones[LENGTH] = {1, 1, 1, 1};
static MPI_Win window;
static int rank;

static void flush(void) { MPI_Win_flush(0, window); }

static long sum_over_ranks(long own) {
    long sum;
    MPI_Allreduce(&own, &sum, 1, MPI_LONG, MPI_SUM, WORLD);
    return sum;
}

/* Each round adds 1 to the sums in four ways. */
static void accumulate(void) {
    long before[LENGTH], later[LENGTH];
    MPI_Request request;
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Accumulate(ones, LENGTH, MPI_LONG, 0, SUMS, LENGTH, MPI_LONG, MPI_SUM, window);
        MPI_Raccumulate(ones, LENGTH, MPI_LONG, 0, SUMS, LENGTH, MPI_LONG, MPI_SUM, window,
                        &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Get_accumulate(ones, LENGTH, MPI_LONG, before, LENGTH, MPI_LONG, 0, SUMS, LENGTH,
                           MPI_LONG, MPI_SUM, window);
        flush();
        MPI_Rget_accumulate(ones, LENGTH, MPI_LONG, later, LENGTH, MPI_LONG, 0, SUMS, LENGTH,
                            MPI_LONG, MPI_SUM, window, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        flush();
        expect(before[0] >= 4 * i + 2 && later[0] > before[0], "sums that grow");
    }
    MPI_Barrier(WORLD);
    /* With MPI_NO_OP the origin's three arguments are ignored. */
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, later, LENGTH, MPI_LONG, 0, SUMS, LENGTH,
                       MPI_LONG, MPI_NO_OP, window);
    flush();
    for (int i = 0; i < LENGTH; i++)
        expect(later[i] == 4L * ROUNDS * RANKS, "the final sums");
}

static void put_and_get(void) {
    long own[3] = {rank, 7, 8}, read[2];
    MPI_Request request;
    MPI_Barrier(WORLD);
    MPI_Rput(own, 3, MPI_LONG, 1 - rank, 0, 3, MPI_LONG, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_flush(1 - rank, window);
    MPI_Rget(read, 2, MPI_LONG, 1 - rank, 0, 2, MPI_LONG, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect(read[0] == rank && read[1] == 7, "what was put");
}

static void draw_tickets(void) {
    long drawn = 0, ticket;
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Fetch_and_op(ones, &ticket, MPI_LONG, 0, TICKET, MPI_SUM, window);
        flush();
        drawn += 1L << ticket;
    }
    expect(sum_over_ranks(drawn) == (1L << RANKS * ROUNDS) - 1, "each ticket drawn once");
    MPI_Fetch_and_op(NULL, &ticket, MPI_LONG, 0, TICKET, MPI_NO_OP, window);
    flush();
    expect(ticket == (long)RANKS * ROUNDS, "the next ticket");
}

static void claim(void) {
    long nobody = 0, self = rank + 1, owner;
    MPI_Compare_and_swap(&self, &nobody, &owner, MPI_LONG, 0, OWNER, window);
    flush();
    expect(owner != self && sum_over_ranks(owner == nobody) == 1, "one winner");
}

int main(int argc, char **argv) {
    long *cells;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Win_allocate(CELLS * sizeof *cells, sizeof *cells, MPI_INFO_NULL, WORLD, &cells, &window);
    memset(cells, 0, CELLS * sizeof *cells);
    MPI_Win_lock_all(0, window);
    MPI_Win_sync(window);
    MPI_Barrier(WORLD);
    accumulate();
    draw_tickets();
    claim();
    put_and_get();
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
