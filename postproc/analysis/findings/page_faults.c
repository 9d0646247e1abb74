/* Page faults: those for memory that is given back and taken again, and those of a first touch. */
#include "postproc/analysis/findings/memory_gain.h"
#include "postproc/analysis/memory/allocating_lines.h"
#include "postproc/analysis/memory/remedies.h"
#include "postproc/analysis/memory/usage.h"

#include <math.h>

/* A line with less of a cost than this is not named. */
static const double TELLING_LINE = 0.02;
/* Faults that come once, or that have no known remedy, must take this share of the time. */
static const double NOTICEABLE = 0.1;
/* With fewer faults than this for each second of mapping, the calls are the cost by themselves. */
static const double FAULTS_AMID_MAPPING = 0.05;
static const double SWING_BYTES = 1 << 20;
/* A range whose ends are further apart than this says more than the estimate does. */
static const double WIDE_RANGE = 2;

struct hr_finding *hr_add_memory_finding(struct hr_finder *finder, const char *kind,
                                         const struct hr_memory_savings *savings,
                                         const char *title) {
    double *const *thread_s = savings->thread_s;
    struct hr_finding *finding =
        hr_add_work_finding(finder, kind, "memory", thread_s[HR_SAVES_LIKELY], title);
    if (finding && !isnan(finding->speedup)) {
        /* Where another rank limits the gain, both ends meet, and are no surer for that. */
        double error = HR_USUAL_ERROR * (finding->speedup - 1);
        finding->speedup_low = fmin(hr_speedup_without_work(finder->run, thread_s[HR_SAVES_LEAST]),
                                    finding->speedup - error);
        finding->speedup_high = fmax(hr_speedup_without_work(finder->run, thread_s[HR_SAVES_MOST]),
                                     finding->speedup + error);
    }
    return finding;
}

void hr_tell_range(const struct hr_finder *finder, struct hr_finding *finding, const char *why) {
    if (!finder->measured->complete || !(finding->speedup_high > 1))
        return;
    bool is_open = finding->speedup_high >= HR_MAX_SPEEDUP;
    hr_add_sentence(finding->evidence, "%s, so expect a speedup of %s %s%s.", why,
                    hr_show(HR_KIND_SPEEDUP, finding->speedup_low).text,
                    is_open ? "or more" : "to ",
                    is_open ? "" : hr_show(HR_KIND_SPEEDUP, finding->speedup_high).text);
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
        hr_add_sentence(finding->evidence, "It is given back %s %s.",
                        freeing->ends_routine ? "at the end of" : "at", freed);
    }
}

/* Whether some rank's memory is seen to fall again and again. */
static bool swings(const struct hr_run_model *run) {
    enum { TELLING_FALLS = 3 };
    const struct hr_memory_usage *usage = hr_memory_usage_of(run);
    for (const struct hr_rank_memory *rank = usage->ranks; rank < usage->ranks + run->rank_count;
         rank++) {
        g_autofree struct hr_memory_bin *bins = hr_bins_of(rank);
        int falls = 0;
        for (size_t bin = 1; bin < rank->bin_count; bin++)
            falls += (double)bins[bin - 1].most_bytes - (double)bins[bin - 1].file_bytes >
                     (double)bins[bin].least_bytes + SWING_BYTES;
        if (falls >= TELLING_FALLS)
            return true;
    }
    return false;
}

static bool is_most_of_mapping(const struct hr_page_faults *faults, double seconds) {
    return seconds > fmax(faults->all.cost_s[HR_MAPPING], HR_LEAST_MEMORY_COST_S) / 2;
}

