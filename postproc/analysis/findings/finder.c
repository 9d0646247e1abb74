#include "postproc/analysis/findings/finder.h"

#include "postproc/analysis/paths/names.h"

#include <math.h>

struct hr_finding *hr_add_finding(struct hr_finder *finder, const char *kind, const char *view,
                                  enum hr_tier tier, const char *title) {
    struct hr_finding *finding = g_new(struct hr_finding, 1);
    *finding = (struct hr_finding){.kind = kind,
                                   .view = view,
                                   .tier = tier,
                                   .speedup = NAN,
                                   .speedup_low = NAN,
                                   .speedup_high = NAN,
                                   .weight = 1,
                                   .title = g_string_new(title),
                                   .evidence = g_string_new(""),
                                   .advice = g_string_new("")};
    g_ptr_array_add(finder->findings, finding);
    return finding;
}

struct hr_finding *hr_add_loss_finding(struct hr_finder *finder, const char *kind, const char *view,
                                       double speedup, const char *title) {
    if (!(speedup >= HR_WORTH_MENTIONING))
        return NULL;
    struct hr_finding *finding = hr_add_finding(finder, kind, view, HR_TIER_MEASURED, title);
    finding->weight = speedup;
    finding->speedup = speedup < HR_MAX_SPEEDUP ? speedup : NAN;
    return finding;
}

void hr_saves_on_ranks(struct hr_finding *finding, const struct hr_run_model *run,
                       enum hr_saving saves, const double *rank_saved_s) {
    finding->saves = saves;
    finding->rank_saved_s = g_memdup2(rank_saved_s, run->rank_count * sizeof *rank_saved_s);
}

static double waits_for_threads_s(const struct hr_run_thread *thread) {
    return thread->state_s[HR_OMP_IMBALANCE] + thread->state_s[HR_LOCK];
}

/* What the main thread saves while its team is idle. In regions it is taken to save the same share
 * of its work as they do. `saved_s` is by slot. */
static double serial_saving_s(const struct hr_run_rank *rank, const double *saved_s) {
    double idle_s = INFINITY, useful_s = 0, workers_saved_s = 0;
    for (size_t slot = 1; slot < rank->thread_count; slot++) {
        const struct hr_run_thread *worker = &rank->threads[slot];
        if (!worker->counted || !hr_row_of(worker).team_member)
            continue;
        idle_s = fmin(idle_s, worker->state_s[HR_IDLE]);
        useful_s += worker->state_s[HR_USEFUL];
        workers_saved_s += fmax(saved_s[slot], 0);
    }
    if (useful_s <= 0)
        return 0;
    double in_regions_s = fmax(rank->threads[0].state_s[HR_USEFUL] - idle_s, 0);
    return fmin(fmax(saved_s[0] - in_regions_s * workers_saved_s / useful_s, 0), idle_s);
}

/* A rank gains what is saved in serial code, and what the thread gains that the others wait for.
 * One that waits longer than they do would only wait longer still. */
static void sum_by_rank(const struct hr_run_model *run, const double *thread_saved_s,
                        double *saved_s, double *work_s) {
    for (size_t i = 0; i < run->rank_count; i++) {
        const struct hr_run_thread *first = run->ranks[i].threads;
        const struct hr_run_thread *end = first + run->ranks[i].thread_count;
        double serial_s = serial_saving_s(&run->ranks[i], thread_saved_s + (first - run->threads));
        double least_waits_s = INFINITY;
        for (const struct hr_run_thread *thread = first; thread < end; thread++)
            if (thread->counted && thread_saved_s[thread - run->threads] > 0)
                least_waits_s = fmin(least_waits_s, waits_for_threads_s(thread));
        for (const struct hr_run_thread *thread = first; thread < end; thread++) {
            double own_s = thread_saved_s[thread - run->threads];
            if (!thread->counted || !(own_s > 0))
                continue;
            double slack_s = waits_for_threads_s(thread) - least_waits_s;
            double gain_s = own_s - slack_s;
            if (thread != first && hr_row_of(thread).team_member)
                gain_s += serial_s;
            saved_s[i] = fmax(saved_s[i], gain_s * (double)run->loads[i].threads);
            work_s[i] += own_s;
        }
        work_s[i] = fmin(work_s[i], saved_s[i]);
    }
}

double hr_speedup_without_work(const struct hr_run_model *run, const double *thread_saved_s) {
    g_autofree double *saved_s = g_new0(double, run->rank_count);
    g_autofree double *work_s = g_new0(double, run->rank_count);
    sum_by_rank(run, thread_saved_s, saved_s, work_s);
    double speedup = hr_speedup_without(&run->metrics, run->loads, run->rank_count, saved_s);
    return isnan(speedup) ? INFINITY : speedup;
}

struct hr_finding *hr_add_work_finding(struct hr_finder *finder, const char *kind, const char *view,
                                       const double *thread_saved_s, const char *title) {
    const struct hr_run_model *run = finder->run;
    struct hr_finding *finding = hr_add_loss_finding(
        finder, kind, view, hr_speedup_without_work(run, thread_saved_s), title);
    if (!finding)
        return NULL;
    finding->saves = HR_SAVES_WORK;
    finding->rank_saved_s = g_new0(double, run->rank_count);
    finding->rank_work_s = g_new0(double, run->rank_count);
    sum_by_rank(run, thread_saved_s, finding->rank_saved_s, finding->rank_work_s);
    return finding;
}

struct hr_whole hr_whole_run(const struct hr_run_model *run) {
    return (struct hr_whole){run->elapsed_s, "the run", run};
}

struct hr_whole hr_whole_of_threads(const struct hr_run_model *run) {
    return (struct hr_whole){run->elapsed_s * (double)run->counted_threads, "the threads' time",
                             run};
}

void hr_explain_share(const struct hr_finder *finder, struct hr_finding *finding, double share,
                      const char *part, struct hr_whole whole) {
    finding->calculation = g_strdup_printf(
        "%s %s ÷ %s of %s%s = %s", HR_SECONDS(share * whole.time_s), part, HR_SECONDS(whole.time_s),
        whole.name, whole.run != finder->measured ? " on free cores" : "", HR_PERCENT(share));
}

void hr_add_sentence(GString *text, const char *format, ...) {
    if (text->len > 0)
        g_string_append_c(text, ' ');
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);
}

char *hr_locate_finding(struct hr_finding *finding, const struct hr_run_model *run, uint64_t module,
                        uint64_t offset) {
    finding->place = hr_source_place_of(&run->profile, module, offset);
    return hr_source_place_text(&finding->place);
}

char *hr_locate_finding_in(struct hr_finding *finding, const struct hr_routine *routine) {
    finding->place = (struct hr_source_place){.module = routine->library->name,
                                              .function = routine->name,
                                              .file = *routine->file ? routine->file : NULL,
                                              .line = routine->line};
    return hr_source_place_text(&finding->place);
}

char *hr_locate_finding_by_way_of(struct hr_finding *finding, const struct hr_routine *routine,
                                  const struct hr_routine *callee) {
    g_autofree char *place = hr_locate_finding_in(finding, routine);
    if (!callee)
        return g_steal_pointer(&place);
    g_autofree char *name = hr_short_name(callee);
    return g_strdup_printf("%s with its calls of %s", place, name);
}

double hr_speedup_saving(const struct hr_run_model *run, double saved_s) {
    return saved_s >= run->elapsed_s ? INFINITY : run->elapsed_s / (run->elapsed_s - saved_s);
}
