/* What each persistent request does, so that its bytes count when it is started. */
#ifndef HR_PMPI_PERSISTENT_H
#define HR_PMPI_PERSISTENT_H

#include "pmpi/calls/call.h"

struct hr_operation {
    enum { HR_NOTHING, HR_SENDS, HR_RECEIVES, HR_JOINS_COLLECTIVE } kind;
    int peer;            /* World rank, or -1. */
    int64_t bytes;       /* -1 for a collective to which this rank gives nothing. */
    struct hr_work work; /* Of a collective. */
    bool is_on_world;    /* A collective on MPI_COMM_WORLD. */
};

/* MPI reuses the handles of freed requests, so nothing needs forgetting. */
void hr_remember_request(struct hr_call *call, MPI_Request request, struct hr_operation operation);

/* Takes no lock. */
struct hr_operation hr_recall_request(MPI_Request request);

#endif
