#include "runtime/probes/sampler/lock_step.h"

#include "runtime/base/options.h"
#include "runtime/code/eh_frame.h"
#include "runtime/code/modules.h"
#include "runtime/probes/sampler/check_schedule.h"
#include "runtime/probes/sampler/free_clock.h"
#include "runtime/probes/sampler/pacing.h"
#include "runtime/probes/usage.h"
#include "runtime/threads/sample_signal.h"

enum { MS = 1000000 };
/* A thread that has used less CPU time since its last check is not worth another. */
enum { BUSY_NS = 20 * MS };
/* A check goes on until it has this many of the free clock's signals, or they stop coming. */
enum { SIGNALS_IN_CHECK = 64 };
/* This many show a function with a fiftieth of the time that the tick never finds. */
enum { SIGNALS_FOR_TRUST = 768 };
/* The kernel sets a timer each time that a thread with a free clock gets a core, which can take 2
 * microseconds. So a thread whose turns come faster than this gets none. */
enum { SHORTEST_TURN_NS = 200000 };
/* While threads come and go, the new ones are looked for this often. */
enum { NEW_THREADS_NS = 20 * MS };

struct thread_check {
    void *free_clock;  /* Whoever takes it from here closes it. */
    int stack_changes; /* Or any other reason why a clock that is being opened must not run. */
    int signals, signals_at_tick; /* Of the free clock, in this check. */
    int64_t checked_cpu_ns;
    int64_t turns, turns_read_ns; /* These three are guarded by hr_slots_lock. */
    bool switched_too_often;
    int64_t unchecked_ns; /* For how long the tick has taken the samples since the last check. */
    int64_t doubtful_ns;  /* The sum of those after which the thread was found in lock-step. */
    struct hr_agreement agreement;
    struct hr_pacing pacing;
};

static int64_t tick_ns, free_period_ns;
static int64_t thread_ended_ns; /* The last time that one did, on the monotonic clock. */

static struct thread_check *check_of(const struct hr_slot *slot) {
    return hr_probe_data(&hr_lock_step_probe, slot);
}

int64_t hr_tick_ns(void) { return tick_ns; }
int64_t hr_free_period_ns(void) { return free_period_ns; }

static void start(void) {
    struct timespec resolution = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    tick_ns = hr_max(resolution.tv_nsec, MS);
    /* Half the root of 5 times the tick's period, which no round number is a multiple of. */
    free_period_ns =
        (int64_t)(1.118034 *
                  (double)hr_max(tick_ns, (int64_t)(1e9 * hr_options()->sample_period_s)));
    if (hr_options()->sample_period_s > 0)
        hr_free_clocks_prepare();
}

static bool has_earned_trust(const struct thread_check *check) {
    return HR_LOAD(check->agreement.totals[HR_FREE_CLOCK]) >= SIGNALS_FOR_TRUST;
}

/* A thread that watches the clock may well be paced by it. It is presumed to be, since a small
 * function that the tick misses takes seconds to notice. */
static bool is_in_doubt(const struct thread_check *check) {
    return HR_LOAD(check->agreement.verdict) != HR_CLOCKS_AGREE ||
           (!has_earned_trust(check) && hr_watches_the_clock(&check->pacing));
}

bool hr_has_free_clock(const struct hr_slot *slot) { return HR_LOAD(check_of(slot)->free_clock); }

enum hr_sample_clock hr_clock_in_charge(const struct hr_slot *slot) {
    return hr_has_free_clock(slot) && is_in_doubt(check_of(slot)) ? HR_FREE_CLOCK : HR_TICK;
}

static uintptr_t function_at(uintptr_t pc) {
    if (!hr_modules_hold())
        return 0;
    uintptr_t function = hr_function_start(pc);
    hr_modules_release();
    return function;
}

static bool is_hardly_checked(const struct thread_check *check) {
    return HR_LOAD(check->agreement.totals[HR_FREE_CLOCK]) < SIGNALS_IN_CHECK / 2;
}

