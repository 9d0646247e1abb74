#include "runtime/probes/sampler/lock_step.h"

#include "runtime/base/options.h"
#include "runtime/code/eh_frame.h"
#include "runtime/code/modules.h"
#include "runtime/probes/sampler/free_clock.h"
#include "runtime/probes/sampler/pacing.h"
#include "runtime/threads/sample_signal.h"

enum { MS = 1000000 };
/* Free clocks cost about as much as samples, so the pauses between checks grow with the run. */
enum { FIRST_CHECK_NS = 600 * MS, CHECK_NS = 300 * MS, AGE_OVER_PAUSE = 5 };
static const int64_t SHORTEST_PAUSE_NS = 400 * (int64_t)MS, LONGEST_PAUSE_NS = 8000 * (int64_t)MS;
/* A thread that has used less CPU time since its last check is not worth another. */
enum { BUSY_NS = 20 * MS };
/* A check goes on until it has this many of the free clock's signals, or they stop coming. */
enum { SIGNALS_IN_CHECK = 64 };

struct thread_check {
    void *free_clock;  /* Whoever takes it from here closes it. */
    int stack_changes; /* Or any other reason why a clock that is being opened must not run. */
    int signals, signals_at_tick; /* Of the free clock, in this check. */
    int64_t checked_cpu_ns;
    int64_t unchecked_ns; /* How long the thread had run on the tick alone before this check. */
    int64_t doubtful_ns;  /* The sum of those after which it was found in lock-step. */
    struct hr_agreement agreement;
    struct hr_pacing pacing;
};

static int64_t tick_ns, free_period_ns;
/* On the monotonic clock. Guarded by hr_slots_lock. */
static int64_t window_start_ns, check_start_ns, check_end_ns;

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
    hr_free_clocks_prepare();
}

enum hr_sample_clock hr_clock_in_charge(const struct hr_slot *slot) {
    const struct thread_check *check = check_of(slot);
    return HR_LOAD(check->free_clock) && HR_LOAD(check->agreement.verdict) != HR_CLOCKS_AGREE
               ? HR_FREE_CLOCK
               : HR_TICK;
}

static uintptr_t function_at(uintptr_t pc) {
    if (!hr_modules_hold())
        return 0;
    uintptr_t function = hr_function_start(pc);
    hr_modules_release();
    return function;
}

