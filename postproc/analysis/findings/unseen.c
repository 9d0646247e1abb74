/* Work that Headroom does not see, in child processes and on GPUs. The other finders take a thread
 * that waits for such work to be losing time, so their findings are corrected here. */
#include "postproc/analysis/findings/finder.h"
#include "postproc/analysis/paths/gpu.h"
#include "postproc/analysis/run/children.h"
#include "postproc/analysis/run/useful_time.h"

#include <math.h>

static const double NOTICEABLE_GPU_SHARE = 0.03, MOST = 0.5;

struct unseen {
    const char *what;
    double wait_s;    /* The longest that a thread may have waited for it. */
    bool does_most;   /* Of the work. */
    double asleep_s;  /* How much of the threads' sleep, in all, it may explain. */
};

static double saved_s(const struct hr_run_model *run, const struct hr_finding *finding) {
    return run->elapsed_s * (1 - 1 / finding->weight);
}

/* Returns whether enough is left to mention. */
static bool take_off_wait(const struct hr_run_model *run, struct hr_finding *finding,
                          const struct unseen *unseen) {
    double before_s = saved_s(run, finding), after_s = before_s - unseen->wait_s;
    double speedup = hr_speedup_saving(run, after_s);
    if (!(speedup >= HR_WORTH_MENTIONING))
        return false;
    for (size_t i = 0; finding->rank_saved_s && i < run->rank_count; i++)
        finding->rank_saved_s[i] *= after_s / before_s;
    finding->speedup_high = finding->speedup;
    finding->speedup = finding->weight = speedup;
    hr_add_sentence(finding->evidence, "The speedup leaves out %s that may be waits for %s.",
                    HR_SECONDS(unseen->wait_s), unseen->what);
    return true;
}

/* What runs beside the program may set the pace, whatever the program saves. */
static void doubt_gain(struct hr_finding *finding, const struct unseen *unseen) {
    finding->speedup_low = 1;
    if (unseen->does_most) {
        finding->speedup_high = fmax(finding->speedup_high, finding->speedup);
        finding->speedup = NAN;
    }
    hr_add_sentence(finding->evidence, "The gain is less if the run then waits for %s.",
                    unseen->what);
}

static bool still_holds(const struct hr_run_model *run, struct hr_finding *finding,
                        const struct unseen *unseen) {
    if (finding->saves == HR_SAVES_THREAD_WAITS)
        return take_off_wait(run, finding, unseen);
    if (strcmp(finding->kind, "off_cpu") == 0)
        return unseen->asleep_s < MOST * hr_sum_useful_time(run).blocked_s;
    if (finding->speedup > 1)
        doubt_gain(finding, unseen);
    return true;
}

static void correct_findings(struct hr_finder *finder, const struct unseen *unseen) {
    for (guint i = finder->findings->len; i-- > 0;)
        if (!still_holds(finder->run, finder->findings->pdata[i], unseen))
            g_ptr_array_remove_index(finder->findings, i);
}

static void find_children(struct hr_finder *finder, struct hr_children children) {
    const struct hr_run_model *run = finder->measured;
    bool do_most = children.share > MOST;
    struct hr_finding *finding = hr_add_finding(
        finder, "child_processes", "unseen", do_most ? HR_TIER_ALARM : HR_TIER_HEALTHY,
        do_most ? "Child processes do most of the work, and are not profiled"
                : "Child processes do some of the work, and are not profiled");
    hr_add_sentence(finding->evidence, "They used %s%s of CPU time, %s of all that the job used.",
                    hr_run_note(run, "children") ? "at least " : "", HR_SECONDS(children.cpu_s),
                    HR_PERCENT(children.share));
    if (run->rank_count > 1)
        hr_add_sentence(finding->evidence, "Those of rank %d used most, %s.",
                        children.busiest->row->rank, HR_SECONDS(children.most_cpu_s));
    hr_add_sentence(finding->advice,
                    "To see inside that work, run it once in the main process, or give the "
                    "child's command a `headroom run` of its own.");
}

