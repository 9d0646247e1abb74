#include "postproc/analysis/jobs/selection.h"

#include <fnmatch.h>
#include <math.h>

static bool is_among(char **names, const char *name) {
    for (char **wanted = names; wanted && *wanted && *name; wanted++)
        if (strcmp(*wanted, name) == 0 || fnmatch(*wanted, name, FNM_CASEFOLD) == 0)
            return true;
    return !names;
}

bool hr_selects(const struct hr_job_selection *selection, const struct hr_job *job) {
    return (isnan(selection->since_s) || job->has.end_s >= selection->since_s) &&
           (isnan(selection->until_s) || job->has.end_s < selection->until_s) &&
           is_among(selection->users, job->is.user) &&
           is_among(selection->accounts, job->is.account) &&
           is_among(selection->programs, job->is.program);
}

bool hr_cannot_select(const struct hr_job_selection *selection, const struct hr_job *job) {
    return (selection->users && !*job->is.user) || (selection->accounts && !*job->is.account) ||
           (isnan(job->has.end_s) && !(isnan(selection->since_s) && isnan(selection->until_s)));
}
