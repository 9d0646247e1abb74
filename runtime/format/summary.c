#include "runtime/format/summary.h"

#include "runtime/format/controls.h"
#include "runtime/format/quote.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A thread hardly ran if it was active, or on a CPU, for less than this share of the window. */
static const double HARDLY = 0.02;
/* A thread is busy if it ran or was ready to for this share of its useful time. */
static const double BUSY = 0.25;
/* Children that use a CPU for less than this share of the window are not what it is spent on. */
static const double TELLING_CHILDREN = 0.1;
/* A wait for a core distorts the figures from this share of the window, and this length. */
static const double TELLING_CORE_WAIT = 0.1, TELLING_CORE_WAIT_S = 0.05;
/* A shorter job would be slowed by its analysis, and for a larger one that would take too long. */
static const double SHORTEST_ANALYSED_S = 0.5, MOST_ANALYSED_THREADS = 4096;

static double active_s(const struct hr_thread *thread) {
    return thread->state_s[HR_USEFUL] + thread->state_s[HR_MPI];
}

static double in_calls_s(const struct hr_thread *thread) {
    return thread->state_s[HR_MPI] - fmax(thread->polling_s, 0);
}

/* On a busy node, a thread that only got little of a core is no less a worker. */
static double wanted_core_s(const struct hr_thread *thread) {
    return thread->cpu_s + fmax(thread->runnable_s, 0);
}

static bool is_helper(const struct hr_thread *thread) {
    return thread->role == HR_ROLE_MPI || thread->role == HR_ROLE_GPU;
}

static bool is_busy(const struct hr_thread *thread, double window_s) {
    return !is_helper(thread) && thread->state_s[HR_USEFUL] >= HARDLY * window_s &&
           wanted_core_s(thread) - in_calls_s(thread) >= BUSY * thread->state_s[HR_USEFUL];
}

/* A watchdog sleeps in the program's own code, so only CPU time tells it from a worker. Where no
 * thread is busy, sleeping or I/O is the work. */
static bool counts(const struct hr_thread *thread, double window_s, bool beside_busy_thread) {
    if (is_helper(thread))
        return false;
    if (thread->team_member)
        return true;
    if (active_s(thread) < HARDLY * window_s)
        return false;
    /* Its useful time is all in tasks, which the program waits for. */
    if (thread->role == HR_ROLE_OPENMP_HELPER)
        return true;
    bool asleep =
        thread->cpu_s < HARDLY * active_s(thread) && in_calls_s(thread) < HARDLY * window_s;
    return !(asleep && beside_busy_thread);
}

static bool any_busy(const struct hr_thread *threads, size_t count, double window_s) {
    for (size_t i = 0; i < count; i++)
        if (is_busy(&threads[i], window_s))
            return true;
    return false;
}

static void add_thread(const struct hr_thread *thread, struct hr_summary *summary) {
    summary->useful_s += thread->state_s[HR_USEFUL];
    summary->core_wait_s = fmax(summary->core_wait_s, thread->runnable_s);
}

/* `counted` may be NULL. Also adds the threads that count to the summary's times. */
static size_t count_threads(const struct hr_thread *threads, size_t count, double window_s,
                            bool *counted, struct hr_summary *summary) {
    bool busy = any_busy(threads, count, window_s);
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        bool in = counts(&threads[i], window_s, busy);
        if (counted)
            counted[i] = in;
        total += in;
        if (in)
            add_thread(&threads[i], summary);
    }
    if (total > 0 || count == 0)
        return total;
    if (counted)
        counted[0] = true;
    add_thread(&threads[0], summary);
    return 1;
}

size_t hr_counted_threads(const struct hr_thread *threads, size_t count, double window_s,
                          bool *counted) {
    return count_threads(threads, count, window_s, counted, &(struct hr_summary){0});
}

/* Where a note does not state its effect, as in older profiles, these two topics imply it. */
static bool hides_waits(const struct hr_note *note) {
    if (note->effect > HR_NOTE_UNSTATED)
        return note->effect == HR_NOTE_HIDES_WAITS;
    return strcmp(note->topic, "openmp") == 0 || strcmp(note->topic, "threads") == 0;
}

/* A statically linked OpenMP runtime shows in the names of its threads' start routines, once the
 * profile has names. */
static bool starts_in_openmp(const struct hr_profile *profile, const struct hr_thread *thread) {
    const struct hr_location *start =
        hr_profile_location(profile, thread->start_module, thread->start_offset);
    if (!start || start->function < 0)
        return false;
    const char *symbol = profile->functions.rows[start->function].symbol;
    return strstr(symbol, "gomp_thread_start") || strstr(symbol, "__kmp_launch_worker");
}

/* Threads that wait for forked workers would pass for idle, or for queueing at a lock. */
static bool leaves_work_to_children(const struct hr_profile *profile) {
    const struct hr_thread *thread = profile->threads.rows;
    size_t threads_left = profile->threads.count;
    HR_EACH(rank, profile, ranks) {
        double own_s = 0;
        for (; threads_left > 0 && thread->rank == rank->rank; thread++, threads_left--)
            own_s += thread->cpu_s;
        if (rank->children_cpu_s > fmax(own_s, TELLING_CHILDREN * rank->window_s))
            return true;
    }
    return false;
}

