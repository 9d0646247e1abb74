#include "pmpi/calls/completion.h"

#include <errno.h>

/* The old arrays stay, since a call that a fibre has left unfinished may still write there. */
bool hr_make_room_to_watch(struct hr_watched *watched, int count) {
    enum { LEAST_ROOM = 256 };
    size_t room = (size_t)hr_clamp(2 * (int64_t)count, LEAST_ROOM, INT_MAX);
    int saved = errno;
    struct hr_operation *operations =
        hr_allocate(room * (sizeof *operations + sizeof(MPI_Status) + sizeof(MPI_Request) + 1));
    errno = saved;
    if (!operations) {
        HR_STORE(hr_request_table.misses_receives, true);
        return false;
    }
    watched->operations = operations;
    watched->statuses = (MPI_Status *)(operations + room);
    watched->handles = (MPI_Request *)(watched->statuses + room);
    watched->roles = (uint8_t *)(watched->handles + room);
    watched->room = (int)room;
    return true;
}

bool hr_finish_rare_request(struct hr_call *call, MPI_Request request, enum hr_request_role role) {
    if (role == HR_UNSIZED_RECEIVE && call->site)
        HR_STORE(call->site->misses_receives, true);
    struct hr_request_row *row = role > HR_INACTIVE ? hr_request_row(request) : NULL;
    /* If the call has freed it, the row may be another thread's request by now. */
    if (row && HR_LOAD(row->role) == role)
        HR_STORE(row->role, HR_INACTIVE);
    return role != HR_INACTIVE;
}

/* A freed receive still takes its message, and no status tells of it. But programs that cancel
 * free their receives to be rid of them. */
int hr_finish_freed(struct hr_call *call) {
    if (call->watched && call->site && !HR_LOAD(hr_has_cancelled) &&
        hr_status_has_size(hr_watched_role(call, 0)))
        HR_STORE(call->site->misses_receives, true);
    return hr_finish(call, 1, NULL, NULL);
}

void hr_finish_failed_one(struct hr_call *call, const MPI_Request *requests) {
    int active = 0;
    for (int i = 0; i < call->watched; i++)
        if (requests[i] != call->mpi->watched.handles[i])
            active += hr_finish_request(call, i, NULL);
    if (call->site)
        hr_retire(call->mpi, active);
}

int hr_class_of_error(int code) {
    int class = MPI_ERR_UNKNOWN;
    PMPI_Error_class(code, &class);
    return class;
}

void hr_finish_failed_some(struct hr_call *call, int result, const int *count, const int *positions,
                           const MPI_Status *statuses) {
    if (!call->watched || hr_class_of_error(result) != MPI_ERR_IN_STATUS)
        return;
    int active = 0;
    for (int i = 0; i < (count ? *count : call->watched); i++) {
        int code = statuses[i].MPI_ERROR;
        if (code != MPI_ERR_PENDING)
            active += hr_finish(call, 1, positions ? &positions[i] : &i,
                                code == MPI_SUCCESS ? &statuses[i] : NULL);
    }
    if (call->site)
        hr_retire(call->mpi, active);
}
