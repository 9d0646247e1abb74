/* Page faults: those for memory that is given back and taken again, and those of a first touch. */
#include "postproc/analysis/findings/finder.h"
#include "postproc/analysis/memory/allocating_lines.h"
#include "postproc/analysis/memory/remedies.h"
#include "postproc/analysis/memory/usage.h"

#include <math.h>

/* A line with less of a cost than this is not named. */
static const double TELLING_LINE = 0.02;
/* Faults that come once, or that have no known remedy, must take this share of the time. */
static const double NOTICEABLE = 0.1;
static const double SWING_BYTES = 1 << 20;

/* What each thread would save: the likely seconds, and the ends of their range. */
enum { LOW, LIKELY, HIGH, ESTIMATES };
struct savings {
    double *thread_s[ESTIMATES];
};

static struct savings new_savings(const struct hr_run_model *run) {
    struct savings savings;
    for (int estimate = 0; estimate < ESTIMATES; estimate++)
        savings.thread_s[estimate] = g_new0(double, run->thread_count);
    return savings;
}

/* Frees the savings. NULL if the gain is too small to mention. */
static struct hr_finding *add_with_range(struct hr_finder *finder, struct savings *savings,
                                         const char *title) {
    struct hr_finding *finding =
        hr_add_work_finding(finder, "page_faults", "memory", savings->thread_s[LIKELY], title);
    if (finding && !isnan(finding->speedup)) {
        finding->speedup_low = hr_speedup_without_work(finder->run, savings->thread_s[LOW]);
        finding->speedup_high = hr_speedup_without_work(finder->run, savings->thread_s[HIGH]);
    }
    for (int estimate = 0; estimate < ESTIMATES; estimate++)
        g_free(savings->thread_s[estimate]);
    return finding;
}

static struct hr_finding *add_without_gain(struct hr_finder *finder, double seconds,
                                           const char *title) {
    double share = hr_share_of_threads(finder->run, seconds);
    struct hr_finding *finding =
        hr_add_finding(finder, "page_faults", "memory", HR_TIER_MEASURED, title);
    finding->weight = 1 + share / 2;
    return finding;
}

/* malloc writes to each new block, so samples find the line that allocates many small ones. */
static void name_allocation(const struct hr_run_model *run, enum hr_memory_cost cost,
                            const struct hr_memory_site *site, const struct hr_memory_line *freeing,
                            GString *text) {
    const struct hr_page_faults *faults = hr_page_faults_of(run);
    const struct hr_memory_line *sampled = site->by_deed[HR_LINE_ALLOCATES];
    if (!sampled)
        sampled = hr_top_memory_line(faults, cost, HR_LINE_ALLOCATES);
    g_autofree char *lines = hr_allocating_lines(run, site->top, freeing);
    if (sampled && (!lines || sampled->costs.cost_s[cost] >= TELLING_LINE * site->time_s)) {
        g_autofree char *place = hr_source_place_text(&sampled->place);
        hr_add_sentence(text, "It is allocated at %s.", place);
    } else if (lines) {
        hr_add_sentence(text, "It is probably allocated at %s.", lines);
    }
}

static void name_lines(const struct hr_run_model *run, enum hr_memory_cost cost,
                       struct hr_finding *finding) {
    const struct hr_page_faults *faults = hr_page_faults_of(run);
    struct hr_memory_site site = hr_top_memory_site(faults, cost);
    const struct hr_memory_line *freeing =
        cost == HR_REFAULTS ? hr_top_memory_line(faults, HR_MAPPING, HR_LINE_FREES) : NULL;
    if (!site.top)
        return;
    finding->place = site.top->place;
    g_autofree char *place = hr_source_place_text(&finding->place);
    hr_add_sentence(finding->evidence,
                    "%s of the faults' time is in one function, where the memory is first touched "
                    "at %s.",
                    HR_PERCENT(site.time_s / faults->all.cost_s[cost]), place);
    name_allocation(run, cost, &site, freeing, finding->evidence);
    if (freeing) {
        g_autofree char *freed = hr_source_place_text(&freeing->place);
        hr_add_sentence(finding->evidence, "It is given back at %s.", freed);
    }
}