static void advise_on_refaults(const struct hr_run_model *run, struct hr_finding *finding) {
    const struct hr_page_faults *faults = hr_page_faults_of(run);
    g_autofree char *settings = hr_keeping_settings(run);
    g_autofree char *place = hr_source_place_text(&finding->place);
    const char *change = hr_reuse_advice(finding->place.file);
    if (is_most_of_mapping(faults, faults->trimming_s))
        hr_add_sentence(finding->advice, "Call malloc_trim less often, or not at all.");
    else if (is_most_of_mapping(faults, faults->by_program_s))
        hr_add_sentence(finding->advice,
                        "The program gives the memory back itself, so no setting of malloc helps. "
                        "Map what %s uses once, and keep it.",
                        place);
    else if (is_most_of_mapping(faults, faults->by_python_s))
        hr_add_sentence(finding->advice,
                        "Python gives back the memory of its small objects, whatever malloc is "
                        "set to. At %s, keep fewer of them at a time, as with a generator, or put "
                        "the numbers in an array.",
                        place);
    else if (is_most_of_mapping(faults, faults->all.cost_s[HR_MAPPING] - faults->by_allocator_s))
        hr_add_sentence(finding->advice,
                        "It is not malloc that gives the memory back, but a library. For %s, %s.",
                        place, change);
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
    double share = hr_share_of_threads(finder->run, seconds);
    hr_explain_share(finder, finding, share, "in repeated faults",
                     hr_whole_of_threads(finder->run));
    hr_add_sentence(finding->evidence,
                    "They take %s of the threads' time, most at %s, though no memory is seen to be "
                    "given back.",
                    HR_PERCENT(share), place);
    hr_add_sentence(finding->advice,
                    "Look for writes after a fork, for reads of memory that was never written, for "
                    "mapped files, and at the kernel's NUMA balancing "
                    "(/proc/sys/kernel/numa_balancing).");
}

static void find_mapping(struct hr_finder *finder) {
    const struct hr_page_faults *faults = hr_page_faults_of(finder->measured);
    double seconds = faults->all.cost_s[HR_MAPPING];
    if (seconds < HR_LEAST_MEMORY_COST_S || hr_share_of_threads(finder->run, seconds) < NOTICEABLE)
        return;
    struct hr_finding *finding = add_without_gain(finder, seconds, "Mapping memory takes time");
    finding->place = hr_top_memory_site(faults, HR_MAPPING).top->place;
    g_autofree char *place = hr_source_place_text(&finding->place);
    double share = hr_share_of_threads(finder->run, seconds);
    hr_explain_share(finder, finding, share, "in such calls", hr_whole_of_threads(finder->run));
    hr_add_sentence(finding->evidence,
                    "Calls such as mmap, munmap and mprotect take %s of the threads' time, most at "
                    "%s.",
                    HR_PERCENT(share), place);
    hr_add_sentence(finding->advice,
                    "At %s, map or lock only what is used, and keep it from one step to the next.",
                    place);
}

static void find_refaults(struct hr_finder *finder) {
    const struct hr_run_model *run = finder->measured;
    const struct hr_page_faults *faults = hr_page_faults_of(run);
    const double *all_s = faults->all.cost_s;
    if (all_s[HR_REFAULTS] + all_s[HR_FIRST_TOUCH] < FAULTS_AMID_MAPPING * all_s[HR_MAPPING]) {
        find_mapping(finder);
        return;
    }
    if (all_s[HR_REFAULTS] < HR_LEAST_MEMORY_COST_S)
        return;
    if (!hr_top_memory_line(faults, HR_MAPPING, HR_LINE_FREES) && !(faults->by_allocator_s > 0) &&
        !swings(run)) {
        find_other_refaults(finder);
        return;
    }
    g_auto(hr_memory_savings) savings = hr_savings_by_keeping(run, finder->run);
    struct hr_finding *finding = hr_add_memory_finding(finder, "page_faults", &savings,
                                                       "Memory is freed and then faulted in again");
    if (!finding)
        return;
    double share = hr_share_of_threads(finder->run, all_s[HR_REFAULTS]);
    hr_explain_share(finder, finding, share, "in repeated faults",
                     hr_whole_of_threads(finder->run));
    hr_add_sentence(finding->evidence,
                    "Repeated page faults take %s of the threads' time, and mapping and unmapping "
                    "%s.",
                    HR_PERCENT(share),
                    HR_PERCENT(hr_share_of_threads(finder->run, all_s[HR_MAPPING])));
    name_lines(run, HR_REFAULTS, finding);
    advise_on_refaults(run, finding);
    /* The remedy there is another way of working, whose own cost is unknown. */
    if (is_most_of_mapping(faults, faults->by_python_s))
        finding->speedup = finding->speedup_low = finding->speedup_high = NAN;
    if (finding->speedup_high > WIDE_RANGE * finding->speedup_low)
        hr_tell_range(finder, finding, "The time that would be left is hard to tell");
}