const char *hr_threads_unmeasured(const struct hr_profile *profile) {
    HR_EACH(note, profile, notes)
        if (hides_waits(note))
            return note->text;
    HR_EACH(thread, profile, threads)
        if (thread->role == HR_ROLE_OPENMP && !thread->team_member &&
            thread->state_s[HR_USEFUL] > 0 && thread->cpu_s > 0)
            return "an OpenMP runtime ran threads whose regions Headroom could not see. Link the "
                   "program to a shared libgomp or libomp, and leave OMP_TOOL unset.";
    HR_EACH(thread, profile, threads)
        if (thread->role == HR_ROLE_PROGRAM && !thread->team_member &&
            starts_in_openmp(profile, thread))
            return "the OpenMP runtime is linked statically, which hides its threads' waits. Link "
                   "it as a shared library.";
    if (leaves_work_to_children(profile))
        return "child processes did most of the work, and they are not profiled.";
    return NULL;
}

double hr_parallel_efficiency(double useful_s, double threads, double elapsed_s) {
    return threads * elapsed_s > 0 ? fmin(useful_s / (threads * elapsed_s), 1) : NAN;
}

struct hr_summary hr_summarise(const struct hr_profile *profile) {
    struct hr_summary summary = {.unmeasured = hr_threads_unmeasured(profile) != NULL};
    size_t first = 0;
    HR_EACH(rank, profile, ranks) {
        size_t end = first;
        while (end < profile->threads.count && profile->threads.rows[end].rank == rank->rank)
            end++;
        if (end > first)
            summary.threads += (double)count_threads(&profile->threads.rows[first], end - first,
                                                     rank->window_s, NULL, &summary);
        summary.elapsed_s = fmax(summary.elapsed_s, rank->window_s);
        summary.ranks++;
        summary.cut_short |= !rank->complete;
        first = end;
    }
    HR_EACH(run, profile, run)
        summary.missing_ranks = run->ranks - (int)profile->ranks.count;
    return summary;
}

double hr_headline_budget_s(const struct hr_summary *summary) {
    if (summary->elapsed_s < SHORTEST_ANALYSED_S || summary->threads > MOST_ANALYSED_THREADS ||
        (summary->missing_ranks > 0 && !summary->cut_short))
        return 0;
    return fmin(summary->elapsed_s, fmin(1.5 + 0.01 * summary->elapsed_s, 4));
}

struct decimal {
    char text[32];
};

/* Built from integers, because the program may have chosen a locale with a decimal comma. */
static struct decimal two_places(double value) {
    struct decimal result;
    long long hundredths = llround(fmin(value, 1e15) * 100);
    snprintf(result.text, sizeof result.text, "%lld.%02lld", hundredths / 100, hundredths % 100);
    return result;
}

static void describe_efficiency(const struct hr_summary *summary, char *out, size_t size) {
    double efficiency =
        hr_parallel_efficiency(summary->useful_s, summary->threads, summary->elapsed_s);
    if (summary->unmeasured > 0 || !(efficiency > 0))
        snprintf(out, size, "parallel efficiency not measured");
    else if (summary->core_wait_s >
             fmax(TELLING_CORE_WAIT * summary->elapsed_s, TELLING_CORE_WAIT_S))
        snprintf(out, size,
                 "parallel efficiency %s (distorted: a thread waited for a core for %lld%% of the "
                 "run)",
                 two_places(efficiency).text,
                 llround(100 * fmin(summary->core_wait_s / summary->elapsed_s, 1)));
    else
        snprintf(out, size, "parallel efficiency %s", two_places(efficiency).text);
}

/* The verdict ends its line. */
static void judge(const struct hr_summary *summary, const char *headline, char *out, size_t size) {
    char efficiency[128];
    describe_efficiency(summary, efficiency, sizeof efficiency);
    bool has_headline = strchr(headline, '\n') != NULL;
    if (summary->cut_short)
        snprintf(out, size, "%s",
                 has_headline ? headline : "possible speedup unknown, as the run did not finish\n");
    else if (summary->missing_ranks > 0)
        snprintf(out, size,
                 "%d more left no data here. For the whole job, preload every rank and give all "
                 "the same absolute HEADROOM_OUTPUT\n",
                 summary->missing_ranks);
    else if (has_headline)
        snprintf(out, size, "%s, %s", efficiency, headline);
    else
        snprintf(out, size, "%s; %s\n", efficiency,
                 summary->elapsed_s < SHORTEST_ANALYSED_S ? "too short a run to judge"
                                                          : "the report has the possible speedup");
}

void hr_print_summary(const struct hr_summary *summary, const char *headline, const char *wanted,
                      const char *written) {
    char verdict[HR_HEADLINE_BYTES + 192], name[PATH_MAX], lines[sizeof verdict + PATH_MAX + 320];
    judge(summary, headline, verdict, sizeof verdict);
    hr_shell_quote(written, name, sizeof name);
    hr_mask_controls(name);
    bool renamed = wanted && strcmp(wanted, written) != 0;
    long long ranks = llround(summary->ranks), threads = llround(summary->threads);
    int length = snprintf(
        lines, sizeof lines,
        "headroom: %s s on %lld rank%s, %lld thread%s: %s%s"
        "headroom: for what to change, run: headroom report %s\n",
        two_places(summary->elapsed_s).text, ranks, ranks == 1 ? "" : "s", threads,
        threads == 1 ? "" : "s", verdict,
        renamed ? "headroom: the profile's name was taken, so this one has a suffix\n" : "", name);
    if (length > 0 && (size_t)length < sizeof lines)
        (void)!write(STDERR_FILENO, lines, (size_t)length);
}
