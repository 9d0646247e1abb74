/* Which requests a wait or a test has completed, and what they received. MPI nulls the handle of a
 * request that completes, so the handles are copied before the call. */
#ifndef HR_PMPI_COMPLETION_H
#define HR_PMPI_COMPLETION_H

#include "pmpi/calls/loose_ends.h"
#include "pmpi/calls/request_table.h"
#include "pmpi/calls/requests.h"
#include "pmpi/calls/statuses.h"

#include <string.h>

/* Enlarges the thread's copies. False without memory. */
bool hr_make_room_to_watch(struct hr_watched *watched, int count);

/* Before a call, whose arguments may be invalid. */
HR_INLINE void hr_watch(struct hr_call *call, int count, const MPI_Request *requests) {
    if (HR_UNLIKELY(!call->mpi || !requests || count <= 0))
        return;
    struct hr_watched *watched = &call->mpi->watched;
    if (HR_UNLIKELY(count > watched->room) && !hr_make_room_to_watch(watched, count))
        return;
    call->watched = count;
    if (count == 1)
        watched->handles[0] = requests[0];
    else
        memcpy(watched->handles, requests, (size_t)count * sizeof(MPI_Request));
    /* Most polls complete nothing, so roles are looked up afterwards where that is safe. */
    call->has_roles = HR_LOAD(hr_request_table.is_shared);
    for (int i = 0; call->has_roles && i < count; i++)
        watched->roles[i] = (uint8_t)hr_role_of_request(requests[i]);
}

/* Ours in place of MPI_STATUSES_IGNORE. Comes after hr_watch. */
HR_INLINE MPI_Status *hr_lend_statuses(const struct hr_call *call, MPI_Status *statuses) {
    return call->watched && statuses == MPI_STATUSES_IGNORE ? call->mpi->watched.statuses
                                                            : statuses;
}

/* Requests other than plain ones and receives. Returns whether it was active. */
bool hr_finish_rare_request(struct hr_call *call, MPI_Request request, enum hr_request_role role);

HR_INLINE enum hr_request_role hr_watched_role(const struct hr_call *call, int position) {
    const struct hr_watched *watched = &call->mpi->watched;
    return call->has_roles ? watched->roles[position]
                           : hr_role_of_request(watched->handles[position]);
}

HR_INLINE bool hr_status_has_size(enum hr_request_role role) {
    return role == HR_RECEIVE || role == HR_STARTED_RECEIVE;
}

/* For the `position`-th watched request, which the call reports as done. `status` is NULL if it
 * failed or was freed. Returns whether it was active. */
HR_INLINE bool hr_finish_request(struct hr_call *call, int position, const MPI_Status *status) {
    MPI_Request request = call->mpi->watched.handles[position];
    enum hr_request_role role = hr_watched_role(call, position);
    if (hr_status_has_size(role) && status && call->site) {
        int64_t bytes = hr_bytes_in_status(status);
        hr_add(&call->site->bytes_received, bytes);
        call->mpi->outstanding.received_bytes += bytes;
    }
    return role <= HR_RECEIVE || hr_finish_rare_request(call, request, role);
}

/* The call reports `count` requests as done: those at `positions`, or with NULL the first. Returns
 * how many of them were active. MPI_UNDEFINED is negative, and so means none. */
HR_INLINE int hr_finish(struct hr_call *call, int count, const int *positions,
                        const MPI_Status *statuses) {
    int active = 0;
    for (int i = 0; call->watched && i < count; i++) {
        int position = positions ? positions[i] : i;
        if (position >= 0 && position < call->watched)
            active += hr_finish_request(call, position, statuses ? &statuses[i] : NULL);
    }
    return active;
}
_Static_assert(MPI_UNDEFINED < 0, "hr_finish takes it for none");

/* After MPI_Request_free. Returns whether the request was active. */
int hr_finish_freed(struct hr_call *call);

int hr_class_of_error(int code);

/* After a call that has failed. One for a single request has completed it if its handle changed. */
void hr_finish_failed_one(struct hr_call *call, const MPI_Request *requests);
/* One for several may say in the statuses how each fared. `count` is NULL if they are of all. */
void hr_finish_failed_some(struct hr_call *call, int result, const int *count, const int *positions,
                           const MPI_Status *statuses);

#endif
