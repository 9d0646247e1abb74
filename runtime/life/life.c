#include "runtime/life/life.h"

#include "runtime/core/loader.h"
#include "runtime/core/messages.h"
#include "runtime/core/options.h"
#include "runtime/core/own_stack.h"
#include "runtime/core/slots.h"
#include "runtime/life/marked.h"
#include "runtime/life/process.h"
#include "runtime/life/service.h"
#include "runtime/life/signals.h"
#include "runtime/life/snapshot.h"
#include "runtime/life/window.h"
#include "runtime/sampler/modules.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static enum { DORMANT, MEASURING, OVER } stage;
static enum hr_reason reason;
static pthread_mutex_t life_lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t own_pid;
static int64_t start_ns, start_unix_ns;

bool hr_is_measuring(void) { return HR_LOAD(stage) == MEASURING; }
bool hr_is_own_process(void) { return getpid() == own_pid; }
bool hr_may_measure(void) { return HR_LOAD(stage) != OVER && !hr_options()->disabled; }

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
}

static void on_process_exit(int status, void *unused) {
    (void)unused;
    hr_process_exiting(status, true);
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
    on_exit(on_process_exit, NULL);
    hr_service_start();
}

/* The caller holds the lock. */
static void take_up_reason(void *new_reason) {
    enum hr_reason why = *(enum hr_reason *)new_reason;
    bool was_dormant = stage == DORMANT;
    hr_window_pause(true);
    start_measuring();
    if (why > reason)
        hr_output_choose(why, &(struct hr_world){.size = 1, .speaks = true});
    HR_STORE(reason, why);
    if (was_dormant)
        hr_window_restart();
    hr_window_pause(false);
}

static void measure_without_mpi(enum hr_reason why) {
    if (!hr_may_measure())
        return;
    struct hr_shield shield;
    hr_shield_raise(&shield);
    pthread_mutex_lock(&life_lock);
    if (stage == DORMANT || why > reason)
        hr_call_on_own_stack(take_up_reason, &why);
    pthread_mutex_unlock(&life_lock);
    hr_shield_lower(&shield);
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

void hr_mpi_ending(struct hr_profile *snapshot) {
    hr_parts_settle();
    hr_output_save(&(struct hr_ending){.complete = true, .last = true, .exit_status = -1},
                   snapshot);
    HR_STORE(stage, OVER);
    hr_service_stop();
}

enum { PATIENCE_MS = 10000 };

static void end_early(struct hr_ending *ending, bool speaks) {
    if (hr_service_save(ending, PATIENCE_MS) && speaks && !hr_options()->quiet)
        hr_say("%s; to finish the profile, run: headroom recover %s", ending->text,
               hr_output_quoted_spool());
}

void hr_mpi_aborting(int code) {
    struct hr_ending ending = {.last = true, .exit_status = -1};
    snprintf(ending.text, sizeof ending.text, "MPI_Abort(%d)", code);
    if (hr_is_measuring() && hr_is_own_process())
        end_early(&ending, true);
}

void hr_process_exiting(int status, bool may_spawn) {
    if (!hr_is_measuring() || !hr_is_own_process())
        return;
    hr_signals_await_death();
    struct hr_ending ending = {.last = true, .exit_status = status & 0xff};
    enum hr_reason why = HR_LOAD(reason);
    hr_parts_settle();
    if (why == HR_USES_MPI) {
        snprintf(ending.text, sizeof ending.text, "exit(%d) without MPI_Finalize", status);
        end_early(&ending, hr_output_rank() == 0);
    } else if (why == HR_IS_MARKED && hr_marked_was_launcher()) {
        hr_output_withdraw();
    } else if (why != HR_NO_REASON) {
        ending.complete = true;
        if (hr_service_save(&ending, PATIENCE_MS) && may_spawn && !hr_marked_is_awaited())
            hr_output_finish();
    }
    HR_STORE(stage, OVER);
}

/* May be called from a signal handler, so the spool is left for `headroom run` to finish. */
HR_EXPORT void _exit(int status) {
    hr_process_exiting(status, false);
    for (;;)
        syscall(SYS_exit_group, status);
}

HR_EXPORT void _Exit(int status) { _exit(status); }
