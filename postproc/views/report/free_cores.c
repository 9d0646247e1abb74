/* The efficiencies as they would be on free cores. */
#include "postproc/analysis/run/free_cores.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

void hr_view_free_cores(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_run_model *free_run = hr_on_free_cores(run);
    struct hr_section *record = hr_add_record(document, "free_cores", "On free cores",
                                              "The same run if no thread had waited for a core");
    record->data_only = free_run == run;
    HR_ADD_COLUMN(record, "busy_node", free_run != run, "Busy node", HR_KIND_FLAG,
                  "Whether threads waited for cores. If not, these are the measured figures",
                  HR_DETAIL);
    HR_ADD_COLUMN(record, "elapsed_s", run->timed ? free_run->elapsed_s : NAN, "Elapsed",
                  HR_KIND_SECONDS, "Without every wait that the load can explain", HR_ESTIMATE);
    for (int id = 0; id < HR_EFFICIENCY_COUNT; id++)
        HR_ADD_FIELD(record, hr_with_flags(hr_efficiency_field(run, id), HR_ESTIMATE),
                     free_run->metrics.efficiency[id]);
    hr_explain_null(record, NULL, hr_run_unknown_because(run));
}
