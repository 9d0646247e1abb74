#include "runtime/process/service.h"

#include "runtime/base/arch/arch.h"
#include "runtime/base/loader.h"
#include "runtime/base/messages.h"
#include "runtime/base/own_descriptors.h"
#include "runtime/base/own_stack.h"
#include "runtime/base/this_process.h"
#include "runtime/probes/counters/seccomp.h"
#include "runtime/process/disk.h"
#include "runtime/process/exit.h"
#include "runtime/process/saving.h"
#include "runtime/process/window.h"
#include "runtime/threads/own_time.h"
#include "runtime/threads/probe.h"

#include <locale.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const int64_t LONGEST_TICK_NS = 1000000000;

enum { POLL_NS = 200000 };

static bool running;

struct own_thread {
    pthread_t handle;
    pid_t id;
    clockid_t cpu_clock;
    /* It outlives main, so without this pointer valgrind would report a possible leak. */
    const void *volatile vector;
};

/* See own_descriptors.h for the keeper. Without it, the server shares the program's table. */
enum { SERVER, KEEPER, OWN_THREADS };
static struct own_thread threads[OWN_THREADS];
static sem_t threads_are_counted;

static enum request_stage { NONE, CLAIMED, POSTED, SAVED, FAILED } request_stage;
static struct hr_ending requested;

/* In the program's locale, fnmatch and strerror may call malloc. glibc's "C" is a constant. */
static locale_t use_plain_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void prepare_for_save(void *is_last) {
    if (*(bool *)is_last)
        hr_window_close();
    HR_TELL_PROBES(flush);
}

bool hr_save_in_this_thread(const struct hr_ending *ending, struct hr_profile *kept) {
    locale_t before = use_plain_locale();
    hr_with_own_descriptors(prepare_for_save, &(bool){ending->last});
    bool saved = hr_output_save(ending, kept);
    uselocale(before);
    return saved;
}

/* Returns the nanoseconds until a probe wants the next. */
static int64_t tick(void) {
    int64_t until_next = LONGEST_TICK_NS;
    HR_EACH_PROBE(probe)
        if (probe->tick)
            until_next = hr_min(until_next, probe->tick());
    return until_next;
}

static bool a_probe_wants_save(void) {
    bool wanted = false;
    HR_EACH_PROBE(probe)
        wanted |= probe->wants_save && probe->wants_save();
    return wanted;
}

/* False if a tick was asked for meanwhile. */
static bool sleep_for(int64_t nanoseconds) {
    int64_t end = hr_nanoseconds(CLOCK_REALTIME) + nanoseconds;
    struct timespec deadline = {end / 1000000000, end % 1000000000};
    return sem_timedwait(&hr_tick_requests, &deadline) != 0;
}

/* Returns the nanoseconds until a probe wants the next. */
static int64_t glance(void) {
    int64_t pause = HR_WITH_NEXT_TICK;
    HR_EACH_PROBE(probe)
        if (probe->glance)
            pause = hr_min(pause, probe->glance());
    return pause;
}

/* Ranks that wait for each other all pay for whatever interrupts one. So a tick waits for the next
 * of some moments that all processes share, as do nodes whose clocks are set. */
static int64_t until_shared_moment(int64_t at_least_ns) {
    enum { APART_NS = 25000000 };
    return at_least_ns + APART_NS - (hr_nanoseconds(CLOCK_REALTIME) + at_least_ns) % APART_NS;
}

static void glance_until_next_tick(int64_t until_tick) {
    static int64_t next_glance;
    int64_t now = hr_nanoseconds(CLOCK_MONOTONIC), next_tick = now + until_tick;
    if (next_glance == HR_WITH_NEXT_TICK)
        next_glance = now;
    do {
        if (now >= next_glance) {
            int64_t pause = glance();
            now = hr_nanoseconds(CLOCK_MONOTONIC);
            next_glance = pause == HR_WITH_NEXT_TICK ? pause : now + pause;
        }
        if (!sleep_for(hr_min(next_tick, next_glance) - now))
            return;
        now = hr_nanoseconds(CLOCK_MONOTONIC);
    } while (now < next_tick);
}

static bool ask_to_stop(void) {
    bool was_running = __atomic_exchange_n(&running, false, __ATOMIC_RELAXED);
    if (was_running)
        hr_ask_for_tick();
    return was_running;
}

static void tell_of_cpu_time(int64_t *told_ns) {
    int64_t cpu_ns = 0;
    for (int i = 0; i < hr_service_threads(); i++)
        cpu_ns += hr_nanoseconds(threads[i].cpu_clock);
    hr_add_service_time(cpu_ns - *told_ns);
    *told_ns = cpu_ns;
}

static void save_as_requested(void *unused) {
    (void)unused;
    HR_PUBLISH(request_stage, hr_save_in_this_thread(&requested, NULL) ? SAVED : FAILED);
}

static void exit_for_program(void *status) { hr_exit_for_program(*(int *)status); }

/* Asking costs more than a tick. So while the first thread seems to live, which it also does after
 * a raw exit call, that is seldom done. */
static void exit_if_program_has_ended(void) {
    enum { SELDOM_NS = 1000000000 };
    static int64_t next_ns;
    int64_t now = hr_nanoseconds(CLOCK_MONOTONIC);
    if (now < next_ns && HR_LOAD(((const struct hr_slot *)hr_main)->state) == HR_OCCUPIED)
        return;
    next_ns = now + SELDOM_NS;
    int status;
    if (hr_only_own_threads_are_left(hr_service_threads(), &status) && ask_to_stop())
        hr_with_program_descriptors(exit_for_program, &status);
}

