#include "postproc/analysis/findings/stay_words.h"

#include "postproc/analysis/paths/gpu.h"

bool hr_is_programs_own(const struct hr_run_model *run, const struct hr_stay *stay) {
    return stay->counted && stay->row->state == HR_USEFUL && !hr_is_under_gpu(run, stay->row);
}

static void describe_sum(const struct hr_run_model *run, const struct hr_stay_sum *sum,
                         struct hr_finding *finding) {
    g_autofree char *text = hr_stay_sum_text(run, sum);
    finding->place = hr_source_place_at(run, &sum->place);
    hr_add_sentence(finding->evidence, "Most is in %s.", text);
}

void hr_describe_stays(const struct hr_run_model *run, const struct hr_groups *sums,
                       struct hr_finding *finding) {
    if (hr_largest_stay_sum(sums))
        describe_sum(run, hr_largest_stay_sum(sums), finding);
}

void hr_describe_waits_in(const struct hr_run_model *run, enum hr_state state,
                          struct hr_finding *finding) {
    const GPtrArray *sums = hr_blocked_sums_of(run)->rows;
    for (size_t i = 0; i < sums->len; i++) {
        const struct hr_stay_sum *sum = sums->pdata[i];
        if (sum->longest->counted && sum->longest->row->state == (int)state) {
            describe_sum(run, sum, finding);
            return;
        }
    }
}
