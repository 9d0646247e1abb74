#include "runtime/probes/sampler/sampler.h"

#include "runtime/base/messages.h"
#include "runtime/base/options.h"
#include "runtime/base/sanitizers.h"
#include "runtime/code/modules.h"
#include "runtime/code/static_libgomp.h"
#include "runtime/probes/counters/counters.h"
#include "runtime/probes/memory/repeats.h"
#include "runtime/probes/paths/paths.h"
#include "runtime/probes/registers/registers.h"
#include "runtime/probes/sampler/activity.h"
#include "runtime/probes/sampler/free_clock.h"
#include "runtime/probes/sampler/lock_step.h"
#include "runtime/probes/sampler/sample_table.h"
#include "runtime/probes/sampler/thinning.h"
#include "runtime/probes/sampler/useful_cpu.h"
#include "runtime/probes/sampler/weights.h"
#include "runtime/probes/system/files.h"
#include "runtime/probes/system/system_calls.h"
#include "runtime/probes/unseen/calls.h"
#include "runtime/probes/unseen/work.h"
#include "runtime/probes/usage.h"
#include "runtime/threads/own_time.h"
#include "runtime/threads/sample_signal.h"
#include "runtime/threads/signal_stack.h"

#include <errno.h>
#include <time.h>

/* The rings must be emptied this often to keep up with the highest rate. */
enum { RING_SAMPLES = 256, DRAIN_INTERVAL_NS = 200000000 };

enum { AT_ONCE_NS = 1000 };

struct thread_sampler {
    timer_t timer;
    bool has_timer;
    struct hr_sample_weights weights;
    int64_t last_cpu_ns;  /* At the last sample, less what the slot's earlier threads left. */
    int64_t first_due_ns; /* Negative if the thread's first sample fell due before it began. */
    int skipped;          /* Samples that thinning has left out since the last. */
    int64_t life_ns;      /* What the present thread's samples weigh. */
    int64_t sampled_ns, skipped_ns; /* The sum of all weights, and of each times `skipped`. */
    uint32_t taken, drained;
    struct hr_activity_history history;
    struct hr_fault_history fault_history;
    struct hr_sample_table *table;
    struct hr_raw_sample ring[RING_SAMPLES];
    struct hr_path path;
};

/* An integer, as arithmetic in the program's threads would set their floating-point flags. */
static int64_t period_ns;
static bool thins;

static struct thread_sampler *sampler_of(const struct hr_slot *slot) {
    return hr_probe_data(&hr_sampler_probe, slot);
}

/* The files of MPI and OpenMP are their own affair. */
static void describe_call(struct hr_kernel_call *call, const struct hr_path *path,
                          struct hr_path_event *event) {
    if (call->number < 0)
        call->number = hr_call_made_by(&path->frames);
    event->system_call = (int16_t)call->number;
    if (event->state != HR_USEFUL)
        return;
    event->file = (int16_t)hr_file_of_call(call);
    hr_book_request(event->file, call, event->time);
}

struct delivery {
    enum hr_sample_clock clock;
    const ucontext_t *context;
    int64_t now_ns, cpu_ns; /* The monotonic clock and the thread's, as the handler began. */
};

/* False if there is no room for it. */
static bool keep_sample(struct hr_slot *slot, const ucontext_t *context, struct hr_walk *walk,
                        struct hr_raw_sample *sample, struct hr_kernel_call *call) {
    struct thread_sampler *sampler = sampler_of(slot);
    hr_take_path(&sampler->path, slot, walk);
    sample->pc = sampler->path.frames.addresses[0]; /* For the interpreter, a line of Python. */
    if (sample->state == HR_USEFUL)
        sample->caller = hr_user_caller(&sampler->path);
    struct hr_path_event event = {.time = sample->cpu_ns,
                                  .file = -1,
                                  .slot = (int16_t)slot->position,
                                  .system_call = -1,
                                  .state = (uint8_t)sample->state,
                                  .activity = (uint8_t)sample->activity};
    if (sample->activity == HR_CALLS_SYSTEM)
        describe_call(call, &sampler->path, &event);
    else if (sample->activity == HR_FAULTS)
        event.repeated = hr_fault_repeats(&sampler->fault_history);
    if (!hr_push_path(hr_sample_paths(slot), &sampler->path, &event))
        return false;
    hr_registers_sample(slot, context, walk, sample);
    HR_PUBLISH(sampler->taken, sampler->taken + 1);
    return true;
}

