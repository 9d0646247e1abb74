#include "postproc/views/report/doubts.h"

#include "postproc/analysis/code/functions.h"
#include "postproc/util/words.h"

#include <math.h>

/* With fewer, chance alone can move a share by more than ten points. */
enum { ENOUGH_SAMPLES = 100 };

static void pass_on(const struct hr_run_model *run, const char *topic, struct hr_section *table) {
    if (table && hr_run_note(run, topic))
        hr_add_note(table, "%s", hr_run_note(run, topic));
}

static void doubt_samples(const struct hr_run_model *run, struct hr_section *table) {
    if (!table)
        return;
    const struct hr_functions *functions = hr_functions_of(run);
    if (hr_row_count(table) > 0 && functions->samples > 0 && functions->samples < ENOUGH_SAMPLES)
        hr_add_note(table, "Shares of CPU time rest on only %s, and may be %.0f points off.",
                    hr_show_count((size_t)functions->samples, "sample").text,
                    100 / sqrt((double)functions->samples));
    pass_on(run, "lock_step", table);
    if (run->threads_unmeasured)
        pass_on(run, "unseen_threads", table);
}

/* The processor overlaps a brief poll with the work around it, so no clock can quite part them.
 * A loop that only polls is measured well, but looks like one with very little work. */
static void doubt_polls(const struct hr_run_model *run, struct hr_section *table) {
    static const double UNSURE_IN_POLL_S = 10e-9, TELLING_SHARE = 0.02;
    if (!table || !run->timed || !(run->elapsed_s > 0) || run->counted_threads == 0)
        return;
    double share = hr_share_of_threads(run, run->failed_polls * UNSURE_IN_POLL_S);
    if (share > TELLING_SHARE)
        hr_add_note(table,
                    "If the program works between its quick polls, MPI's share of the time may be "
                    "%.0f points off.",
                    100 * share);
}

void hr_add_doubts(const struct hr_run_model *run, struct hr_document *document) {
    static const char *const sampled[] = {"top_functions", "functions",    "call_tree",
                                          "lines",         "source_lines", "loops"};
    for (size_t i = 0; i < G_N_ELEMENTS(sampled); i++)
        doubt_samples(run, hr_find_section(document, sampled[i]));
    struct hr_section *efficiency = hr_find_section(document, "efficiency");
    doubt_polls(run, efficiency ? efficiency : hr_find_section(document, "mpi"));
    pass_on(run, "unseen_mpi", hr_find_section(document, "mpi"));
    pass_on(run, "uncounted_mpi", hr_find_section(document, "mpi"));
}