static void describe_gpu_wait(const struct hr_gpu_use *gpu, double share,
                              struct hr_finding *finding) {
    const struct hr_gpu_wait *wait = gpu->waits->rows->pdata[0];
    hr_add_sentence(finding->evidence, "A thread is inside %s for %s%s of the run, mostly %s.",
                    gpu->runtime, gpu->not_looked ? "at least " : "", HR_PERCENT(share),
                    gpu->blocked_s > gpu->spinning_s ? "blocked" : "spinning");
    g_autofree char *place = NULL;
    if (wait->caller.user) {
        finding->place = (struct hr_source_place){
            .module = wait->caller.user->library->name,
            .function = *wait->caller.user->parent ? wait->caller.user->parent
                                                   : wait->caller.user->name,
            .file = *wait->caller.file ? wait->caller.file : NULL,
            .line = wait->caller.line};
        place = hr_source_place_text(&finding->place);
    }
    hr_add_sentence(finding->evidence, "Most is in %s%s%s.", wait->call, place ? " at " : "",
                    place ? place : "");
}

static void find_gpu(struct hr_finder *finder, const struct hr_gpu_use *gpu, double share) {
    bool waits = share >= NOTICEABLE_GPU_SHARE;
    struct hr_finding *finding = hr_add_finding(
        finder, "gpu_wait", "unseen", waits ? HR_TIER_MEASURED : HR_TIER_HEALTHY,
        waits ? "The program waits for a GPU" : "The program uses a GPU, which is not measured");
    if (waits) {
        describe_gpu_wait(gpu, share, finding);
        finding->speedup_low = 1;
        finding->speedup_high = finding->weight = fmin(1 / (1 - share), HR_MAX_SPEEDUP - 1);
    } else if (gpu->missing || gpu->not_looked) {
        hr_add_sentence(finding->evidence, "It calls %s. How long it waits there is unknown: %s",
                        gpu->runtime, gpu->missing ? gpu->missing : gpu->not_looked);
    } else {
        hr_add_sentence(finding->evidence,
                        "No thread is inside %s for more than %s of the run, so the GPU may be "
                        "idle or waiting for the host.",
                        gpu->runtime, HR_PERCENT(share));
    }
    hr_add_sentence(finding->advice, "%sA GPU profiler (Nsight Systems, rocprof, VTune) shows %s.",
                    waits ? "Synchronise and copy less often, or give the host work meanwhile. "
                          : "",
                    waits ? "which kernels and copies take the time" : "how busy it is");
}

static void drop_advice_on_runtimes_code(struct hr_finder *finder) {
    for (guint i = finder->findings->len; i-- > 0;) {
        const struct hr_finding *finding = finder->findings->pdata[i];
        bool is_on_code = strcmp(finding->view, "loops") == 0 || strcmp(finding->view, "build") == 0;
        if (is_on_code && hr_module_is_under_gpu(finder->measured, finding->place.module))
            g_ptr_array_remove_index(finder->findings, i);
    }
}

void hr_find_unseen_work(struct hr_finder *finder) {
    const struct hr_gpu_use *gpu = hr_gpu_use_of(finder->measured);
    struct hr_children children = hr_children_of(finder->run);
    double elapsed_s = finder->run->elapsed_s;
    double gpu_share = gpu->longest_s > elapsed_s ? 1 : gpu->longest_s / elapsed_s;
    drop_advice_on_runtimes_code(finder);
    if (gpu_share >= NOTICEABLE_GPU_SHARE)
        correct_findings(finder, &(struct unseen){"the GPU", gpu->longest_s, gpu_share > MOST,
                                                  gpu->blocked_s});
    if (children.matter)
        correct_findings(finder, &(struct unseen){"child processes", children.most_cpu_s,
                                                  children.share > MOST, children.cpu_s});
    if (gpu->runtime)
        find_gpu(finder, gpu, gpu_share);
    if (children.matter)
        find_children(finder, hr_children_of(finder->measured));
}
