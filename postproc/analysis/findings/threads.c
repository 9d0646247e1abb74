/* Losses between the threads of a rank. */
#include "postproc/analysis/findings/python.h"
#include "postproc/analysis/findings/stay_words.h"
#include "postproc/analysis/paths/inclusive.h"
#include "postproc/analysis/paths/names.h"
#include "postproc/analysis/paths/user_lines.h"
#include "postproc/analysis/threads/causes.h"
#include "postproc/analysis/threads/regions.h"

#include <math.h>

/* A region shorter than this is mostly fork and join. */
static const double SHORT_REGION_S = 50e-6;

struct loss {
    struct hr_finding *finding; /* NULL if it is too small to mention. */
    double share;               /* Of all threads' time. */
};

/* Adds the finding for the time lost to one state. */
static struct loss add_loss(struct hr_finder *finder, enum hr_state state, const char *kind,
                            const char *view, const char *title) {
    const struct hr_run_model *run = finder->run;
    g_autofree double *saved_s = g_new0(double, run->rank_count);
    for (size_t i = 0; i < run->rank_count; i++)
        saved_s[i] = hr_caused_by_s(run, i, state);
    double speedup = hr_speedup_without(&run->metrics, run->loads, run->rank_count, saved_s);
    struct hr_finding *finding = hr_add_loss_finding(finder, kind, view, speedup, title);
    if (finding)
        hr_saves_on_ranks(finding, run, HR_SAVES_THREAD_WAITS, saved_s);
    return (struct loss){finding, hr_share_caused_by(run, state)};
}

/* A library's region is not the user's to change. Returns false for one in user code. */
static bool advise_on_library(const struct hr_run_model *run, struct hr_finding *finding,
                              const struct hr_region_sum *region) {
    const struct hr_library *library = hr_library_at(hr_catalogue_of(run), region->key.module);
    if (!*library->path || library->category == HR_CATEGORY_USER ||
        library->category == HR_CATEGORY_OPENMP)
        return false;
    struct hr_user_line line = hr_line_behind_regions(run, library);
    if (line.place.function) {
        finding->place = line.place;
        g_autofree char *place = hr_source_place_text(&line.place),
                        *name = hr_short_name(line.callee);
        hr_add_sentence(finding->evidence,
                        "It is in %s, whose regions run most for the call of %s in %s.",
                        library->name, name, place);
    }
    hr_add_sentence(
        finding->advice,
        "Give %s fewer and larger problems, or fewer threads, or call it from your own threads.",
        library->name);
    return true;
}

/* Names the region with most of a loss, if regions hold a fair part of it. */
static const struct hr_region_sum *describe_region(const struct hr_run_model *run,
                                                   struct hr_finding *finding, size_t member_offset,
                                                   enum hr_state state) {
    const struct hr_region_sum *region = hr_groups_largest(hr_regions_of(run)->sums, member_offset);
    if (!region || region->state_s[state] < 0.01 * run->metrics.state_s[state])
        return NULL;
    g_autofree char *place =
        hr_locate_finding(finding, run, region->key.module, region->key.offset);
    hr_add_sentence(finding->evidence, "The region at %s has %s of that.", place,
                    HR_PERCENT(fmin(region->state_s[state] / run->metrics.state_s[state], 1)));
    return region;
}

static void find_imbalance(struct hr_finder *finder) {
    struct loss loss = add_loss(finder, HR_OMP_IMBALANCE, "thread_imbalance", "regions",
                                "Some threads have more work than others");
    struct hr_finding *finding = loss.finding;
    if (!finding)
        return;
    hr_add_sentence(finding->evidence, "Threads wait at barriers for %s of their time.",
                    HR_PERCENT(loss.share));
    const struct hr_region_sum *region = describe_region(
        finder->run, finding, offsetof(struct hr_region_sum, imbalance_s), HR_OMP_IMBALANCE);
    if (region && advise_on_library(finder->run, finding, region))
        return;
    const struct hr_function_time *uneven =
        region ? NULL : hr_most_imbalanced(hr_named_functions_of(finder->run), false);
    if (uneven) {
        const struct hr_routine *user = hr_callee_times_of(finder->run)[uneven->id].user;
        g_autofree char *place = user && user != uneven->routine
                                     ? hr_locate_finding_by_way_of(finding, user, uneven->routine)
                                     : hr_locate_finding_in(finding, uneven->routine);
        hr_add_sentence(finding->evidence, "The most uneven function is %s.", place);
    }
    hr_add_sentence(
        finding->advice, "%s",
        region ? "Add schedule(dynamic) or schedule(guided) to its loops, so that a thread that is "
                 "done takes more work. If it uses tasks, make them smaller."
               : "Give threads equal work, or let them take it from a queue.");
}

/* A thread with none of the user's code on its whole path is a library's worker without a task,
 * unless it is at a lock or a barrier. */
