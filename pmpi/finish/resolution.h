/* Has the helper headroom-resolve name a profile's addresses. */
#ifndef HR_PMPI_RESOLUTION_H
#define HR_PMPI_RESOLUTION_H

#include "runtime/api.h"

struct hr_resolution {
    pthread_t waiter; /* For the helper, so that the caller can go on. */
    bool has_waiter, ran;
    int request, result;
    struct hr_error error;
};

void hr_resolution_start(struct hr_resolution *resolution, const struct hr_profile *tables);

/* Replaces the tables by the resolved ones. If the helper failed, they stay and get a note. */
bool hr_resolution_finish(struct hr_resolution *resolution, struct hr_profile *tables);

#endif
