/* What a request is for, by its handle: the call that completes a request is not told. One table
 * serves all threads, since any of them may complete another's request.
 *
 * MPI reuses the handles of freed requests, and each call that makes one overwrites its row. So
 * nothing needs forgetting, and only a handle's first use takes a lock. */
#ifndef HR_PMPI_REQUEST_TABLE_H
#define HR_PMPI_REQUEST_TABLE_H

#include "pmpi/calls/call.h"

enum hr_request_role {
    HR_PLAIN_REQUEST,   /* Its status says nothing. Such a one needs no row. */
    HR_RECEIVE,         /* Its status gives the size of the message. */
    HR_UNSIZED_RECEIVE, /* Of MPI_Isendrecv, to which MPICH gives another request's status. */
    /* The rest are persistent. */
    HR_INACTIVE,
    HR_STARTED,
    HR_STARTED_RECEIVE,
};

/* What a persistent request does each time that it is started. */
struct hr_operation {
    enum { HR_NOTHING, HR_SENDS, HR_RECEIVES, HR_RECEIVES_PARTITIONS, HR_JOINS_COLLECTIVE } kind;
    int peer;            /* World rank, or -1. */
    int64_t sent;        /* Bytes; -1 for a collective to which this rank gives nothing. */
    int64_t received;    /* Those that are known beforehand. */
    struct hr_work work; /* Of a collective. */
    MPI_Comm comm;       /* Unless it does nothing. */
};

enum { HR_REQUEST_INDEX_BITS = 16, HR_MOST_REQUESTS = 1 << (HR_REQUEST_INDEX_BITS - 1) };

struct hr_request_row {
    MPI_Request request;
    enum hr_request_role role;
    struct hr_operation operation;
};

struct hr_request_table {
    /* Threads may be in MPI at once, so one may get a handle that another's call has just freed. */
    bool is_shared;
    bool misses_receives; /* The size of some received message could not be read. */
    uint16_t count;
    uint16_t index[1 << HR_REQUEST_INDEX_BITS]; /* Row number plus one. */
    struct hr_request_row rows[HR_MOST_REQUESTS];
};
extern __attribute__((visibility("hidden"))) struct hr_request_table hr_request_table;

/* NULL if it has none. */
HR_INLINE struct hr_request_row *hr_request_row(MPI_Request request) {
    struct hr_request_table *table = &hr_request_table;
    for (size_t at = hr_spread((uintptr_t)request, HR_REQUEST_INDEX_BITS);;
         at = (at + 1) % HR_LENGTH(table->index)) {
        uint16_t number = HR_ACQUIRE(table->index[at]);
        if (!number)
            return NULL;
        if (table->rows[number - 1].request == request)
            return &table->rows[number - 1];
    }
}

/* A null request is like an inactive one: no call completes it. */
HR_INLINE enum hr_request_role hr_role_of_request(MPI_Request request) {
    if (request == MPI_REQUEST_NULL)
        return HR_INACTIVE;
    const struct hr_request_row *row = hr_request_row(request);
    return row ? HR_LOAD(row->role) : HR_PLAIN_REQUEST;
}

/* NULL if the table is full. */
struct hr_request_row *hr_add_request_row(MPI_Request request);

/* After any call that has made a request. Returns its row, or NULL. */
HR_INLINE struct hr_request_row *hr_note_request(MPI_Request request, enum hr_request_role role) {
    struct hr_request_row *row = hr_request_row(request);
    if (HR_UNLIKELY(!row && role != HR_PLAIN_REQUEST))
        row = hr_add_request_row(request);
    /* Most uses of a handle are like the last, and then threads only read the row. */
    if (row && HR_LOAD(row->role) != role)
        HR_STORE(row->role, role);
    if (row && role == HR_INACTIVE)
        row->operation = (struct hr_operation){.kind = HR_NOTHING};
    return row;
}

/* After a measured call that has made a persistent request. */
void hr_remember_request(struct hr_call *call, MPI_Request request, struct hr_operation operation);

#endif