static void serve_until_stopped(void) {
    int64_t told_ns = 0;
    while (HR_LOAD(running)) {
        int64_t until_tick = tick();
        if (HR_ACQUIRE(request_stage) == NONE)
            until_tick = hr_min(until_tick, hr_save_if_due(a_probe_wants_save()));
        tell_of_cpu_time(&told_ns);
        glance_until_next_tick(until_shared_moment(until_tick));
        hr_disk_serve();
        if (HR_ACQUIRE(request_stage) == POSTED)
            hr_with_program_descriptors(save_as_requested, NULL);
        exit_if_program_has_ended();
    }
}

static void begin_own_thread(struct own_thread *self) {
    pthread_setname_np(pthread_self(), "headroom");
    use_plain_locale();
    hr_is_never_interrupted = true;
    pthread_getcpuclockid(pthread_self(), &self->cpu_clock);
    HR_STORE(self->id, gettid());
}

static void *serve(void *unused) {
    begin_own_thread(&threads[SERVER]);
    while (sem_wait(&threads_are_counted) != 0)
        continue;
    if (hr_service_threads() == OWN_THREADS)
        hr_take_own_descriptors();
    serve_until_stopped();
    hr_dismiss_keeper();
    return unused;
}

static void *keep(void *unused) {
    begin_own_thread(&threads[KEEPER]);
    hr_act_as_keeper();
    return unused;
}

/* The least stack for a thread, with the thread-local data that glibc takes out of it. */
size_t __pthread_get_minstack(const pthread_attr_t *attributes);

int hr_start_own_thread(pthread_t *started, void *(*routine)(void *), void *argument) {
    /* The default size follows `ulimit -s`, and may be far too small or too large. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    __typeof__(&__pthread_get_minstack) least_bytes = HR_NEXT(__pthread_get_minstack);
    if (least_bytes)
        pthread_attr_setstacksize(&attributes, least_bytes(&attributes) + HR_SMALL_STACK_BYTES);
    /* It inherits the mask, and must never be the thread that gets a signal of the program's. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = HR_NEXT(pthread_create)(started, &attributes, routine, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return failure;
}

bool hr_service_runs(void) { return HR_LOAD(running); }

static int start_thread(struct own_thread *thread, void *(*routine)(void *)) {
    int failure = hr_start_own_thread(&thread->handle, routine, NULL);
    if (!failure)
        thread->vector = hr_thread_vector(thread->handle);
    return failure;
}

void hr_service_start(void) {
    hr_lock(&hr_slots_lock); /* A thread that begins reads the filters too. */
    bool may_have_keeper = hr_filters_allow_own_descriptors();
    hr_unlock(&hr_slots_lock);
    sem_init(&hr_tick_requests, 0, 0);
    sem_init(&threads_are_counted, 0, 0);
    hr_prepare_keeper();
    HR_STORE(running, true);
    int failure = start_thread(&threads[SERVER], serve);
    if (!failure) {
        bool has_keeper = may_have_keeper && start_thread(&threads[KEEPER], keep) == 0;
        hr_set_service_threads(has_keeper ? OWN_THREADS : 1);
        sem_post(&threads_are_counted);
        return;
    }
    HR_STORE(running, false);
    HR_TELL_PROBES(stop);
    hr_note(HR_NOTE_EXPLAINS, "samples",
            "There are no samples and no timeline: Headroom could not start its thread.");
    hr_say("cannot start a thread (%s), so a killed job will leave no profile", strerror(failure));
}

void hr_service_stop(void) {
    if (!ask_to_stop())
        return;
    for (int i = 0; i < hr_service_threads(); i++)
        pthread_detach(threads[i].handle);
}

static void join(const struct own_thread *thread) {
    enum { MOST_LOOKS = 1000 };
    pthread_join(thread->handle, NULL);
    for (int look = 0; look < MOST_LOOKS; look++) {
        if (syscall(SYS_tgkill, getpid(), HR_LOAD(thread->id), 0) != 0)
            break;
        nanosleep(&(struct timespec){0, POLL_NS}, NULL);
    }
}

bool hr_service_join(void) {
    if (!ask_to_stop())
        return false;
    for (int i = 0; i < hr_service_threads(); i++)
        join(&threads[i]);
    return true;
}

bool hr_service_save(const struct hr_ending *ending, int patience_ms) {
    if (!HR_LOAD(running))
        return false;
    /* A process ends once. Those who come second wait for the first one's save. */
    enum request_stage expected = NONE;
    bool first = __atomic_compare_exchange_n(&request_stage, &expected, CLAIMED, false,
                                             __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    if (first) {
        requested = *ending;
        HR_PUBLISH(request_stage, POSTED);
        hr_ask_for_tick();
    }
    int64_t deadline = hr_nanoseconds(CLOCK_MONOTONIC) + patience_ms * INT64_C(1000000);
    while (HR_ACQUIRE(request_stage) < SAVED && hr_nanoseconds(CLOCK_MONOTONIC) < deadline)
        nanosleep(&(struct timespec){0, POLL_NS}, NULL);
    enum request_stage reached = HR_ACQUIRE(request_stage);
    if (first && reached < SAVED)
        hr_say("the last save did not end within %d s; `headroom recover %s` makes a profile from "
               "any earlier one",
               (patience_ms + 500) / 1000, hr_output_wanted());
    return first && reached == SAVED;
}

void hr_service_resume(void) {
    if (HR_ACQUIRE(request_stage) >= SAVED)
        HR_PUBLISH(request_stage, NONE);
}
