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
#include "runtime/probes/sampler/sample_table.h"
#include "runtime/probes/sampler/useful_cpu.h"
#include "runtime/probes/system/files.h"
#include "runtime/probes/system/system_calls.h"
#include "runtime/probes/usage.h"
#include "runtime/threads/sample_signal.h"
#include "runtime/threads/signal_stack.h"

#include <errno.h>
#include <time.h>

/* The rings must be emptied this often to keep up with the highest rate. */
enum { RING_SAMPLES = 256, DRAIN_INTERVAL_NS = 200000000 };

struct thread_sampler {
    timer_t timer;
    bool has_timer;
    int64_t sampled_cpu_ns; /* CPU time that samples have accounted for. */
    uint32_t taken, drained;
    struct hr_activity_history history;
    struct hr_fault_history fault_history;
    struct hr_sample_table *table;
    struct hr_raw_sample ring[RING_SAMPLES];
    struct hr_path path;
};

/* An integer, as arithmetic in the program's threads would set their floating-point flags. */
static int64_t period_ns;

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

static void take_sample(void *context) {
    struct hr_slot *slot = (struct hr_slot *)hr_self;
    struct thread_sampler *sampler = sampler_of(slot);
    /* With a full ring, the next sample stands for this time too. */
    if (sampler->taken - HR_ACQUIRE(sampler->drained) == RING_SAMPLES)
        return;
    struct hr_walk walk;
    hr_walk_from_signal(&walk, context);
    /* The kernel fires at its own tick whatever we ask, so a sample weighs the CPU time it covers.
     */
    int64_t cpu_ns = hr_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    struct hr_raw_sample *sample = &sampler->ring[sampler->taken % RING_SAMPLES];
    *sample = (struct hr_raw_sample){.pc = walk.pc,
                                     .cpu_ns = hr_max(0, cpu_ns - HR_LOAD(sampler->sampled_cpu_ns)),
                                     .pu = sched_getcpu(),
                                     .state = hr_visible_state(&slot->record)};
    struct hr_kernel_call call;
    sample->activity = hr_activity_of(context, &sampler->history, &call);
    HR_STORE(sampler->sampled_cpu_ns, cpu_ns);
    hr_counters_sample(slot, sample->state, sample->counts);
    if (!hr_clock_runs())
        return;
    hr_take_path(&sampler->path, slot, &walk);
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
        describe_call(&call, &sampler->path, &event);
    else if (sample->activity == HR_FAULTS)
        event.repeated = hr_fault_repeats(&sampler->fault_history);
    if (!hr_push_path(hr_sample_paths(slot), &sampler->path, &event)) {
        HR_BUMP(sampler->sampled_cpu_ns, -sample->cpu_ns); /* As with a full ring of samples. */
        return;
    }
    hr_registers_sample(slot, context, sample);
    hr_useful_cpu_sample(slot, sample->cpu_ns);
    HR_PUBLISH(sampler->taken, sampler->taken + 1);
}

static void on_timer(int number, siginfo_t *information, void *context) {
    (void)number;
    struct hr_slot *slot = (struct hr_slot *)hr_self;
    if (!slot || information->si_code != SI_TIMER || information->si_value.sival_ptr != slot)
        return;
    int saved = errno;
    int64_t start = hr_now();
    hr_sanitizer_look_away(true);
    hr_call_on_signal_stack(take_sample, context);
    hr_sanitizer_look_away(false);
    HR_BUMP(slot->own_ticks, hr_now() - start);
    errno = saved;
}

/* Safe in a signal handler. */
static void stop_timers(void) {
    hr_sample_signal_release();
    HR_EACH_SLOT(slot)
        if (HR_ACQUIRE(sampler_of(slot)->has_timer))
            timer_settime(sampler_of(slot)->timer, 0, &(struct itimerspec){0}, NULL);
}

static void on_losing_signal(void) {
    stop_timers();
    hr_note(HR_NOTE_EXPLAINS, "samples",
            "The program handles or ignores SIGURG, which the sampler needs, so functions and "
            "placement cover only the time before it did.");
}

static void start_sampling(void) {
    period_ns = (int64_t)(1e9 * hr_options()->sample_period_s);
    if (period_ns)
        hr_sample_signal_claim(on_timer, on_losing_signal);
}

static void set_timer(struct thread_sampler *sampler, enum hr_signal_stack_kind stack) {
    /* Due at once, so that threads which live for less than a period get their share of ticks. But
     * coroutine libraries install a stack for a moment to make a frame on it, which must last. */
    enum { AT_ONCE_NS = 1000, AFTER_A_MOMENT_NS = 10000000 };
    struct itimerspec schedule = {.it_interval = {period_ns / 1000000000, period_ns % 1000000000}};
    if (stack == HR_STACK_OURS)
        schedule.it_value.tv_nsec = AT_ONCE_NS;
    else if (stack == HR_STACK_PROGRAMS)
        schedule.it_value.tv_nsec = AFTER_A_MOMENT_NS;
    else if (stack == HR_STACK_UNFIT)
        hr_note(HR_NOTE_EXPLAINS, "samples",
                "Some threads were not sampled while they had an alternate signal stack "
                "that is under 5 KiB or is a local variable.");
    else if (stack == HR_STACK_NONE)
        hr_note(HR_NOTE_EXPLAINS, "samples",
                "Some threads were not sampled, as they had no stack for signals.");
    timer_settime(sampler->timer, 0, &schedule, NULL);
}

/* A thread's timer runs only while it has a stack that is fit for samples. */
static void change_signal_stack(struct hr_slot *slot, enum hr_signal_stack_kind before) {
    struct thread_sampler *sampler = sampler_of(slot);
    int saved = errno;
    if (__atomic_load_n(&sampler->has_timer, __ATOMIC_SEQ_CST) && hr_sample_signal_in_use()) {
        /* The next sample must not stand for the time in which there could be none. */
        if (before == HR_STACK_NONE || before == HR_STACK_UNFIT)
            HR_STORE(sampler->sampled_cpu_ns, hr_nanoseconds(CLOCK_THREAD_CPUTIME_ID));
        set_timer(sampler, HR_LOAD(slot->signal_stack_kind));
    }
    errno = saved;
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
    /* The slot's next thread starts at zero, and its first sample takes over the remainder. */
    HR_BUMP(sampler->sampled_cpu_ns, -hr_nanoseconds(CLOCK_THREAD_CPUTIME_ID));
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
        HR_STORE(sampler_of(slot)->sampled_cpu_ns,
                 slot->state == HR_OCCUPIED ? hr_usage_cpu_ns(slot) : 0);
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
    .change_signal_stack = change_signal_stack,
};