static void start_timer(struct thread_sampler *sampler, int64_t first_ns) {
    enum { SECOND = 1000000000 };
    struct itimerspec schedule = {.it_interval = {period_ns / SECOND, period_ns % SECOND},
                                  .it_value = {first_ns / SECOND, first_ns % SECOND}};
    timer_settime(sampler->timer, 0, &schedule, NULL);
}

/* For the thread's own handler. The program may be taking the signal over just now. */
static void move_timer(struct thread_sampler *sampler, int64_t first_ns) {
    start_timer(sampler, first_ns);
    if (!hr_sample_signal_in_use())
        start_timer(sampler, 0);
}

/* A timer cannot be set to the past. So it was set to the first tick, which is too late if another
 * would have come between, had the thread been there. */
static bool came_too_late(const struct hr_slot *slot, int64_t cpu_ns) {
    struct thread_sampler *sampler = sampler_of(slot);
    int64_t late_ns = cpu_ns - slot->entry_cpu_ns - sampler->first_due_ns;
    sampler->first_due_ns = 0;
    if (slot->signal_stack_kind == HR_STACK_OURS)
        move_timer(sampler, hr_max(period_ns - late_ns, AT_ONCE_NS));
    return late_ns > hr_tick_ns();
}

static bool may_thin(const struct hr_slot *slot) {
    return thins && HR_LOAD(sampler_of(slot)->has_timer) && !hr_has_free_clock(slot) &&
           hr_is_fit_for_samples(slot->signal_stack_kind);
}

/* After a sample of this weight. Unless it is moved, the timer goes on at its period. */
static void plan_next_sample(const struct hr_slot *slot, int64_t now_ns, int64_t weight_ns) {
    struct thread_sampler *sampler = sampler_of(slot);
    HR_BUMP(sampler->life_ns, weight_ns);
    HR_BUMP(sampler->sampled_ns, weight_ns);
    HR_BUMP(sampler->skipped_ns, sampler->skipped * weight_ns);
    sampler->skipped = 0;
    if (!may_thin(slot))
        return;
    int64_t tick_ns = hr_tick_ns(), ticks_in_period = hr_max(period_ns / tick_ns, 1);
    int64_t tick = (now_ns + tick_ns / 4) / tick_ns, period = tick / ticks_in_period;
    struct hr_thread_past past = {sampler->life_ns, sampler->history.system_ns,
                                  slot->record.polls.failed, hr_useful_cpu_is_guessed(slot)};
    sampler->skipped = hr_registers_skip(slot, hr_periods_to_next_sample(past, period) - 1);
    int64_t next_tick = (period + sampler->skipped + 1) * ticks_in_period;
    if (sampler->skipped)
        move_timer(sampler, (next_tick - tick) * tick_ns - tick_ns / 2);
}

static int64_t weigh(const struct hr_slot *slot, const struct delivery *delivery) {
    struct hr_sample_weights *weights = &sampler_of(slot)->weights;
    HR_STORE(weights->booked_ns, hr_max(HR_LOAD(weights->booked_ns), slot->entry_cpu_ns));
    return delivery->clock == HR_TICK
               ? hr_weigh_tick(weights, delivery->cpu_ns, hr_max(period_ns, hr_tick_ns()))
               : hr_weigh_free_sample(weights, delivery->cpu_ns, hr_free_period_ns());
}

/* Tells what the thread was doing, and whether this signal is to be a sample of that. */
static bool is_wanted(const struct hr_slot *slot, const struct delivery *delivery,
                      const struct hr_walk *walk, enum hr_activity *activity,
                      struct hr_kernel_call *call) {
    struct thread_sampler *sampler = sampler_of(slot);
    *activity = HR_COMPUTES;
    if (delivery->clock == HR_TICK) {
        *activity = hr_activity_of(delivery->context, &sampler->history, call);
        if (sampler->first_due_ns < 0 && came_too_late(slot, delivery->cpu_ns))
            return false;
    }
    if (*activity != HR_COMPUTES)
        return true;
    hr_check_for_lock_step(slot, delivery->clock, walk->pc, hr_walk_sp(walk));
    return delivery->clock == hr_clock_in_charge(slot);
}

