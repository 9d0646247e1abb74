#include "runtime/sampler/sampler.h"

#include "runtime/core/loader.h"
#include "runtime/core/messages.h"
#include "runtime/core/options.h"
#include "runtime/core/own_stack.h"
#include "runtime/core/sanitizers.h"
#include "runtime/core/slots.h"
#include "runtime/life/life.h"
#include "runtime/sampler/modules.h"
#include "runtime/sampler/signal_stack.h"
#include "runtime/sampler/static_libgomp.h"
#include "runtime/sampler/unwind.h"

#include <dlfcn.h>
#include <errno.h>

static bool sampling;

static void take_sample(void *context) {
    struct hr_slot *slot = (struct hr_slot *)hr_self;
    struct hr_thread_sampler *sampler = &slot->sampler;
    /* With a full ring, the next sample stands for this time too. */
    if (sampler->taken - HR_ACQUIRE(sampler->drained) == HR_RING_SAMPLES)
        return;
    struct hr_frame frame = hr_interrupted_frame(context);
    /* The kernel fires at its own tick whatever we ask, so a sample weighs the CPU time it covers.
     */
    int64_t cpu_ns = hr_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    struct hr_raw_sample *sample = &sampler->ring[sampler->taken % HR_RING_SAMPLES];
    *sample = (struct hr_raw_sample){.pc = frame.pc,
                                     .cpu_ns = hr_max(0, cpu_ns - HR_LOAD(sampler->sampled_cpu_ns)),
                                     .pu = sched_getcpu(),
                                     .state = hr_visible_state(&slot->record)};
    HR_STORE(sampler->sampled_cpu_ns, cpu_ns);
    hr_counters_sample(&slot->counters, sample->state, sample->counts);
    if (!hr_clock_runs())
        return;
    if (sample->state == HR_USEFUL)
        sample->caller = hr_user_caller(frame, slot->stack_low, slot->stack_high);
    HR_PUBLISH(sampler->taken, sampler->taken + 1);
}

void hr_sampler_on_timer(int number, siginfo_t *information, void *context) {
    (void)number;
    struct hr_slot *slot = (struct hr_slot *)hr_self;
    if (!slot || information->si_code != SI_TIMER || information->si_value.sival_ptr != slot)
        return;
    int saved = errno;
    int64_t start = hr_now();
    hr_sanitizer_look_away(true);
    hr_call_on_signal_stack(take_sample, context);
    hr_sanitizer_look_away(false);
    HR_BUMP(slot->sampler.handler_ticks, hr_now() - start);
    errno = saved;
}

bool hr_sampler_runs(void) { return HR_LOAD(sampling); }

void hr_sampler_stop(void) {
    HR_STORE(sampling, false);
    HR_EACH_SLOT(slot)
        if (HR_ACQUIRE(slot->sampler.has_timer))
            timer_settime(slot->sampler.timer, 0, &(struct itimerspec){0}, NULL);
}

void hr_sampler_yield(void) {
    hr_sampler_stop();
    hr_note("samples",
            "The program handles or ignores SIGURG, which the sampler needs, so functions and "
            "placement cover only the time before it did.");
}

void hr_sampler_start(void) {
    struct sigaction installed;
    if (hr_options()->sample_period_s == 0 || sigaction(HR_SAMPLE_SIGNAL, NULL, &installed) != 0)
        return;
    if (installed.sa_handler == SIG_DFL)
        HR_STORE(sampling, true);
    else
        hr_sampler_yield();
}

static void set_timer(struct hr_thread_sampler *sampler, enum hr_sample_stack stack) {
    /* Due at once, so that threads which live for less than a period get their share of ticks. But
     * coroutine libraries install a stack for a moment to make a frame on it, which must last. */
    enum { AT_ONCE_NS = 1000, AFTER_A_MOMENT_NS = 10000000 };
    int64_t period = (int64_t)(1e9 * hr_options()->sample_period_s);
    struct itimerspec schedule = {.it_interval = {period / 1000000000, period % 1000000000}};
    if (stack == HR_STACK_OURS)
        schedule.it_value.tv_nsec = AT_ONCE_NS;
    else if (stack == HR_STACK_PROGRAMS)
        schedule.it_value.tv_nsec = AFTER_A_MOMENT_NS;
    else if (stack == HR_STACK_UNFIT)
        hr_note("samples", "Some threads were not sampled while they had an alternate signal stack "
                           "that is under 5 KiB or is a local variable.");
    else if (stack == HR_STACK_NONE)
        hr_note("samples", "Some threads were not sampled, as they had no stack for signals.");
    timer_settime(sampler->timer, 0, &schedule, NULL);
}

