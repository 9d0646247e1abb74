/* Memory that grows steadily, and when it would reach its limit. */
#include "postproc/analysis/findings/memory_gain.h"
#include "postproc/analysis/memory/killed.h"

#include <math.h>

static const double NOTICEABLE_BYTES = 16 << 20, NOTICEABLE_SHARE = 0.05;
/* Growth that is a small share matters if the limit is at most this many such runs away. */
static const double NEAR_RUNS = 10;
/* Few sites let a job run for longer. */
static const double LONGEST_JOB_S = 7 * 86400;
/* A limit that is nearer than this has been reached, as far as the looks can tell. */
static const double AT_LIMIT_S = 0.05;

static bool is_noticeable(const struct hr_run_model *run, const struct hr_rank_memory *rank) {
    const struct hr_growth *growth = &rank->growth;
    if (!(growth->bytes_per_s > 0))
        return false;
    if (rank->pool && rank->pool->until_limit_s < NEAR_RUNS * run->elapsed_s)
        return true;
    return isinf(growth->most_to_come_bytes) && growth->bytes >= NOTICEABLE_BYTES &&
           growth->bytes >= NOTICEABLE_SHARE * rank->peak_bytes;
}

static void describe_ranks(const struct hr_run_model *run, const struct hr_rank_memory *worst,
                           size_t growing, struct hr_finding *finding) {
    g_autofree char *who = run->uses_mpi ? g_strdup_printf("Rank %d", worst->rank->row->rank)
                                         : g_strdup("The program");
    hr_add_sentence(finding->evidence, "%s keeps %s more each second, and has reached %s.", who,
                    HR_SIZE(worst->growth.bytes_per_s), HR_SIZE(worst->peak_bytes));
    if (growing > 1)
        hr_add_sentence(finding->evidence, "%zu of the %zu ranks grow.", growing, run->rank_count);
}

static void describe_limit(const struct hr_run_model *run, const struct hr_memory_pool *pool,
                           double run_s, struct hr_finding *finding) {
    g_autofree char *limit = hr_name_limit(run, pool);
    if (pool->until_limit_s < AT_LIMIT_S) {
        g_string_append(finding->title, ", and has reached its limit");
        hr_add_sentence(finding->evidence, "%s is in use, against %s.", HR_SIZE(pool->lately_bytes),
                        limit);
        return;
    }
    g_string_append_printf(finding->title, ", and would reach its limit after %s",
                           hr_show_duration(run_s + pool->until_limit_s).text);
    hr_add_sentence(finding->evidence, "At this rate, %s is reached %s after the %s measured.",
                    limit, hr_show_duration(pool->until_limit_s).text,
                    hr_show_duration(run_s).text);
}

bool hr_growth_takes_most_new_memory(const struct hr_run_model *run) {
    const struct hr_rank_memory *ranks = hr_memory_usage_of(run)->ranks;
    double grown_bytes = 0;
    for (size_t i = 0; i < run->rank_count; i++)
        grown_bytes += ranks[i].growth.bytes;
    return grown_bytes > hr_new_bytes(run) / 2;
}

/* Memory that is kept has a first touch, and samples find its line. */
static void name_line(const struct hr_run_model *run, struct hr_finding *finding) {
    const struct hr_page_faults *faults = hr_page_faults_of(run);
    double all_s = faults->all.cost_s[HR_FIRST_TOUCH];
    if (!(all_s >= HR_LEAST_MEMORY_COST_S) || !hr_growth_takes_most_new_memory(run))
        return;
    struct hr_memory_site site = hr_top_memory_site(faults, HR_FIRST_TOUCH);
    if (site.time_s < 0.75 * all_s)
        return;
    finding->place = site.top->place;
    g_autofree char *place = hr_source_place_text(&finding->place);
    hr_add_sentence(finding->evidence, "Most new memory is first touched at %s.", place);
}

void hr_find_memory_growth(struct hr_finder *finder) {
    const struct hr_run_model *run = finder->run;
    const struct hr_memory_usage *usage = hr_memory_usage_of(run);
    const struct hr_rank_memory *worst = NULL;
    size_t growing = 0;
    for (const struct hr_rank_memory *rank = usage->ranks; rank < usage->ranks + run->rank_count;
         rank++) {
        growing += rank->growth.bytes_per_s > 0;
        if (is_noticeable(run, rank) &&
            (!worst || rank->growth.bytes_per_s > worst->growth.bytes_per_s))
            worst = rank;
    }
    if (!worst)
        return;
    double until_s = usage->soonest ? usage->soonest->until_limit_s : NAN;
    enum hr_tier tier = until_s < run->elapsed_s  ? HR_TIER_ALARM
                        : until_s > LONGEST_JOB_S ? HR_TIER_CHECK
                                                  : HR_TIER_MEASURED;
    struct hr_finding *finding =
        hr_add_finding(finder, "memory_growth", "memory", tier, "Memory grows steadily");
    describe_ranks(run, worst, growing, finding);
    /* Other ranks may have outlived one that was killed. */
    if (usage->soonest)
        describe_limit(run, usage->soonest, worst->end_s, finding);
    name_line(run, finding);
    hr_add_sentence(finding->advice, "%s",
                    isinf(worst->growth.most_to_come_bytes)
                        ? "Look for what each step allocates and never frees, or for a list that "
                          "only grows. If the growth is meant, ask for enough memory for the "
                          "longest run."
                        : "It fills memory that it allocated earlier, and not all of that fits. "
                          "Allocate less, or ask for more memory.");
}

void hr_add_memory_verdict(const struct hr_run_model *run, struct hr_finding *incomplete) {
    struct hr_memory_verdict verdict = hr_memory_verdict_of(run);
    g_autofree char *text = hr_memory_verdict_text(run, &verdict);
    if (text)
        hr_add_sentence(incomplete->evidence, "%s", text);
    if (verdict.blame != HR_BLAME_LIKELY)
        return;
    g_string_assign(incomplete->title, "The run did not finish, and probably ran out of memory");
    g_string_printf(incomplete->advice, "%s The figures cover only the time that was saved.",
                    verdict.pool->kind == HR_LIMIT_ULIMIT
                        ? "Raise `ulimit -v` and `ulimit -d`, or spread the data over more ranks."
                        : "Ask for more memory, as with sbatch --mem, or put fewer ranks on each "
                          "node.");
    incomplete->view = "memory";
}