static bool advise_on_idle_pool(const struct hr_run_model *run, const struct hr_stay_sum *wait,
                                struct hr_finding *finding) {
    if (!wait || wait->place.user || wait->longest.row.thread == 0 ||
        hr_call_tree_of(run)->nodes[wait->place.node].cut)
        return false;
    g_autofree char *path = hr_call_path_text(hr_call_tree_of(run), wait->place.node);
    if (g_regex_match_simple("mutex|rwlock|barrier", path, G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return false;
    g_string_assign(finding->title, "A library's pool of threads waits for work");
    hr_add_sentence(finding->evidence, "None of the program's code is on that path.");
    hr_add_sentence(
        finding->advice,
        "Give the pool more of the work that the main thread does alone, or fewer threads.");
    return true;
}

static void find_locks(struct hr_finder *finder) {
    struct loss loss = add_loss(finder, HR_LOCK, "locks", "regions", "Threads queue for locks");
    struct hr_finding *finding = loss.finding;
    if (!finding)
        return;
    hr_add_sentence(finding->evidence,
                    "Locks, and the barrier waits that they cause, take %s of the "
                    "threads' time.",
                    HR_PERCENT(loss.share));
    const struct hr_region_sum *region = describe_region(
        finder->run, finding, offsetof(struct hr_region_sum, state_s[HR_LOCK]), HR_LOCK);
    if (region && advise_on_library(finder->run, finding, region))
        return;
    if (region) {
        hr_add_sentence(finding->advice,
                        "Move work out of the critical section, or replace it with a "
                        "reduction clause, omp atomic or a copy for each thread.");
        return;
    }
    finding->view = "threads";
    g_string_assign(finding->title, "Threads wait for locks or for each other");
    g_string_printf(finding->evidence,
                    "Mutexes, conditions, barriers and joins take %s of the "
                    "threads' time.",
                    HR_PERCENT(loss.share));
    if (hr_advise_on_gil(finder->measured, finding))
        return;
    if (advise_on_idle_pool(finder->run, hr_describe_waits_in(finder->run, HR_LOCK, finding),
                            finding))
        return;
    hr_add_sentence(finding->advice, "Do less while a lock is held, give separate data separate "
                                     "locks, and give threads equal work.");
}

static void find_overhead(struct hr_finder *finder) {
    struct loss loss = add_loss(finder, HR_OMP_OVERHEAD, "openmp_overhead", "regions",
                                "The OpenMP runtime takes time");
    struct hr_finding *finding = loss.finding;
    if (!finding)
        return;
    hr_add_sentence(
        finding->evidence,
        "Starting and ending regions, and handing out work, take %s of the threads' time.",
        HR_PERCENT(loss.share));
    const struct hr_region_sum *region =
        describe_region(finder->run, finding,
                        offsetof(struct hr_region_sum, state_s[HR_OMP_OVERHEAD]), HR_OMP_OVERHEAD);
    bool is_short = region && region->wall.most < SHORT_REGION_S * region->starts.most;
    if (is_short)
        hr_add_sentence(finding->evidence, "It starts %s and lasts %s each time.",
                        hr_show_count((size_t)region->starts.most, "time").text,
                        HR_SECONDS(region->wall.most / region->starts.most));
    if (!region || !advise_on_library(finder->run, finding, region))
        hr_add_sentence(
            finding->advice, "%s",
            is_short
                ? "Open one region round the outer loop, in place of one in each iteration, or "
                  "keep small loops serial with an if() clause, such as if(n > 10000)."
                : "Hand out work in larger chunks, as in schedule(dynamic,64), or in larger tasks. "
                  "Add nowait to a loop if the code after it does not need its results.");
    const char *policy = hr_run_setting(finder->run, "OMP_WAIT_POLICY");
    if (policy && g_ascii_strcasecmp(policy, "passive") == 0)
        hr_add_sentence(finding->advice,
                        "With a core for each thread, set OMP_WAIT_POLICY=active.");
}

static void find_serial_code(struct hr_finder *finder) {
    const struct hr_run_model *run = finder->run;
    struct loss loss =
        add_loss(finder, HR_IDLE, "serial_code", "functions", "Serial code leaves threads idle");
    struct hr_finding *finding = loss.finding;
    if (!finding)
        return;
    hr_add_sentence(finding->evidence, "Threads have nothing to do for %s of their time.",
                    HR_PERCENT(loss.share));
    g_autofree bool *is_main = g_new(bool, run->thread_count);
    for (size_t i = 0; i < run->thread_count; i++)
        is_main[i] = run->threads[i].slot == 0;
    g_autoptr(GArray) extras = hr_extra_times(run, is_main, HR_BY_USER_CODE);
    if (extras->len > 0) {
        const struct hr_extra_time *time = (const struct hr_extra_time *)extras->data;
        g_autofree char *place = hr_locate_finding_by_way_of(finding, time->routine, time->via);
        hr_add_sentence(finding->evidence, "The main thread spends %s more than the others in %s.",
                        HR_SECONDS(time->extra_s), place);
        if (hr_advise_on_serial_python(time->routine, finding))
            return;
    }
    hr_add_sentence(finding->advice, "Put that code in a parallel region, or %s.",
                    run->uses_mpi ? "use more ranks with a lower OMP_NUM_THREADS"
                                  : "lower OMP_NUM_THREADS");
}

void hr_find_in_threads(struct hr_finder *finder) {
    if (finder->run->threads_unmeasured)
        return;
    find_imbalance(finder);
    find_locks(finder);
    find_overhead(finder);
    find_serial_code(finder);
}
