#include "runtime/probes/own_cost.h"

#include "runtime/probes/process_count.h"
#include "runtime/threads/own_time.h"

#include <math.h>

static struct hr_process_count service_ns;

static void account_process(bool counts) {
    hr_update_process_count(&service_ns, hr_service_time_ns(), counts);
}

static void reset(int64_t now) {
    (void)now;
    service_ns.total = 0;
    HR_EACH_SLOT(slot) {
        HR_STORE(slot->own_time.signals_ns, 0);
        HR_STORE(slot->own_time.free_signals_ns, 0);
        HR_STORE(slot->own_time.lifecycle_ns, 0);
        HR_STORE(slot->own_time.slow_paths_ns, 0);
        HR_STORE(slot->own_time.samples, 0);
        HR_STORE(slot->own_time.sampled_ns, 0);
        slot->own_time.version_at_start = HR_LOAD(slot->record.version);
    }
}

/* What one change of state takes here, in ticks. */
static double switch_ticks(void) {
    enum { SWITCHES = 64 };
    struct hr_record scratch = {0};
    int64_t shortest = INT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        int64_t start = hr_raw_ticks();
        for (int i = 0; i < SWITCHES; i++)
            hr_switch(&scratch, i % 2 ? HR_USEFUL : HR_OMP_OVERHEAD, hr_raw_ticks());
        shortest = hr_min(shortest, hr_raw_ticks() - start);
    }
    return (double)shortest / SWITCHES;
}

static double switches_of(const struct hr_slot *slot) {
    return (double)(HR_LOAD(slot->record.version) - slot->own_time.version_at_start) / 2;
}

/* The kernel's tick comes to all threads at once, but their free clocks do not. In a team that
 * meets often, each of those signals so holds up all. */
static double cost_to_team_s(const struct hr_slot *slot, double window_s) {
    static const double SWITCHES_IN_A_SECOND = 1000;
    bool meets_often =
        HR_LOAD(slot->record.team_member) && switches_of(slot) > SWITCHES_IN_A_SECOND * window_s;
    return meets_often ? 1e-9 * (double)HR_LOAD(slot->own_time.free_signals_ns) : 0;
}

/* Wrappers do more than change the state, which only samples can show. Those count for what is
 * beyond chance, as one stray sample would be much in a short run. */
static double cost_to_thread_s(const struct hr_slot *slot, double switch_s) {
    static const double UNTIMED_POLL_SWITCHES = 0.7;
    const struct hr_own_time *own = &slot->own_time;
    double switches =
        switches_of(slot) + UNTIMED_POLL_SWITCHES * (double)HR_LOAD(slot->record.polls.untimed);
    double counted_s = switch_s * switches + 1e-9 * (double)HR_LOAD(own->slow_paths_ns);
    double sampled_s = 1e-9 * (double)HR_LOAD(own->sampled_ns) *
                       (1 - 1.5 / sqrt(fmax((double)HR_LOAD(own->samples), 1)));
    return fmax(counted_s, sampled_s) +
           1e-9 * (double)(HR_LOAD(own->signals_ns) + HR_LOAD(own->lifecycle_ns));
}

static void collect_rank(const struct hr_snapshot *snapshot) {
    double switch_s = switch_ticks() * snapshot->seconds_per_tick;
    double most_s = 0, sum_s = 0, cpu_s = 0, core_wait_s = 0, in_teams_s = 0;
    double window_s = snapshot->rank->window_s;
    HR_EACH(thread, snapshot->profile, threads) {
        const struct hr_slot *slot = snapshot->slots[thread->thread];
        double to_team_s = cost_to_team_s(slot, window_s);
        double cost_s = cost_to_thread_s(slot, switch_s) - to_team_s;
        in_teams_s += to_team_s;
        most_s = fmax(most_s, cost_s);
        sum_s += cost_s;
        cpu_s += thread->cpu_s;
        if (thread->role != HR_ROLE_MPI && thread->cpu_s > 0)
            core_wait_s += isnan(thread->runnable_s) ? INFINITY : thread->runnable_s;
    }
    /* Costs add up where threads take turns, and overlap where they run at once. */
    double in_threads_s = fmax(most_s, cpu_s > window_s ? sum_s * window_s / cpu_s : sum_s);
    /* On a spare core, our own thread takes nothing from the program. */
    double in_service_s = fmin(1e-9 * (double)service_ns.total, core_wait_s);
    snapshot->rank->own_cost_s = fmin(in_threads_s + in_teams_s + in_service_s, window_s);
}

struct hr_probe hr_own_cost_probe = {
    .account_process = account_process,
    .reset = reset,
    .collect_rank = collect_rank,
};
