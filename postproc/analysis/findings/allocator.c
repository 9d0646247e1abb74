/* Time in the instructions of malloc and free, as for very many small blocks. */
#include "postproc/analysis/findings/memory_gain.h"
#include "postproc/analysis/memory/remedies.h"

#include <math.h>

/* Of the threads' time. Most programs in C++ or Python spend some there, and have no better way. */
static const double NOTICEABLE = 0.1;

static void add_evidence(const struct hr_finder *finder, const struct hr_memory_site *site,
                         struct hr_finding *finding) {
    double all_s = hr_page_faults_of(finder->measured)->all.cost_s[HR_ALLOCATOR];
    const struct hr_memory_line *allocating = site->by_deed[HR_LINE_ALLOCATES];
    const struct hr_memory_line *freeing = site->by_deed[HR_LINE_FREES];
    finding->place = (allocating ? allocating : site->top)->place;
    g_autofree char *place = hr_source_place_text(&finding->place);
    double share = hr_share_of_threads(finder->run, all_s);
    hr_explain_share(finder, finding, share, "in the allocator", hr_whole_of_threads(finder->run));
    hr_add_sentence(finding->evidence,
                    "The allocator takes %s of the threads' time. %s of that is for one function, "
                    "which %s most at %s.",
                    HR_PERCENT(share), HR_PERCENT(site->time_s / all_s),
                    allocating ? "allocates" : "frees", place);
    if (allocating && freeing) {
        g_autofree char *freed = hr_source_place_text(&freeing->place);
        hr_add_sentence(finding->evidence, "It frees most at %s.", freed);
    }
    hr_add_sentence(finding->advice, "At %s, %s.", place, hr_reuse_advice(finding->place.file));
}

void hr_find_in_allocator(struct hr_finder *finder) {
    static const char title[] = "Allocating and freeing take time";
    const struct hr_run_model *run = finder->run;
    const struct hr_page_faults *faults = hr_page_faults_of(finder->measured);
    double all_s = faults->all.cost_s[HR_ALLOCATOR];
    if (faults->missing || all_s < HR_LEAST_MEMORY_COST_S ||
        hr_share_of_threads(run, all_s) < NOTICEABLE)
        return;
    struct hr_memory_site site = hr_top_memory_site(faults, HR_ALLOCATOR);
    if (!site.top)
        return;
    g_auto(hr_memory_savings) savings = hr_savings_by_reuse(finder->measured, site.time_s / all_s);
    struct hr_finding *finding = hr_add_memory_finding(finder, "allocator", &savings, title);
    if (!finding)
        finding = hr_add_finding(finder, "allocator", "memory", HR_TIER_CHECK, title);
    add_evidence(finder, &site, finding);
    finding->speedup = NAN;
    hr_tell_range(finder, finding, "Reuse also changes the code around the calls");
    if (hr_uses_glibc_malloc(finder->measured))
        hr_add_sentence(finding->advice,
                        "Another allocator needs no change of the source, and may win a part of "
                        "it: add jemalloc, tcmalloc or mimalloc to LD_PRELOAD. `headroom tune` "
                        "tries those that are installed.");
}