static bool is_in_lock_step(const struct thread_check *check) {
    return HR_LOAD(check->agreement.verdict) == HR_CLOCKS_SURELY_DIFFER;
}

void hr_check_for_lock_step(const struct hr_slot *slot, enum hr_sample_clock clock, uintptr_t pc,
                            uintptr_t sp) {
    struct thread_check *check = check_of(slot);
    if (slot->record.state == HR_USEFUL && !has_earned_trust(check))
        hr_look_for_pacing(&check->pacing, sp, slot->stack_low, slot->stack_high);
    if (HR_LOAD(check->free_clock)) {
        HR_BUMP(check->signals,
                clock == HR_FREE_CLOCK && HR_LOAD(check->signals) < SIGNALS_IN_CHECK);
        if (clock == HR_FREE_CLOCK && hr_clock_in_charge(slot) == HR_TICK)
            HR_BUMP(check->unchecked_ns, free_period_ns);
        hr_agreement_add(&check->agreement, clock, function_at(pc), pc);
        if (is_in_lock_step(check))
            HR_BUMP(check->doubtful_ns,
                    __atomic_exchange_n(&check->unchecked_ns, 0, __ATOMIC_RELAXED));
    }
}

static void close_clock(struct thread_check *check) {
    hr_free_clock_close(__atomic_exchange_n(&check->free_clock, NULL, __ATOMIC_SEQ_CST));
}

static void withdraw_clock(struct hr_slot *slot) {
    __atomic_add_fetch(&check_of(slot)->stack_changes, 1, __ATOMIC_SEQ_CST);
    close_clock(check_of(slot));
}

void hr_stop_free_clocks(void) {
    HR_EACH_SLOT(slot)
        withdraw_clock(slot);
}

static void change_signal_stack(struct hr_slot *slot, enum hr_signal_stack_kind before) {
    (void)before;
    withdraw_clock(slot);
    /* As with the timer, a new stack is left alone for a while. */
    if (before != HR_STACK_NONE)
        HR_STORE(check_of(slot)->checked_cpu_ns, hr_nanoseconds(CLOCK_THREAD_CPUTIME_ID));
}

static void count_turns_afresh(struct thread_check *check, int64_t turns) {
    check->turns = turns;
    check->turns_read_ns = hr_nanoseconds(CLOCK_MONOTONIC);
    check->switched_too_often = false;
}

static void begin_thread(struct hr_slot *slot) {
    HR_STORE(check_of(slot)->checked_cpu_ns, 0);
    count_turns_afresh(check_of(slot), 0);
    hr_pacing_begin_thread(&check_of(slot)->pacing);
}

static void end_thread(struct hr_slot *slot) {
    struct thread_check *check = check_of(slot);
    if (is_in_lock_step(check) && !HR_LOAD(check->free_clock))
        HR_BUMP(check->doubtful_ns, hr_max(0, slot->exit_cpu_ns - HR_LOAD(check->checked_cpu_ns)));
    withdraw_clock(slot);
    HR_STORE(thread_ended_ns, hr_nanoseconds(CLOCK_MONOTONIC));
}

/* Since the last time that this was asked, unless that is too recent to tell. The caller holds
 * hr_slots_lock. */
static bool switches_too_often(const struct hr_slot *slot) {
    struct thread_check *check = check_of(slot);
    int64_t turns = hr_turns_on_cpu(slot->tid), now = hr_nanoseconds(CLOCK_MONOTONIC);
    int64_t passed_ns = now - check->turns_read_ns;
    bool does = (turns - check->turns) * SHORTEST_TURN_NS > hr_max(passed_ns, BUSY_NS);
    if (passed_ns < BUSY_NS)
        return does || check->switched_too_often;
    count_turns_afresh(check, turns);
    return check->switched_too_often = does;
}

static bool can_take_samples(const struct hr_slot *slot) {
    enum hr_signal_stack_kind stack = __atomic_load_n(&slot->signal_stack_kind, __ATOMIC_SEQ_CST);
    return slot->state == HR_OCCUPIED && slot->role != HR_ROLE_MPI && hr_sample_signal_in_use() &&
           hr_is_fit_for_samples(stack);
}

