#include "pmpi/plugin/arrivals.h"

#include <float.h>
#include <stdlib.h>

/* Batches double, so that a communicator with few calls has most of them compared too. */
enum { FIRST_BATCH = 4, MAX_COMPARING_COMMS = 64 };

static int comparing_comms;

void hr_arrivals_free(struct hr_arrivals *arrivals) {
    if (arrivals)
        __atomic_sub_fetch(&comparing_comms, 1, __ATOMIC_RELAXED);
    free(arrivals);
}

static struct hr_arrivals *create(void) {
    struct hr_arrivals *arrivals =
        HR_LOAD(comparing_comms) < MAX_COMPARING_COMMS ? malloc(sizeof *arrivals) : NULL;
    if (arrivals) {
        __atomic_add_fetch(&comparing_comms, 1, __ATOMIC_RELAXED);
        arrivals->count = 0;
        arrivals->batch = FIRST_BATCH;
    }
    return arrivals;
}

void hr_arrivals_decide(MPI_Comm comm, struct hr_comm *facts) {
    /* These conditions are the same on every rank. Another world may not have the preload. */
    int is_inter = false, size = 0;
    PMPI_Comm_test_inter(comm, &is_inter);
    PMPI_Comm_size(comm, &size);
    if (!hr_ranks_compare_times || is_inter || size == 1 || !hr_is_within_world(comm)) {
        hr_comm_decide(comm, facts, false);
        return;
    }
    struct hr_arrivals *arrivals = facts->size ? create() : NULL;
    int all_can = arrivals != NULL;
    if (PMPI_Allreduce(MPI_IN_PLACE, &all_can, 1, MPI_INT, MPI_MIN, comm) == MPI_SUCCESS && all_can)
        facts->arrivals = arrivals;
    else
        hr_arrivals_free(arrivals);
    hr_comm_decide(comm, facts, facts->arrivals != NULL);
}

/* In seconds, as the ticks of different nodes differ. */
static float seconds_of(const struct hr_arrival *call) {
    return (float)(hr_network.seconds_per_tick * (double)call->duration);
}

static void book(struct hr_mpi_thread *mpi, const struct hr_arrival *call, float shortest_s,
                 float longest_s, double ticks_per_second) {
    int64_t transfer = (int64_t)(ticks_per_second * shortest_s);
    int64_t usual = HR_LOAD(call->site->usual_transfer);
    HR_BUMP(call->site->transfer_correction, transfer - call->booked_transfer);
    /* Quick to fall and slow to rise, since a first call also sets up connections. */
    HR_STORE(call->site->usual_transfer,
             usual && transfer > usual / 4 ? usual + (transfer - usual) / 8 : transfer);
    /* Who comes last is often a matter of chance, on which a branch would be mispredicted. */
    int64_t was_last = seconds_of(call) == shortest_s;
    if (mpi) {
        HR_BUMP(mpi->late_calls, was_last);
        HR_BUMP(mpi->late_ticks, was_last * (int64_t)(ticks_per_second * (longest_s - shortest_s)));
    }
}

void hr_arrivals_compare(struct hr_mpi_thread *mpi, MPI_Comm comm, struct hr_arrivals *arrivals) {
    int count = arrivals->count;
    double ticks_per_second = 1 / hr_network.seconds_per_tick;
    /* The least of the negated times is the longest. */
    float *shortest = arrivals->seconds, *negated_longest = shortest + count;
    for (int i = 0; i < count; i++) {
        const struct hr_arrival *call = &arrivals->calls[i];
        shortest[i] = call->site ? seconds_of(call) : FLT_MAX;
        negated_longest[i] = -seconds_of(call);
    }
    if (PMPI_Allreduce(MPI_IN_PLACE, shortest, 2 * count, MPI_FLOAT, MPI_MIN, comm) == MPI_SUCCESS)
        for (int i = 0; i < count; i++)
            if (arrivals->calls[i].site)
                book(mpi, &arrivals->calls[i], shortest[i], -negated_longest[i], ticks_per_second);
    arrivals->count = 0;
    arrivals->batch = (int)hr_min(2 * (int64_t)arrivals->batch, HR_LARGEST_BATCH);
}

void hr_arrivals_finish(struct hr_mpi_thread *mpi, MPI_Comm private_world) {
    struct hr_arrivals *arrivals = hr_look_up_comm(NULL, MPI_COMM_WORLD)->arrivals;
    if (arrivals && arrivals->count)
        hr_arrivals_compare(mpi, private_world, arrivals);
}