void hr_check_for_lock_step(const struct hr_slot *slot, enum hr_sample_clock clock, uintptr_t pc,
                            uintptr_t sp) {
    struct thread_check *check = check_of(slot);
    if (HR_LOAD(check->free_clock)) {
        HR_BUMP(check->signals, clock == HR_FREE_CLOCK && check->signals < SIGNALS_IN_CHECK);
        hr_agreement_add(&check->agreement, clock, function_at(pc), pc);
        if (check->agreement.verdict == HR_CLOCKS_SURELY_DIFFER)
            HR_BUMP(check->doubtful_ns,
                    __atomic_exchange_n(&check->unchecked_ns, 0, __ATOMIC_RELAXED));
    } else if (hr_free_clocks_are_forbidden() && slot->record.state == HR_USEFUL) {
        hr_look_for_pacing(&check->pacing, sp, slot->stack_low, slot->stack_high);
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

static void begin_thread(struct hr_slot *slot) {
    HR_STORE(check_of(slot)->checked_cpu_ns, 0);
    hr_pacing_begin_thread(&check_of(slot)->pacing);
}

static bool can_take_samples(const struct hr_slot *slot) {
    enum hr_signal_stack_kind stack = __atomic_load_n(&slot->signal_stack_kind, __ATOMIC_SEQ_CST);
    return slot->state == HR_OCCUPIED && slot->role != HR_ROLE_MPI && hr_sample_signal_in_use() &&
           (stack == HR_STACK_OURS || stack == HR_STACK_PROGRAMS);
}

static void begin_check(struct hr_slot *slot) {
    struct thread_check *check = check_of(slot);
    hr_lock(&hr_slots_lock);
    int changes = __atomic_load_n(&check->stack_changes, __ATOMIC_SEQ_CST);
    pid_t thread = slot->tid;
    int64_t unchecked_ns = can_take_samples(slot)
                               ? hr_nanoseconds(slot->cpu_clock) - HR_LOAD(check->checked_cpu_ns)
                               : 0;
    bool opens = unchecked_ns >= BUSY_NS && hr_free_clock_may_open();
    bool is_first_check = check_start_ns == window_start_ns;
    hr_unlock(&hr_slots_lock);
    void *clock = opens ? hr_free_clock_open(thread, free_period_ns) : NULL;
    if (!clock)
        return;
    HR_STORE(check->signals, 0);
    check->signals_at_tick = 0;
    HR_STORE(check->unchecked_ns, is_first_check ? 0 : unchecked_ns);
    __atomic_store_n(&check->free_clock, clock, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&check->stack_changes, __ATOMIC_SEQ_CST) != changes)
        close_clock(check);
}

static void end_check_if_done(struct hr_slot *slot) {
    struct thread_check *check = check_of(slot);
    int signals = HR_LOAD(check->signals);
    bool wants_more = signals < SIGNALS_IN_CHECK && signals > check->signals_at_tick;
    check->signals_at_tick = signals;
    if (wants_more || hr_clock_in_charge(slot) == HR_FREE_CLOCK)
        return;
    close_clock(check);
    hr_lock(&hr_slots_lock);
    if (slot->state == HR_OCCUPIED)
        HR_STORE(check_of(slot)->checked_cpu_ns, hr_nanoseconds(slot->cpu_clock));
    hr_unlock(&hr_slots_lock);
}

/* Whether a check is due, and the nanoseconds until that changes. */
static bool follow_schedule(int64_t *until_change) {
    int64_t now = hr_nanoseconds(CLOCK_MONOTONIC);
    hr_lock(&hr_slots_lock);
    int64_t next = check_end_ns + hr_clamp((check_end_ns - window_start_ns) / AGE_OVER_PAUSE,
                                           SHORTEST_PAUSE_NS, LONGEST_PAUSE_NS);
    if (now >= next) {
        check_start_ns = now;
        check_end_ns = now + CHECK_NS;
    }
    bool is_due = now < check_end_ns;
    *until_change = (is_due ? check_end_ns : next) - now;
    hr_unlock(&hr_slots_lock);
    return is_due;
}

static int64_t tick(void) {
    if (!hr_sample_signal_in_use())
        return INT64_MAX;
    int64_t until_change;
    bool is_due = follow_schedule(&until_change) && hr_clock_runs();
    HR_EACH_SLOT(slot) {
        bool is_open = HR_LOAD(check_of(slot)->free_clock);
        if (is_due && !is_open && !hr_free_clocks_are_forbidden())
            begin_check(slot);
        else if (!is_due && is_open)
            end_check_if_done(slot);
    }
    return until_change;
}

static void account(struct hr_slot *slot, bool counts) {
    if (slot->role != HR_ROLE_MPI && hr_options()->sample_period_s > 0)
        hr_count_ticks(&check_of(slot)->pacing, slot->cpu_clock, counts);
}

static void reset(int64_t now) {
    (void)now;
    window_start_ns = check_start_ns = hr_nanoseconds(CLOCK_MONOTONIC);
    check_end_ns = check_start_ns + FIRST_CHECK_NS;
    HR_EACH_SLOT(slot) {
        struct thread_check *check = check_of(slot);
        HR_STORE(check->doubtful_ns, 0);
        HR_STORE(check->checked_cpu_ns,
                 slot->state == HR_OCCUPIED ? hr_nanoseconds(slot->cpu_clock) : 0);
        hr_pacing_reset(&check->pacing);
    }
}

static const char *doubt_about(const struct thread_check *check, const struct hr_thread *thread) {
    static const double TELLING_SHARE = 0.2;
    if (1e-9 * (double)HR_LOAD(check->doubtful_ns) > TELLING_SHARE * thread->cpu_s)
        return "The program fell into lock-step with the kernel's tick, and samples went by the "
               "tick until Headroom noticed. A longer run gives functions truer shares.";
    if (!hr_free_clocks_are_forbidden())
        return NULL;
    if (hr_ticks_miss_cpu_time(&check->pacing, tick_ns))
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
    .end_thread = withdraw_clock,
    .account = account,
    .reset = reset,
    .tick = tick,
    .collect_rank = collect_rank,
    .change_signal_stack = change_signal_stack,
};