static void take_sample(void *delivered) {
    const struct delivery *delivery = delivered;
    struct hr_slot *slot = (struct hr_slot *)hr_self;
    struct thread_sampler *sampler = sampler_of(slot);
    bool is_own_work = hr_does_own_work;
    hr_does_own_work = false; /* A handler of the program's may have jumped out of that. */
    /* With a full ring, the next sample stands for this time too. */
    if (sampler->taken - HR_ACQUIRE(sampler->drained) == RING_SAMPLES)
        return;
    struct hr_walk walk;
    hr_walk_from_signal(&walk, delivery->context);
    struct hr_raw_sample *sample = &sampler->ring[sampler->taken % RING_SAMPLES];
    *sample =
        (struct hr_raw_sample){.pu = sched_getcpu(), .state = hr_sampled_state(&slot->record)};
    struct hr_kernel_call call = {0};
    if (!is_wanted(slot, delivery, &walk, &sample->activity, &call) ||
        (sample->cpu_ns = weigh(slot, delivery)) == 0)
        return;
    int64_t since_last_ns = hr_max(0, delivery->cpu_ns - HR_LOAD(sampler->last_cpu_ns));
    hr_counters_sample(slot, sample);
    if (hr_clock_runs()) {
        const struct hr_loaded_module *module = hr_module_at(walk.pc);
        if (is_own_work || (module && module->is_own)) {
            HR_BUMP(slot->own_time.samples, 1);
            HR_BUMP(slot->own_time.sampled_ns, sample->cpu_ns);
        } else if (!keep_sample(slot, delivery->context, &walk, sample, &call)) {
            HR_BUMP(sampler->weights.booked_ns, -sample->cpu_ns); /* As with a full ring. */
            return;
        } else if (sample->state == HR_USEFUL) {
            hr_look_for_unseen_call(&sampler->path.frames, module, sample->cpu_ns);
        } else {
            hr_look_for_unseen_work(slot, module, sample->state, sample->cpu_ns);
        }
        hr_useful_cpu_sample(slot, since_last_ns);
        plan_next_sample(slot, delivery->now_ns, sample->cpu_ns);
    }
    HR_STORE(sampler->last_cpu_ns, delivery->cpu_ns);
}

static void book_own_time(struct hr_slot *slot, const struct delivery *delivery) {
    /* The kernel's part cannot be timed from here: about this much for a signal, and for the free
     * clock an interrupt as well. */
    static const int64_t DELIVERY_NS[HR_SAMPLE_CLOCKS] = {2000, 6000};
    int64_t spent_ns = hr_nanoseconds(CLOCK_MONOTONIC) - delivery->now_ns;
    if (spent_ns > HR_LONGEST_BRIEF_WORK_NS)
        spent_ns = hr_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - delivery->cpu_ns;
    spent_ns = hr_clock_runs() ? spent_ns + DELIVERY_NS[delivery->clock] : 0;
    HR_BUMP(slot->own_time.signals_ns, spent_ns);
    HR_BUMP(slot->own_time.free_signals_ns, delivery->clock == HR_FREE_CLOCK ? spent_ns : 0);
}

static void on_signal(int number, siginfo_t *information, void *context) {
    (void)number;
    struct hr_slot *slot = hr_own_slot();
    bool is_tick = information->si_code == SI_TIMER && information->si_value.sival_ptr == slot;
    if (!slot || !(is_tick || hr_is_from_free_clock(information)))
        return;
    int saved = errno;
    int64_t now_ns = hr_nanoseconds(CLOCK_MONOTONIC);
    struct delivery delivery = {is_tick ? HR_TICK : HR_FREE_CLOCK, context, now_ns,
                                hr_nanoseconds(CLOCK_THREAD_CPUTIME_ID)};
    hr_sanitizer_look_away(true);
    hr_call_on_signal_stack(take_sample, &delivery);
    hr_sanitizer_look_away(false);
    book_own_time(slot, &delivery);
    errno = saved;
}

/* Safe in a signal handler. */
static void stop_timers(void) {
    hr_sample_signal_release();
    hr_stop_free_clocks();
    HR_EACH_SLOT(slot)
        if (HR_ACQUIRE(sampler_of(slot)->has_timer))
            start_timer(sampler_of(slot), 0);
}