void hr_sampler_use_stack(struct hr_thread_sampler *sampler, enum hr_sample_stack stack) {
    int saved = errno;
    enum hr_sample_stack before = __atomic_exchange_n(&sampler->stack, stack, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&sampler->has_timer, __ATOMIC_SEQ_CST) && HR_LOAD(sampling)) {
        /* The next sample must not stand for the time in which there could be none. */
        if (before == HR_STACK_NONE || before == HR_STACK_UNFIT)
            HR_STORE(sampler->sampled_cpu_ns, hr_nanoseconds(CLOCK_THREAD_CPUTIME_ID));
        set_timer(sampler, stack);
    }
    errno = saved;
}

void hr_sampler_begin_life(struct hr_slot *slot) {
    struct hr_thread_sampler *sampler = &slot->sampler;
    if (!HR_LOAD(sampling) || slot->role == HR_ROLE_MPI)
        return;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = HR_SAMPLE_SIGNAL,
                             .sigev_value.sival_ptr = slot};
    event._sigev_un._tid = slot->tid;
    if (timer_create(slot->cpu_clock, &event, &sampler->timer) != 0) {
        hr_note("samples", "Some threads were not sampled: the kernel refused a timer. See "
                           "`ulimit -i`.");
        return;
    }
    __atomic_store_n(&sampler->has_timer, true, __ATOMIC_SEQ_CST);
    /* The thread may be changing its stack just now. */
    enum hr_sample_stack stack;
    do {
        stack = __atomic_load_n(&sampler->stack, __ATOMIC_SEQ_CST);
        set_timer(sampler, stack);
    } while (stack != __atomic_load_n(&sampler->stack, __ATOMIC_SEQ_CST));
}

void hr_sampler_unblock(void) {
    if (!HR_LOAD(sampling))
        return;
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, HR_SAMPLE_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
}

void hr_sampler_end_life(struct hr_slot *slot) {
    struct hr_thread_sampler *sampler = &slot->sampler;
    if (!sampler->has_timer)
        return;
    HR_STORE(sampler->has_timer, false);
    timer_delete(sampler->timer);
    /* The slot's next thread starts at zero, and its first sample takes over the remainder. */
    HR_BUMP(sampler->sampled_cpu_ns, -hr_nanoseconds(CLOCK_THREAD_CPUTIME_ID));
}

static void drain_thread(struct hr_thread_sampler *sampler) {
    uint32_t taken = HR_ACQUIRE(sampler->taken);
    if (taken == sampler->drained)
        return;
    if (!sampler->table && !(sampler->table = hr_sample_table_create()))
        hr_note("samples", "Samples were lost because memory ran out.");
    for (uint32_t next = sampler->drained; sampler->table && next != taken; next++)
        hr_sample_table_add(sampler->table, &sampler->ring[next % HR_RING_SAMPLES]);
    HR_PUBLISH(sampler->drained, taken);
}

static void drain_all_threads(void) {
    HR_EACH_SLOT(slot) {
        drain_thread(&slot->sampler);
        hr_note_static_libgomp((uintptr_t)HR_LOAD(slot->start));
    }
}

static void refresh_and_drain(void *unused) {
    (void)unused;
    hr_sanitizer_look_away(true);
    hr_modules_refresh(drain_all_threads);
    hr_sanitizer_look_away(false);
}

void hr_sampler_drain(void) { hr_call_uninterrupted(refresh_and_drain, NULL); }

void hr_sampler_clear(void) {
    hr_lock(&hr_modules_lock);
    HR_EACH_SLOT(slot) {
        HR_PUBLISH(slot->sampler.drained, HR_ACQUIRE(slot->sampler.taken));
        if (slot->sampler.table)
            hr_sample_table_clear(slot->sampler.table);
        HR_STORE(slot->sampler.sampled_cpu_ns,
                 slot->tenancy == HR_RUNNING ? slot->usage.last[HR_CPU_NS] : 0);
    }
    hr_unlock(&hr_modules_lock);
}

void hr_sampler_collect_thread(struct hr_slot *slot, struct hr_profile *profile,
                               const struct hr_thread *thread) {
    size_t pus_before = profile->thread_pus.count;
    hr_lock(&hr_modules_lock);
    if (slot->sampler.table)
        hr_sample_table_collect(slot->sampler.table, profile, thread);
    hr_unlock(&hr_modules_lock);
    /* Of a thread that no sample caught, the kernel still knows where it last ran. */
    if (profile->thread_pus.count == pus_before && thread->cpu_s > 0 && slot->usage.last_pu >= 0) {
        struct hr_thread_pu *row = HR_ADD(profile, thread_pus);
        if (row)
            *row = (struct hr_thread_pu){thread->rank, thread->thread, slot->usage.last_pu,
                                         thread->cpu_s};
    }
}

/* Samples must be given to a library before another can take its addresses. dlopen is left alone,
 * because where it searches depends on who calls it. */
HR_EXPORT int dlclose(void *handle) {
    if (hr_is_measuring())
        hr_sampler_drain();
    hr_modules_count_unloader(1);
    int failure = HR_NEXT(dlclose)(handle);
    HR_BUMP(hr_unload_calls, 1);
    if (hr_is_measuring())
        hr_sampler_drain();
    hr_modules_count_unloader(-1);
    return failure;
}