/* False where most of the new memory came in huge pages already. */
static bool has_small_pages(const struct hr_run_model *run) {
    double faults = 0;
    for (size_t i = 0; i < run->rank_count; i++)
        faults += hr_fault_count(run, i);
    return run->profile.memory.count > 0 &&
           faults * (double)run->profile.memory.rows[0].page_bytes >= hr_new_bytes(run) / 2;
}

static bool main_threads_touch(const struct hr_run_model *run) {
    const struct hr_page_faults *faults = hr_page_faults_of(run);
    double main_s = 0;
    for (size_t i = 0; i < run->rank_count; i++)
        main_s += faults->thread_s[HR_FIRST_TOUCH][run->ranks[i].threads - run->threads];
    return run->counted_threads > run->rank_count &&
           main_s > 0.9 * faults->all.cost_s[HR_FIRST_TOUCH];
}

static void find_first_touches(struct hr_finder *finder) {
    static const char title[] = "The first touch of new memory takes time";
    const struct hr_run_model *run = finder->measured;
    double seconds = hr_page_faults_of(run)->all.cost_s[HR_FIRST_TOUCH];
    /* While one thread sets the data up, the others wait, so its own share counts too. */
    double first_s = hr_page_faults_of(run)->thread_s[HR_FIRST_TOUCH][0];
    if (seconds < HR_LEAST_MEMORY_COST_S || fmax(hr_share_of_threads(finder->run, seconds),
                                                 first_s / finder->run->elapsed_s) < NOTICEABLE)
        return;
    /* The growth is then the fault, and its finding names the line. */
    if (hr_has_finding(finder->findings, "memory_growth") && hr_growth_takes_most_new_memory(run))
        return;
    const char *setting = has_small_pages(run) ? hr_huge_page_setting(run) : NULL;
    struct hr_finding *finding = NULL;
    if (setting) {
        g_auto(hr_memory_savings) savings = hr_savings_by_huge_pages(run);
        finding = hr_add_memory_finding(finder, "page_faults", &savings, title);
    } else {
        finding = add_without_gain(finder, seconds, title);
    }
    if (!finding)
        return;
    finding->variant = "first_touch";
    double share = hr_share_of_threads(finder->run, seconds);
    hr_explain_share(finder, finding, share, "in first faults", hr_whole_of_threads(finder->run));
    hr_add_sentence(finding->evidence,
                    "Page faults that come once for each page take %s of the threads' time.",
                    HR_PERCENT(share));
    name_lines(run, HR_FIRST_TOUCH, finding);
    /* What a huge page costs depends on how scattered the free memory is, so there is only a range.
     */
    finding->speedup = NAN;
    if (setting)
        hr_add_sentence(finding->advice,
                        "Try %s, for huge pages (glibc 2.35 or later): it gains %s at most.",
                        setting, hr_show(HR_KIND_SPEEDUP, finding->speedup_high).text);
    if (main_threads_touch(run))
        hr_add_sentence(finding->advice, "Initialise the data in a parallel loop, which also "
                                         "puts each page near its thread.");
    hr_add_sentence(finding->advice,
                    "To shrink %s, use less memory. In a longer run it matters less.",
                    finding->advice->len ? "the rest" : "this share");
}

void hr_find_page_faults(struct hr_finder *finder) {
    if (hr_page_faults_of(finder->measured)->missing)
        return;
    find_refaults(finder);
    find_first_touches(finder);
}
