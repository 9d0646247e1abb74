#include "pmpi/calls/wait_all.h"

#include <dlfcn.h>

#ifdef OPEN_MPI
/* Without statuses, later releases of Open MPI 5 drop the error of a request, such as a truncated
 * receive. With them they call the error handler, which cannot be undone. But they export the
 * function behind MPI_Waitall, which calls none. This mirrors their ompi_request_fns_t. */
struct request_functions {
    void *tests[4], *wait, *wait_any;
    int (*wait_all)(size_t count, MPI_Request *requests, MPI_Status *statuses);
};
enum { LAST_VERSION_WITH_THAT_FUNCTION = 6 };

static bool may_drop_errors;
static const struct request_functions *inner; /* NULL if we cannot use them. */
static const void *usual_wait_all;

static bool is_in_one_library(const void *one, const void *other) {
    Dl_info first, second;
    return dladdr(one, &first) && dladdr(other, &second) && first.dli_fbase == second.dli_fbase;
}

void hr_prepare_wait_all(void *library) {
    /* Sessions came with version 5. */
    may_drop_errors = dlsym(library, "ompi_mpi_instance_null");
    const struct request_functions *found = dlsym(library, "ompi_request_functions");
    /* Another tool that stands before MPI must get its call. */
    if (OMPI_MAJOR_VERSION <= LAST_VERSION_WITH_THAT_FUNCTION &&
        is_in_one_library(found, (void *)HR_REAL(MPI, Waitall)) &&
        is_in_one_library(found, (void *)HR_REAL(PMPI, Waitall)))
        inner = found;
    usual_wait_all = dlsym(library, "ompi_request_default_wait_all");
}

/* Not if the table is laid out otherwise, or a component has put a function of its own there. */
static bool has_inner_wait_all(void) {
    return inner && usual_wait_all && (const void *)inner->wait_all == usual_wait_all;
}

/* Given statuses, earlier releases leave the error of a persistent request that had already failed
 * in its status, and return success. Without them they free the request and call the handler. */
static int raise_persistent_errors(int count, MPI_Request *requests, const MPI_Status *statuses) {
    int first_code = MPI_SUCCESS;
    MPI_Comm comm = MPI_COMM_NULL;
    for (int i = 0; i < count; i++) {
        if (statuses[i].MPI_ERROR == MPI_SUCCESS || requests[i] == MPI_REQUEST_NULL)
            continue;
        const struct hr_request_row *row = hr_request_row(requests[i]);
        if (first_code == MPI_SUCCESS) {
            first_code = statuses[i].MPI_ERROR;
            comm = row && row->operation.kind != HR_NOTHING ? row->operation.comm : MPI_COMM_NULL;
        }
        HR_REAL(PMPI, Request_free)(&requests[i]);
    }
    if (first_code == MPI_SUCCESS)
        return MPI_SUCCESS;
    PMPI_Comm_call_errhandler(comm == MPI_COMM_NULL ? MPI_COMM_WORLD : comm, first_code);
    return MPI_ERR_IN_STATUS;
}

/* Makes the program's own call, for the requests that `statuses` has as pending. */
static int wait_without_statuses(struct hr_call *call, __typeof__(&PMPI_Waitall) wait_all,
                                 int count, MPI_Request *requests, MPI_Status *statuses) {
    int result = wait_all(count, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < count; i++) {
        if (statuses[i].MPI_ERROR == MPI_SUCCESS)
            continue;
        PMPI_Status_set_elements(&statuses[i], MPI_BYTE, 0);
        if (statuses[i].MPI_ERROR == MPI_ERR_PENDING && call->site &&
            hr_status_has_size(hr_watched_role(call, i)))
            HR_STORE(call->site->misses_receives, true);
    }
    return result;
}

/* The inner function checks no argument. */
static bool has_invalid_handle(int count, const MPI_Request *requests) {
    for (int i = 0; i < count; i++)
        if (!requests[i])
            return true;
    return false;
}

int hr_wait_with_our_statuses(struct hr_call *call, __typeof__(&PMPI_Waitall) wait_all, int count,
                              MPI_Request *requests, MPI_Status *statuses) {
    if (!may_drop_errors) {
        int result = wait_all(count, requests, statuses);
        return result == MPI_SUCCESS ? raise_persistent_errors(count, requests, statuses) : result;
    }
    if (!has_inner_wait_all() || has_invalid_handle(count, requests)) {
        for (int i = 0; i < count; i++)
            statuses[i] = (MPI_Status){.MPI_ERROR = MPI_ERR_PENDING};
    } else if (inner->wait_all((size_t)count, requests, statuses) == MPI_SUCCESS) {
        return raise_persistent_errors(count, requests, statuses);
    }
    /* A request that has failed is still there, so MPI can decide what becomes of its error. */
    return wait_without_statuses(call, wait_all, count, requests, statuses);
}
#else
void hr_prepare_wait_all(void *library) { (void)library; }

static bool has_mpi_4_1(void) {
    int major = 0, minor = 0;
    PMPI_Get_version(&major, &minor);
    return major > 4 || (major == 4 && minor >= 1);
}

/* Given statuses, MPICH leaves the requests after a failed one pending. Without them, its newer
 * releases and their derivatives finish those too. They return success if the program has an error
 * handler of its own. */
int hr_wait_with_our_statuses(struct hr_call *call, __typeof__(&PMPI_Waitall) wait_all, int count,
                              MPI_Request *requests, MPI_Status *statuses) {
    (void)call;
    int result = wait_all(count, requests, statuses);
    if (result != MPI_SUCCESS && hr_class_of_error(result) != MPI_ERR_IN_STATUS)
        return result;
    for (int i = 0; i < count; i++) {
        if (statuses[i].MPI_ERROR != MPI_ERR_PENDING || !has_mpi_4_1())
            continue;
        int is_done = false, code = HR_REAL(PMPI, Test)(&requests[i], &is_done, &statuses[i]);
        statuses[i].MPI_ERROR = is_done || code != MPI_SUCCESS ? code : MPI_ERR_PENDING;
    }
    return result;
}
#endif
