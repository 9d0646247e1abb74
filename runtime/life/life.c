#include "runtime/life/life.h"

#include "runtime/core/loader.h"
#include "runtime/core/messages.h"
#include "runtime/core/options.h"
#include "runtime/core/own_stack.h"
#include "runtime/core/sanitizers.h"
#include "runtime/core/slots.h"
#include "runtime/life/exit.h"
#include "runtime/life/marked.h"
#include "runtime/life/process.h"
#include "runtime/life/service.h"
#include "runtime/life/signals.h"
#include "runtime/life/snapshot.h"
#include "runtime/life/window.h"
#include "runtime/sampler/modules.h"

#include <errno.h>
#include <unistd.h>

static enum { DORMANT, MEASURING, OVER } stage;
static enum hr_reason reason;
static pthread_mutex_t life_lock = PTHREAD_MUTEX_INITIALIZER;
static bool mpi_is_idle;
static pid_t own_pid;
static int64_t start_ns, start_unix_ns;

bool hr_is_measuring(void) { return HR_LOAD(stage) == MEASURING; }
bool hr_is_own_process(void) { return getpid() == own_pid; }
bool hr_may_measure(void) {
    return HR_LOAD(stage) != OVER && !hr_sanitizer_forbids_measuring() && !hr_options()->disabled;
}
enum hr_reason hr_reason_to_profile(void) { return HR_LOAD(reason); }
void hr_stop_measuring(void) { HR_STORE(stage, OVER); }
bool hr_mpi_is_idle(void) { return HR_LOAD(mpi_is_idle); }

double hr_process_start_unix_s(void) { return 1e-9 * (double)start_unix_ns; }
double hr_process_age_s(void) {
    return 1e-9 * (double)(hr_nanoseconds(CLOCK_MONOTONIC) - start_ns);
}

static void be_born(void) {
    own_pid = getpid();
    start_ns = hr_nanoseconds(CLOCK_MONOTONIC);
    start_unix_ns = hr_nanoseconds(CLOCK_REALTIME);
    hr_slots_start();
}

static void after_fork_in_child(void) {
    if (stage == DORMANT) {
        be_born();
        return;
    }
    stage = OVER;
    hr_slots_abandon();
    hr_clock_run(false);
}

void hr_begin_process(void) {
    if (own_pid)
        return;
    be_born();
    hr_loader_start();
    hr_messages_start();
    hr_options_note_folder();
    hr_note_command();
    hr_modules_start();
    pthread_atfork(NULL, NULL, after_fork_in_child);
    hr_exit_watch();
}

/* Leaves the clock standing. The caller holds the lock. */
static void start_measuring(void) {
    if (stage != DORMANT)
        return;
    hr_clock_choose();
    hr_counters_start();
    hr_sampler_start();
    hr_sampler_drain();
    HR_STORE(stage, MEASURING);
    hr_signals_watch();
    hr_slots_instrument();
    hr_service_start();
}

static void take_up_reason(void *new_reason) {
    enum hr_reason why = *(enum hr_reason *)new_reason;
    struct hr_shield shield;
    hr_shield_raise(&shield);
    /* Whoever holds the lock is starting the measurement, and may be waiting for the loader's lock,
     * which this thread has if it is in a constructor. */
    if (pthread_mutex_trylock(&life_lock) == 0) {
        if (stage == DORMANT || why > reason) {
            bool was_dormant = stage == DORMANT;
            hr_window_pause(true);
            start_measuring();
            if (why > reason)
                hr_output_choose(why, &(struct hr_world){.size = 1});
            HR_STORE(reason, why);
            if (was_dormant)
                hr_window_restart();
            hr_window_pause(false);
        }
        pthread_mutex_unlock(&life_lock);
    }
    hr_shield_lower(&shield);
}

static void measure_without_mpi(enum hr_reason why) {
    if (!hr_may_measure())
        return;
    hr_call_on_own_stack(take_up_reason, &why);
    hr_sampler_unblock();
}

void hr_openmp_used(void) {
    if (HR_LOAD(reason) < HR_USES_OPENMP)
        measure_without_mpi(HR_USES_OPENMP);
}

void hr_give_up(void) {
    pthread_mutex_lock(&life_lock);
    hr_window_close();
    HR_STORE(stage, OVER);
    hr_service_stop();
    hr_output_withdraw();
    pthread_mutex_unlock(&life_lock);
}

static __attribute__((constructor)) void on_load(void) {
    int saved = errno;
    hr_begin_process();
    if (hr_is_marked_program())
        measure_without_mpi(HR_IS_MARKED);
    else if (hr_next_symbol("GOMP_parallel"))
        measure_without_mpi(HR_NO_REASON);
    errno = saved;
}

/* A program built with AddressSanitizer refuses to start behind a preloaded library, for fear that
 * it replaces malloc. The sanitizer calls this before it is ready itself. */
HR_EXPORT __attribute__((no_sanitize_address)) const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}

void hr_mpi_starting(void) {
    pthread_mutex_lock(&life_lock);
    hr_clock_choose();
    hr_window_pause(true);
    HR_STORE(reason, HR_USES_MPI);
    hr_output_withdraw();
    if (hr_this_thread()->listed)
        HR_STORE(hr_main, hr_self);
    pthread_mutex_unlock(&life_lock);
}

void hr_mpi_prepare(const struct hr_world *world) {
    pthread_mutex_lock(&life_lock);
    start_measuring();
    hr_output_choose(HR_USES_MPI, world);
    hr_window_restart();
    /* A rank that is killed at once is then known to have started. */
    hr_output_save(&(struct hr_ending){.exit_status = -1}, NULL);
    pthread_mutex_unlock(&life_lock);
}

void hr_mpi_set_idle(bool idle) {
    hr_parts_settle();
    hr_window_pause(idle);
    HR_STORE(mpi_is_idle, idle);
}

bool hr_mpi_ending(struct hr_profile *snapshot) {
    if (!hr_is_measuring() || !hr_is_own_process())
        return false;
    hr_parts_settle();
    hr_sampler_drain();
    hr_output_save(&(struct hr_ending){.complete = true, .last = true, .exit_status = -1},
                   snapshot);
    hr_stop_measuring();
    hr_service_stop();
    return true;
}
