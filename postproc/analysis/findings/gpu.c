/* Waits for a GPU. */
#include "postproc/analysis/paths/gpu.h"
#include "postproc/analysis/findings/unseen.h"
#include "postproc/analysis/system/call_sums.h"

#include <math.h>

static const double NOTICEABLE_SHARE = 0.03;

static void describe_wait(const struct hr_run_model *run, double share,
                          struct hr_finding *finding) {
    const struct hr_gpu_use *gpu = hr_gpu_use_of(run);
    const struct hr_gpu_wait *wait = gpu->waits->rows->pdata[0];
    hr_add_sentence(finding->evidence, "A thread is inside %s for %s%s of the run, mostly %s.",
                    gpu->runtime, hr_why_no_looks(run) ? "at least " : "", HR_PERCENT(share),
                    gpu->blocked_s > gpu->spinning_s ? "blocked" : "spinning");
    finding->place = hr_source_place_at(run, &wait->caller);
    g_autofree char *place = wait->caller.user ? hr_source_place_text(&finding->place) : NULL;
    hr_add_sentence(finding->evidence, "Most is in %s%s%s.", wait->call, place ? " at " : "",
                    place ? place : "");
}

/* The runtimes' names for their calls differ, but share these words. */
static const char *advice_on(const char *call) {
    static const struct {
        const char *pattern, *advice;
    } kinds[] = {
        {"Build|Compile|Link|Module|Library|Init|Platform|Context|Ctx",
         "This is start-up: compile kernels ahead of time or cache them, and do more in each run."},
        {"Memcpy|Copy|(Read|Write|Map)(Buffer|Image)|target_data|target_update",
         "Keep data on the device, or copy it asynchronously from pinned memory. A copy also waits "
         "for earlier kernels."},
        {"Alloc|Free|CreateBuffer|HostRegister", "Allocate once, outside the loop, or from a pool. "
                                                 "Freeing also waits for earlier kernels."},
        {"Launch|NDRange", "Launch fewer and larger kernels, or batch them in a graph."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_regex_match_simple(kinds[i].pattern, call, G_REGEX_CASELESS | G_REGEX_RAW, 0) &&
            !strstr(call, "Synchronize"))
            return kinds[i].advice;
    return "Synchronise less often, or give the host work meanwhile.";
}

static void add_finding(struct hr_finder *finder, const struct hr_gpu_use *gpu, double share) {
    const char *unknown = gpu->missing ? gpu->missing : hr_why_no_looks(finder->measured);
    bool waits = share >= NOTICEABLE_SHARE;
    struct hr_finding *finding = hr_add_finding(
        finder, "gpu_wait", "unseen", waits ? HR_TIER_MEASURED : HR_TIER_HEALTHY,
        waits ? "The program waits for a GPU" : "The program uses a GPU, which is not measured");
    if (waits) {
        hr_explain_share(finder, finding, share, "in the GPU's runtime on one thread",
                         hr_whole_run(finder->measured));
        describe_wait(finder->measured, share, finding);
        hr_add_sentence(finding->advice, "%s",
                        advice_on(((struct hr_gpu_wait *)gpu->waits->rows->pdata[0])->call));
        finding->speedup_low = 1;
        finding->speedup_high = finding->weight = fmin(1 / (1 - share), HR_MAX_SPEEDUP - 1);
    } else if (unknown) {
        hr_add_sentence(finding->evidence, "It calls %s. How long it waits there is unknown: %s",
                        gpu->runtime, unknown);
    } else {
        hr_add_sentence(finding->evidence,
                        "No thread is inside %s for more than %s of the run, so the GPU may be "
                        "idle or waiting for the host.",
                        gpu->runtime, HR_PERCENT(share));
    }
    hr_add_sentence(finding->advice, "A GPU profiler (Nsight Systems, rocprof, VTune) shows %s.",
                    waits ? "which kernels and copies take the time" : "how busy it is");
}

static void drop_advice_on_runtimes_code(struct hr_finder *finder) {
    for (guint i = finder->findings->len; i-- > 0;) {
        const struct hr_finding *finding = finder->findings->pdata[i];
        bool is_on_code =
            strcmp(finding->view, "loops") == 0 || strcmp(finding->view, "build") == 0;
        if (is_on_code && hr_module_is_under_gpu(finder->measured, finding->place.module))
            g_ptr_array_remove_index(finder->findings, i);
    }
}

/* As hwloc does for many programs that then use no GPU. One that does must also set up a context or
 * its kernels, which takes far longer than a sample. */
static bool only_lists_devices(const struct hr_gpu_use *gpu) {
    const GPtrArray *waits = gpu->waits->rows;
    for (size_t i = 0; i < waits->len; i++)
        if (!g_regex_match_simple(
                "Get(Platform|Device)(IDs|Info|Count|Properties)|DeviceGet(Count|Name|Attribute)",
                ((struct hr_gpu_wait *)waits->pdata[i])->call, G_REGEX_RAW, 0))
            return false;
    return waits->len > 0;
}

void hr_find_gpu_waits(struct hr_finder *finder) {
    const struct hr_gpu_use *gpu = hr_gpu_use_of(finder->measured);
    if (!gpu->runtime)
        return;
    double share = hr_gpu_share_of(finder->measured);
    drop_advice_on_runtimes_code(finder);
    if (share < NOTICEABLE_SHARE && only_lists_devices(gpu) && !hr_why_no_looks(finder->measured))
        return;
    if (share >= NOTICEABLE_SHARE)
        hr_allow_for_unseen_work(finder, &(struct hr_unseen_work){.what = "the GPU",
                                                                  .wait_s = gpu->longest_s,
                                                                  .does_most = share > 0.5});
    add_finding(finder, gpu, share);
}
