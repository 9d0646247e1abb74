#include "postproc/analysis/threads/resources.h"

#include <math.h>

static double known(int64_t count) { return count < 0 ? NAN : (double)count; }

struct hr_resources hr_resources_of(const struct hr_run_model *run) {
    struct hr_resources sum = {.max_rank_memory_bytes = NAN};
    for (size_t i = 0; i < run->thread_count; i++) {
        struct hr_thread row = hr_row_of(&run->threads[i]);
        if (!run->threads[i].counted)
            continue;
        sum.cpu_s += row.cpu_s;
        sum.runnable_s += row.runnable_s;
        sum.voluntary_switches += known(row.voluntary_switches);
        sum.involuntary_switches += known(row.involuntary_switches);
        sum.minor_faults += known(row.minor_faults);
        sum.major_faults += known(row.major_faults);
        sum.read_bytes += known(row.read_bytes);
        sum.written_bytes += known(row.written_bytes);
    }
    HR_EACH(rank, &run->profile, ranks) {
        sum.peak_memory_bytes += known(rank->peak_memory_bytes);
        sum.max_rank_memory_bytes = fmax(sum.max_rank_memory_bytes, known(rank->peak_memory_bytes));
    }
    return sum;
}