/* Whether some rank's memory is seen to fall again and again. */
static bool swings(const struct hr_run_model *run) {
    enum { TELLING_FALLS = 3 };
    const struct hr_memory_usage *usage = hr_memory_usage_of(run);
    for (const struct hr_rank_memory *rank = usage->ranks; rank < usage->ranks + run->rank_count;
         rank++) {
        int falls = 0;
        for (size_t bin = 1; bin < rank->bin_count; bin++)
            falls +=
                (double)rank->bins[bin - 1].most_bytes - (double)rank->bins[bin - 1].file_bytes >
                (double)rank->bins[bin].least_bytes + SWING_BYTES;
        if (falls >= TELLING_FALLS)
            return true;
    }
    return false;
}

/* Two standard errors of a thread's sampled time in a cost. */
static double sampling_error_s(const struct hr_run_model *run, const struct hr_run_thread *thread,
                               double cost_s) {
    double cpu_s = fmax(thread->row->cpu_s, cost_s);
    return cpu_s > 0 ? 2 * sqrt(run->info->sample_period_s * cost_s * (1 - cost_s / cpu_s)) : 0;
}

static struct savings save_refaults(const struct hr_run_model *run) {
    const struct hr_page_faults *faults = hr_page_faults_of(run);
    const double *all_s = faults->all.cost_s;
    double repeated = all_s[HR_REFAULTS] / (all_s[HR_REFAULTS] + all_s[HR_FIRST_TOUCH]);
    struct savings savings = new_savings(run);
    for (size_t i = 0; i < run->thread_count; i++) {
        const double *cost_s = faults->threads[i].cost_s;
        double saved_s = cost_s[HR_REFAULTS] + repeated * cost_s[HR_MAPPING];
        double error_s = sampling_error_s(run, &run->threads[i], saved_s);
        savings.thread_s[LIKELY][i] = saved_s;
        savings.thread_s[LOW][i] = fmax(0.85 * saved_s - error_s, 0);
        savings.thread_s[HIGH][i] = saved_s + error_s;
    }
    return savings;
}

static void advise_on_refaults(const struct hr_run_model *run, struct hr_finding *finding) {
    const struct hr_page_faults *faults = hr_page_faults_of(run);
    double half_s = faults->all.cost_s[HR_MAPPING] / 2;
    g_autofree char *settings = hr_keeping_settings(run);
    g_autofree char *place = hr_source_place_text(&finding->place);
    const char *change = hr_reuse_advice(finding->place.file);
    if (faults->trimming_s > half_s)
        hr_add_sentence(finding->advice, "Call malloc_trim less often, or not at all.");
    else if (faults->by_program_s > half_s)
        hr_add_sentence(finding->advice,
                        "The program gives the memory back itself, so no setting of malloc helps. "
                        "Map what %s uses once, and keep it.",
                        place);
    else if (settings)
        hr_add_sentence(finding->advice,
                        "Run with %s, so that malloc keeps freed memory, at the price of staying "
                        "at its peak. Or, for %s, %s.",
                        settings, place, change);
    else
        hr_add_sentence(finding->advice, "For %s, %s.", place, change);
}

static void find_other_refaults(struct hr_finder *finder) {
    const struct hr_run_model *run = finder->measured;
    double seconds = hr_page_faults_of(run)->all.cost_s[HR_REFAULTS];
    if (hr_share_of_threads(finder->run, seconds) < NOTICEABLE)
        return;
    struct hr_finding *finding = add_without_gain(finder, seconds, "Page faults keep recurring");
    finding->place = hr_top_memory_site(hr_page_faults_of(run), HR_REFAULTS).top->place;
    g_autofree char *place = hr_source_place_text(&finding->place);
    hr_add_sentence(finding->evidence,
                    "They take %s of the threads' time, most at %s, though no memory is seen to be "
                    "given back.",
                    HR_PERCENT(hr_share_of_threads(finder->run, seconds)), place);
    hr_add_sentence(finding->advice,
                    "Look for writes after a fork, for reads of memory that was never written, for "
                    "mapped files, and at the kernel's NUMA balancing "
                    "(/proc/sys/kernel/numa_balancing).");
}

