/* Tells waiting from transfer at synchronising collectives. The rank that comes last does not wait,
 * so the shortest time over the ranks is the transfer. Ranks keep their times and compare a batch
 * of them in one reduction, inside a collective that has just brought them together anyway. */
#ifndef HR_PMPI_ARRIVALS_H
#define HR_PMPI_ARRIVALS_H

#include "pmpi/plugin/communicators.h"

enum { HR_LARGEST_BATCH = 1024 };

struct hr_arrivals {
    int count, batch;
    struct hr_arrival {
        struct hr_site *site; /* NULL for a call that was not measured. */
        int64_t duration, booked_transfer;
    } calls[HR_LARGEST_BATCH];
    float seconds[2 * HR_LARGEST_BATCH];
};

/* Both are collective over `comm`. */
void hr_arrivals_decide(MPI_Comm comm, struct hr_comm *facts);
void hr_arrivals_compare(struct hr_mpi_thread *mpi, MPI_Comm comm, struct hr_arrivals *arrivals);

/* Compares the last batch of MPI_COMM_WORLD, on its private twin. Other communicators may have been
 * freed on some ranks only, so their last batch keeps its estimates. */
void hr_arrivals_finish(struct hr_mpi_thread *mpi, MPI_Comm private_world);

void hr_arrivals_free(struct hr_arrivals *arrivals);

/* Our own reduction counts as part of the call, and as waiting. */
HR_INLINE void hr_extend_call(struct hr_call *call) {
    call->bound = hr_min(call->bound, call->duration);
    hr_call_returned(call);
}

HR_INLINE void hr_arrive(struct hr_call *call, MPI_Comm comm, struct hr_comm *facts) {
    if (HR_UNLIKELY(facts->comparing != HR_COMPARES)) {
        if (facts->comparing == HR_DOES_NOT_COMPARE)
            return;
        hr_arrivals_decide(comm, facts);
        if (facts->comparing != HR_COMPARES)
            return;
    }
    /* Until the ranks have compared, what was usual at this site is the best estimate. */
    if (call->site && HR_LOAD(call->site->usual_transfer))
        call->bound = HR_LOAD(call->site->usual_transfer);
    struct hr_arrivals *arrivals = facts->arrivals;
    arrivals->calls[arrivals->count++] =
        (struct hr_arrival){call->site, call->duration, hr_min(call->duration, call->bound)};
    if (HR_UNLIKELY(arrivals->count == arrivals->batch)) {
        hr_arrivals_compare(call->mpi, comm, arrivals);
        hr_extend_call(call);
    }
}

#endif