static void on_losing_signal(void) {
    stop_timers();
    hr_note(HR_NOTE_EXPLAINS, "samples",
            "The program handles or ignores SIGURG, which the sampler needs, so functions and "
            "placement cover only the time before it did.");
}

static void start_sampling(void) {
    period_ns = (int64_t)(1e9 * hr_options()->sample_period_s);
    thins = hr_options()->thins_samples;
    if (period_ns)
        hr_sample_signal_claim(on_signal, on_losing_signal);
}

static void set_timer(struct thread_sampler *sampler, enum hr_signal_stack_kind stack) {
    /* Coroutine libraries install a stack for a moment to make a frame on it, which must last. */
    enum { AFTER_A_MOMENT_NS = 10000000 };
    int64_t first_ns = 0;
    if (stack == HR_STACK_OURS)
        first_ns = hr_max(sampler->first_due_ns, AT_ONCE_NS);
    else if (stack == HR_STACK_PROGRAMS)
        first_ns = AFTER_A_MOMENT_NS;
    else if (stack == HR_STACK_UNFIT)
        hr_note(HR_NOTE_EXPLAINS, "samples",
                "Some threads were not sampled while they had an alternate signal stack "
                "that is under 5 KiB or is a local variable.");
    else if (stack == HR_STACK_NONE)
        hr_note(HR_NOTE_EXPLAINS, "samples",
                "Some threads were not sampled, as they had no stack for signals.");
    start_timer(sampler, first_ns);
}

static void skip_to(struct thread_sampler *sampler, int64_t cpu_ns) {
    HR_STORE(sampler->weights.booked_ns, cpu_ns);
    HR_STORE(sampler->last_cpu_ns, cpu_ns);
}

/* A thread's timer runs only while it has a stack that is fit for samples. */
static void change_signal_stack(struct hr_slot *slot, enum hr_signal_stack_kind before) {
    struct thread_sampler *sampler = sampler_of(slot);
    int saved = errno;
    if (__atomic_load_n(&sampler->has_timer, __ATOMIC_SEQ_CST) && hr_sample_signal_in_use()) {
        /* The next sample must not stand for the time in which there could be none. */
        if (before == HR_STACK_NONE || before == HR_STACK_UNFIT)
            skip_to(sampler, hr_nanoseconds(CLOCK_THREAD_CPUTIME_ID));
        sampler->first_due_ns = 0;
        set_timer(sampler, HR_LOAD(slot->signal_stack_kind));
    }
    errno = saved;
}

/* Every moment of a new thread's life must be as likely to be sampled as any other, as if the timer
 * had run for ever. Steps of the golden ratio spread successive threads evenly over a period. */
static int64_t first_due_ns(void) {
    enum { FRACTION_BITS = 16 };
    static uint64_t threads; /* Guarded by hr_slots_lock. */
    if (period_ns <= hr_tick_ns())
        return 0;
    return (period_ns * (int64_t)hr_spread(++threads, FRACTION_BITS) >> FRACTION_BITS) -
           hr_tick_ns();
}

static void begin_thread(struct hr_slot *slot) {
    struct thread_sampler *sampler = sampler_of(slot);
    if (!hr_sample_signal_in_use() || slot->role == HR_ROLE_MPI)
        return;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = HR_SAMPLE_SIGNAL,
                             .sigev_value.sival_ptr = slot};
    event._sigev_un._tid = slot->tid;
    if (timer_create(slot->cpu_clock, &event, &sampler->timer) != 0) {
        hr_note(HR_NOTE_EXPLAINS, "samples",
                "Some threads were not sampled: the kernel refused a timer. See "
                "`ulimit -i`.");
        return;
    }
    if (slot->role != HR_ROLE_MAIN && slot->tid == gettid())
        sampler->first_due_ns = first_due_ns();
    __atomic_store_n(&sampler->has_timer, true, __ATOMIC_SEQ_CST);
    /* The thread may be changing its stack just now. */
    enum hr_signal_stack_kind stack;
    do {
        stack = __atomic_load_n(&slot->signal_stack_kind, __ATOMIC_SEQ_CST);
        set_timer(sampler, stack);
    } while (stack != __atomic_load_n(&slot->signal_stack_kind, __ATOMIC_SEQ_CST));
}

