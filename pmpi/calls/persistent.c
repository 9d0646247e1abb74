#include "pmpi/calls/persistent.h"

#include <pthread.h>

enum { INDEX_BITS = 16, MAX_REQUESTS = 1 << (INDEX_BITS - 1) };

static uint16_t positions[1 << INDEX_BITS]; /* Row number plus one. */
static struct row {
    MPI_Request request;
    struct hr_operation operation;
} rows[MAX_REQUESTS];
static uint16_t row_count;
static pthread_mutex_t adding_lock = PTHREAD_MUTEX_INITIALIZER;

static uint16_t *position_of(MPI_Request request) {
    size_t at = hr_spread((uintptr_t)request, INDEX_BITS);
    for (uint16_t row; (row = HR_ACQUIRE(positions[at])) && rows[row - 1].request != request;)
        at = (at + 1) % HR_LENGTH(positions);
    return &positions[at];
}

void hr_remember_request(struct hr_call *call, MPI_Request request, struct hr_operation operation) {
    hr_manage(call);
    pthread_mutex_lock(&adding_lock);
    uint16_t *position = position_of(request);
    if (*position) {
        rows[*position - 1].operation = operation;
    } else if (row_count < MAX_REQUESTS) {
        rows[row_count++] = (struct row){request, operation};
        HR_PUBLISH(*position, row_count);
    } else {
        hr_note(HR_NOTE_EXPLAINS, "mpi",
                "The bytes of persistent requests beyond a rank's first 32768 are missing.");
    }
    pthread_mutex_unlock(&adding_lock);
}

struct hr_operation hr_recall_request(MPI_Request request) {
    uint16_t row = HR_ACQUIRE(*position_of(request));
    bool found = row && rows[row - 1].request == request;
    return found ? rows[row - 1].operation : (struct hr_operation){.kind = HR_NOTHING};
}