static void begin_check(struct hr_slot *slot) {
    struct thread_check *check = check_of(slot);
    hr_lock(&hr_slots_lock);
    int changes = __atomic_load_n(&check->stack_changes, __ATOMIC_SEQ_CST);
    pid_t thread = slot->tid;
    int64_t unchecked_ns = can_take_samples(slot)
                               ? hr_nanoseconds(slot->cpu_clock) - HR_LOAD(check->checked_cpu_ns)
                               : 0;
    bool opens = unchecked_ns >= (is_in_doubt(check) ? 1 : BUSY_NS) && !switches_too_often(slot) &&
                 hr_free_clock_may_open();
    hr_unlock(&hr_slots_lock);
    void *clock = opens ? hr_free_clock_open(thread, free_period_ns) : NULL;
    if (!clock)
        return;
    HR_STORE(check->signals, 0);
    check->signals_at_tick = 0;
    HR_STORE(check->unchecked_ns, unchecked_ns);
    __atomic_store_n(&check->free_clock, clock, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&check->stack_changes, __ATOMIC_SEQ_CST) != changes)
        close_clock(check);
}

static void end_check_if_done(struct hr_slot *slot, bool is_due) {
    struct thread_check *check = check_of(slot);
    int signals = HR_LOAD(check->signals);
    bool wants_more = signals < SIGNALS_IN_CHECK && signals > check->signals_at_tick;
    check->signals_at_tick = signals;
    bool is_needed = is_due || wants_more || hr_clock_in_charge(slot) == HR_FREE_CLOCK;
    hr_lock(&hr_slots_lock);
    bool ends = slot->state == HR_OCCUPIED && (!is_needed || switches_too_often(slot));
    if (ends)
        HR_STORE(check->checked_cpu_ns, hr_nanoseconds(slot->cpu_clock));
    hr_unlock(&hr_slots_lock);
    if (ends)
        close_clock(check);
}

static bool is_worker(const struct hr_slot *slot) {
    return slot->position != 0 && HR_LOAD(slot->record.team_member);
}

static bool is_any_in_doubt(void) {
    HR_EACH_SLOT(slot)
        if (is_in_doubt(check_of(slot)))
            return true;
    return false;
}

/* The threads of a team wait for each other, and free clocks interrupt each at another moment, so
 * their costs add up. But they keep one pace, so once each has been checked, one worker stands for
 * all while no thread is in doubt. Returns its number among the workers. */
static int worker_to_check(int checks_begun) {
    int workers = 0;
    HR_EACH_SLOT(slot)
        workers += is_worker(slot);
    return workers > 0 ? checks_begun % workers : 0;
}

static int64_t tick(void) {
    if (!hr_sample_signal_in_use())
        return INT64_MAX;
    static bool was_any_in_doubt;
    bool any_in_doubt = is_any_in_doubt();
    hr_lock(&hr_slots_lock);
    struct hr_check_time time = hr_follow_check_schedule(any_in_doubt && !was_any_in_doubt);
    hr_unlock(&hr_slots_lock);
    bool is_due = time.is_due && hr_clock_runs();
    was_any_in_doubt = any_in_doubt;
    int chosen = worker_to_check(time.checks_begun), workers = 0;
    HR_EACH_SLOT(slot) {
        bool needs_clock = is_in_doubt(check_of(slot));
        bool has_turn = any_in_doubt || !is_worker(slot) || workers++ == chosen ||
                        is_hardly_checked(check_of(slot));
        if (HR_LOAD(check_of(slot)->free_clock))
            end_check_if_done(slot, is_due);
        else if (((is_due && has_turn) || needs_clock) && !hr_free_clocks_are_forbidden())
            begin_check(slot);
    }
    bool threads_change = hr_nanoseconds(CLOCK_MONOTONIC) - HR_LOAD(thread_ended_ns) < HR_CHECK_NS;
    return threads_change && (is_due || any_in_doubt) && !hr_free_clocks_are_forbidden()
               ? hr_min(time.until_change_ns, NEW_THREADS_NS)
               : time.until_change_ns;
}