static void find_refaults(struct hr_finder *finder) {
    const struct hr_run_model *run = finder->measured;
    const struct hr_page_faults *faults = hr_page_faults_of(run);
    const double *all_s = faults->all.cost_s;
    if (!(all_s[HR_REFAULTS] > 0))
        return;
    if (!hr_top_memory_line(faults, HR_MAPPING, HR_LINE_FREES) && !(faults->by_allocator_s > 0) &&
        !swings(run)) {
        find_other_refaults(finder);
        return;
    }
    struct savings savings = save_refaults(run);
    struct hr_finding *finding =
        add_with_range(finder, &savings, "Memory is freed and then faulted in again");
    if (!finding)
        return;
    hr_add_sentence(finding->evidence,
                    "Repeated page faults take %s of the threads' time, and mapping and unmapping "
                    "%s.",
                    HR_PERCENT(hr_share_of_threads(finder->run, all_s[HR_REFAULTS])),
                    HR_PERCENT(hr_share_of_threads(finder->run, all_s[HR_MAPPING])));
    name_lines(run, HR_REFAULTS, finding);
    advise_on_refaults(run, finding);
}

/* False where most of the new memory came in huge pages already. */
static bool has_small_pages(const struct hr_run_model *run) {
    const struct hr_memory_usage *usage = hr_memory_usage_of(run);
    double pages = 0, faults = 0;
    for (size_t i = 0; i < run->rank_count; i++) {
        const struct hr_rank_memory *rank = &usage->ranks[i];
        if (!rank->row || rank->bin_count == 0)
            continue;
        pages +=
            (rank->peak_bytes - (double)rank->bins[0].most_bytes) / (double)rank->row->page_bytes;
        faults += hr_fault_count(run, i);
    }
    return faults >= pages / 2;
}

/* A huge page must still be cleared, and the kernel may have none at hand. */
static struct savings save_first_touches(const struct hr_run_model *run) {
    static const double saved[ESTIMATES] = {[LOW] = 0, [LIKELY] = 0.65, [HIGH] = 0.9};
    struct savings savings = new_savings(run);
    for (size_t i = 0; i < run->thread_count; i++)
        for (int estimate = 0; estimate < ESTIMATES; estimate++)
            savings.thread_s[estimate][i] =
                saved[estimate] * hr_page_faults_of(run)->threads[i].cost_s[HR_FIRST_TOUCH];
    return savings;
}

static bool main_threads_touch(const struct hr_run_model *run) {
    const struct hr_page_faults *faults = hr_page_faults_of(run);
    double main_s = 0;
    for (size_t i = 0; i < run->rank_count; i++)
        main_s += faults->threads[run->ranks[i].threads - run->threads].cost_s[HR_FIRST_TOUCH];
    return run->counted_threads > run->rank_count &&
           main_s > 0.9 * faults->all.cost_s[HR_FIRST_TOUCH];
}

static void find_first_touches(struct hr_finder *finder) {
    static const char title[] = "The first touch of new memory takes time";
    const struct hr_run_model *run = finder->measured;
    double seconds = hr_page_faults_of(run)->all.cost_s[HR_FIRST_TOUCH];
    /* While one thread sets the data up, the others wait, so its own share counts too. */
    double first_s = hr_page_faults_of(run)->threads[0].cost_s[HR_FIRST_TOUCH];
    if (fmax(hr_share_of_threads(finder->run, seconds), first_s / finder->run->elapsed_s) <
        NOTICEABLE)
        return;
    const char *setting = has_small_pages(run) ? hr_huge_page_setting(run) : NULL;
    struct hr_finding *finding = NULL;
    if (setting) {
        struct savings savings = save_first_touches(run);
        finding = add_with_range(finder, &savings, title);
    } else {
        finding = add_without_gain(finder, seconds, title);
    }
    if (!finding)
        return;
    hr_add_sentence(finding->evidence,
                    "Page faults that come once for each page take %s of the threads' time.",
                    HR_PERCENT(hr_share_of_threads(finder->run, seconds)));
    name_lines(run, HR_FIRST_TOUCH, finding);
    if (setting)
        hr_add_sentence(finding->advice, "Run with %s, for huge pages (glibc 2.35 or later).",
                        setting);
    if (main_threads_touch(run))
        hr_add_sentence(finding->advice, "Initialise the data in a parallel loop, which also "
                                         "puts each page near its thread.");
    hr_add_sentence(finding->advice, "Only less memory, or a longer run, shrinks %s.",
                    finding->advice->len ? "the rest" : "this share");
}

void hr_find_page_faults(struct hr_finder *finder) {
    if (hr_page_faults_of(finder->measured)->missing)
        return;
    find_refaults(finder);
    find_first_touches(finder);
}