static void end_thread(struct hr_slot *slot) {
    struct thread_sampler *sampler = sampler_of(slot);
    if (!sampler->has_timer)
        return;
    HR_STORE(sampler->has_timer, false);
    sampler->history = (struct hr_activity_history){0};
    timer_delete(sampler->timer);
    sampler->first_due_ns = sampler->skipped = 0;
    HR_STORE(sampler->life_ns, 0);
    HR_STORE(sampler->weights.booked_ns,
             hr_max(HR_LOAD(sampler->weights.booked_ns), slot->entry_cpu_ns));
    hr_pass_weight_on(&sampler->weights, slot->exit_cpu_ns);
    /* The slot's next thread starts at zero. */
    HR_BUMP(sampler->last_cpu_ns, -hr_nanoseconds(CLOCK_THREAD_CPUTIME_ID));
}

static void drain_thread(struct thread_sampler *sampler) {
    uint32_t taken = HR_ACQUIRE(sampler->taken);
    if (taken == sampler->drained)
        return;
    if (!sampler->table && !(sampler->table = hr_sample_table_create()))
        hr_note(HR_NOTE_EXPLAINS, "samples", "Samples were lost because memory ran out.");
    for (uint32_t next = sampler->drained; sampler->table && next != taken; next++)
        hr_sample_table_add(sampler->table, &sampler->ring[next % RING_SAMPLES]);
    HR_PUBLISH(sampler->drained, taken);
}

static void drain_all_threads(void) {
    HR_EACH_SLOT(slot) {
        drain_thread(sampler_of(slot));
        hr_note_static_libgomp((uintptr_t)HR_LOAD(slot->start));
    }
}

static void drain(void) { hr_with_fresh_modules(drain_all_threads); }

static int64_t tick(void) {
    drain();
    return DRAIN_INTERVAL_NS;
}

static void reset(int64_t now) {
    (void)now;
    hr_lock(&hr_modules_lock);
    HR_EACH_SLOT(slot) {
        HR_PUBLISH(sampler_of(slot)->drained, HR_ACQUIRE(sampler_of(slot)->taken));
        if (sampler_of(slot)->table)
            hr_sample_table_clear(sampler_of(slot)->table);
        skip_to(sampler_of(slot), slot->state == HR_OCCUPIED ? hr_usage_cpu_ns(slot) : 0);
        HR_STORE(sampler_of(slot)->weights.inherited_ns, 0);
        HR_STORE(sampler_of(slot)->life_ns, 0);
        HR_STORE(sampler_of(slot)->sampled_ns, 0);
        HR_STORE(sampler_of(slot)->skipped_ns, 0);
    }
    hr_unlock(&hr_modules_lock);
}

static void collect_thread(const struct hr_snapshot *snapshot, struct hr_slot *slot,
                           struct hr_thread *thread) {
    struct hr_profile *profile = snapshot->profile;
    size_t pus_before = profile->thread_pus.count;
    hr_lock(&hr_modules_lock);
    if (sampler_of(slot)->table)
        hr_sample_table_collect(sampler_of(slot)->table, profile, thread);
    hr_unlock(&hr_modules_lock);
    /* Of a thread that no sample caught, the kernel still knows where it last ran. */
    if (profile->thread_pus.count == pus_before && thread->cpu_s > 0 &&
        hr_usage_last_pu(slot) >= 0) {
        struct hr_thread_pu *row = HR_ADD(profile, thread_pus);
        if (row)
            *row = (struct hr_thread_pu){thread->rank, thread->thread, hr_usage_last_pu(slot),
                                         thread->cpu_s};
    }
}

static void collect_rank(const struct hr_snapshot *snapshot) {
    double sampled_ns = 1, skipped_ns = 0;
    HR_EACH_SLOT(slot) {
        sampled_ns += (double)HR_LOAD(sampler_of(slot)->sampled_ns);
        skipped_ns += (double)HR_LOAD(sampler_of(slot)->skipped_ns);
    }
    snapshot->rank->sample_period_s = hr_options()->sample_period_s * (1 + skipped_ns / sampled_ns);
}

struct hr_probe hr_sampler_probe = {
    .thread_bytes = sizeof(struct thread_sampler),
    .start = start_sampling,
    .stop = stop_timers,
    .begin_thread = begin_thread,
    .end_thread = end_thread,
    .reset = reset,
    .tick = tick,
    .flush = drain,
    .collect_thread = collect_thread,
    .collect_rank = collect_rank,
    .change_signal_stack = change_signal_stack,
};