static void account(struct hr_slot *slot, bool counts) {
    if (slot->role != HR_ROLE_MPI && hr_options()->sample_period_s > 0)
        hr_count_ticks(&check_of(slot)->pacing, slot->cpu_clock, counts);
}

static void reset(int64_t now) {
    (void)now;
    hr_restart_check_schedule();
    HR_EACH_SLOT(slot) {
        struct thread_check *check = check_of(slot);
        HR_STORE(check->doubtful_ns, 0);
        HR_STORE(check->checked_cpu_ns,
                 slot->state == HR_OCCUPIED ? hr_nanoseconds(slot->cpu_clock) : 0);
        HR_STORE(check->unchecked_ns, 0);
        hr_pacing_reset(&check->pacing);
        if (slot->state == HR_OCCUPIED && hr_sample_signal_in_use())
            count_turns_afresh(check, hr_turns_on_cpu(slot->tid));
    }
}

/* Noticing always takes some tenths of a second, which only tell in a very short run. */
static bool was_noticed_late(const struct thread_check *check, const struct hr_thread *thread) {
    static const double TELLING_SHARE = 0.2, LONG_S = 0.75, TELLING_SHARE_IF_LONG = 0.04;
    double doubtful_s = 1e-9 * (double)HR_LOAD(check->doubtful_ns);
    return doubtful_s >
           (doubtful_s > LONG_S ? TELLING_SHARE_IF_LONG : TELLING_SHARE) * thread->cpu_s;
}

static const char *doubt_about(const struct thread_check *check, const struct hr_thread *thread) {
    if (was_noticed_late(check, thread))
        return "The program fell into lock-step with the kernel's tick, and samples went by the "
               "tick until Headroom noticed. A longer run gives functions truer shares.";
    bool ticks_miss = hr_ticks_miss_cpu_time(&check->pacing, tick_ns);
    if (!hr_free_clocks_are_forbidden())
        return ticks_miss && is_hardly_checked(check)
                   ? "The program runs in lock-step with the kernel's tick, so the shares of "
                     "functions may be far off. Its threads are too brief or too many, or switch "
                     "too often, for samples to leave the tick."
                   : NULL;
    if (ticks_miss)
        return "The program runs in lock-step with the kernel's tick, so the shares of functions "
               "may be far off. Samples need perf_event_open to leave the tick: see `headroom "
               "doctor`.";
    if (hr_watches_the_clock(&check->pacing))
        return "The program reads the clock all the time. If that sets its pace, it is in "
               "lock-step with the kernel's tick, and the shares of functions may be far off. "
               "Samples need perf_event_open to leave the tick: see `headroom doctor`.";
    return NULL;
}

static void collect_rank(const struct hr_snapshot *snapshot) {
    static const double TELLING_PART = 0.1; /* Of the busiest thread's CPU time. */
    double most_s = 0;
    HR_EACH(thread, snapshot->profile, threads)
        most_s = thread->role != HR_ROLE_MPI && thread->cpu_s > most_s ? thread->cpu_s : most_s;
    const char *doubt = NULL;
    HR_EACH(thread, snapshot->profile, threads)
        if (!doubt && thread->cpu_s > TELLING_PART * most_s)
            doubt = doubt_about(check_of(snapshot->slots[thread->thread]), thread);
    if (doubt)
        hr_profile_note(snapshot->profile, HR_NOTE_EXPLAINS, "lock_step", doubt);
}

struct hr_probe hr_lock_step_probe = {
    .thread_bytes = sizeof(struct thread_check),
    .start = start,
    .begin_thread = begin_thread,
    .end_thread = end_thread,
    .account = account,
    .reset = reset,
    .tick = tick,
    .collect_rank = collect_rank,
    .change_signal_stack = change_signal_stack,
};
