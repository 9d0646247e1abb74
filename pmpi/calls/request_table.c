#include "pmpi/calls/request_table.h"

#include <pthread.h>

struct hr_request_table hr_request_table;
static pthread_mutex_t adding_lock = PTHREAD_MUTEX_INITIALIZER;

static struct hr_request_row *append(struct hr_request_table *table, MPI_Request request) {
    size_t at = hr_spread((uintptr_t)request, HR_REQUEST_INDEX_BITS);
    while (table->index[at])
        at = (at + 1) % HR_LENGTH(table->index);
    struct hr_request_row *row = &table->rows[table->count];
    row->request = request;
    HR_PUBLISH(table->index[at], ++table->count);
    return row;
}

struct hr_request_row *hr_add_request_row(MPI_Request request) {
    struct hr_request_table *table = &hr_request_table;
    pthread_mutex_lock(&adding_lock);
    struct hr_request_row *row = hr_request_row(request);
    if (!row && table->count < HR_MOST_REQUESTS)
        row = append(table, request);
    pthread_mutex_unlock(&adding_lock);
    if (!row && !__atomic_exchange_n(&table->misses_receives, true, __ATOMIC_RELAXED))
        hr_note(HR_NOTE_EXPLAINS, "mpi",
                "A rank had more than 32768 receives and persistent requests at once. The bytes of "
                "the rest are missing.");
    return row;
}

void hr_remember_request(struct hr_call *call, MPI_Request request, struct hr_operation operation) {
    hr_manage(call);
    struct hr_request_row *row = hr_request_row(request);
    operation.comm = call->comm->size ? call->comm->handle : MPI_COMM_NULL;
    if (row)
        row->operation = operation;
}
