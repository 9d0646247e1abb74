#include "postproc/analysis/findings/stay_words.h"

#include "postproc/analysis/paths/gpu.h"

bool hr_is_programs_own(const struct hr_run_model *run, const struct hr_stay *stay) {
    return stay->counted && stay->row.state == HR_USEFUL && !hr_is_under_gpu(run, &stay->row);
}

static void describe_sum(const struct hr_run_model *run, const struct hr_stay_sum *sum,
                         double all_s, struct hr_finding *finding) {
    g_autofree char *text = hr_stay_sum_text(run, sum);
    finding->place = hr_source_place_at(run, &sum->place);
    hr_add_sentence(finding->evidence, "%s is in %s.",
                    sum->time_s > all_s / 2 ? "Most" : "The largest part", text);
}

void hr_describe_stays(const struct hr_run_model *run, const struct hr_groups *sums,
                       struct hr_finding *finding) {
    double all_s = 0;
    for (size_t i = 0; i < sums->rows->len; i++)
        all_s += ((const struct hr_stay_sum *)sums->rows->pdata[i])->time_s;
    if (hr_largest_stay_sum(sums))
        describe_sum(run, hr_largest_stay_sum(sums), all_s, finding);
}

const struct hr_stay_sum *hr_describe_waits_in(const struct hr_run_model *run, enum hr_state state,
                                               struct hr_finding *finding) {
    const GPtrArray *sums = hr_blocked_sums_of(run)->rows;
    const struct hr_stay_sum *chief = NULL;
    double all_s = 0;
    for (size_t i = 0; i < sums->len; i++) {
        const struct hr_stay_sum *sum = sums->pdata[i];
        if (sum->longest.counted && sum->longest.row.state == (int)state) {
            chief = chief ? chief : sum;
            all_s += sum->time_s;
        }
    }
    if (chief)
        describe_sum(run, chief, all_s, finding);
    return chief;
}
