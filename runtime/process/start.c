#include "runtime/process/start.h"

#include "runtime/base/loader.h"
#include "runtime/base/messages.h"
#include "runtime/base/options.h"
#include "runtime/base/own_stack.h"
#include "runtime/base/own_work.h"
#include "runtime/base/sanitizers.h"
#include "runtime/base/this_process.h"
#include "runtime/code/modules.h"
#include "runtime/code/mpi_code.h"
#include "runtime/code/python/interpreter.h"
#include "runtime/probes/counters/descriptors.h"
#include "runtime/process/description.h"
#include "runtime/process/disk.h"
#include "runtime/process/exit.h"
#include "runtime/process/probes.h"
#include "runtime/process/regions_ahead.h"
#include "runtime/process/run_command.h"
#include "runtime/process/serial.h"
#include "runtime/process/service.h"
#include "runtime/process/signals.h"
#include "runtime/process/thread_start.h"
#include "runtime/process/window.h"
#include "runtime/threads/probe.h"
#include "runtime/threads/sample_signal.h"
#include "runtime/threads/stage.h"

#include <errno.h>

static enum hr_reason reason;
static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;

enum hr_reason hr_reason_to_profile(void) { return HR_LOAD(reason); }

static void after_fork_in_child(void) {
    if (hr_stage() == HR_DORMANT) {
        start_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        hr_note_process_start();
        hr_slots_restart();
    } else {
        hr_change_stage(HR_ABANDON);
        hr_self = NULL;
    }
}

/* Or `headroom run` would guess at another cause. */
static void tell_run_of_refusal(void) {
    hr_ledger_add_failure(
        "the program could not be measured; the line with \"not profiling\" says why");
}

/* After pthread_exit in main, our thread must not be what keeps the process alive. */
static void on_last_thread(void) { hr_service_join(); }

static void examine_module(const struct dl_phdr_info *info, const struct hr_loaded_module *module) {
    hr_note_if_mpi_code(info, module);
    hr_python_examine(info, module);
}

void hr_begin_process(void) {
    static bool begun;
    if (begun)
        return;
    begun = true;
    hr_note_process_start();
    hr_add_own_probes();
    bool may_follow = !hr_sanitizer_forbids_measuring();
    bool has_slots = may_follow && hr_slots_start(on_last_thread);
    if (!has_slots)
        hr_change_stage(HR_ABANDON);
    hr_loader_start();
    hr_messages_start();
    hr_options_note_folder();
    hr_modules_start(examine_module);
    pthread_atfork(NULL, NULL, after_fork_in_child);
    hr_exit_watch();
    if (may_follow && !has_slots)
        hr_say("not profiling: out of memory");
}

/* Leaves the clock standing. The caller holds the lock. */
static void start_measuring(void) {
    if (hr_stage() != HR_DORMANT)
        return;
    hr_descriptors_make_room();
    hr_clock_choose();
    HR_TELL_PROBES(start);
    HR_TELL_PROBES(flush);
    hr_slots_begin_measuring();
    hr_signals_watch();
    hr_service_start();
}

/* A thread waits while another sets the measurement up, or its regions would go uncounted. But the
 * other may need the loader's list of modules, which this one holds if it is in a callback of
 * dl_iterate_phdr. So the wait is bounded, and is given up only once. */
static bool lock_for_start(void) {
    enum { PATIENCE_S = 3 };
    static bool gave_up;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += HR_LOAD(gave_up) ? 0 : PATIENCE_S;
    if (pthread_mutex_timedlock(&start_lock, &deadline) == 0)
        return true;
    HR_STORE(gave_up, true);
    hr_note(
        HR_NOTE_EXPLAINS, "start",
        "Parallel regions that ran while Headroom was still setting itself up are not counted.");
    return false;
}

static void take_up_reason(void *new_reason) {
    enum hr_reason why = *(enum hr_reason *)new_reason;
    struct hr_thread_state programs_state;
    hr_begin_own_work(&programs_state);
    if (lock_for_start()) {
        if (hr_may_measure() && (hr_stage() == HR_DORMANT || why > reason)) {
            bool was_dormant = hr_stage() == HR_DORMANT;
            hr_window_pause(true);
            start_measuring();
            if (why > reason)
                hr_output_choose(why, &(struct hr_world){.size = 1});
            if (was_dormant)
                hr_window_restart();
            hr_window_pause(false);
            /* Last, since threads that see it go on without the lock. */
            HR_PUBLISH(reason, why);
        }
        pthread_mutex_unlock(&start_lock);
    }
    hr_end_own_work(&programs_state);
}

static void measure_without_mpi(enum hr_reason why) {
    if (!hr_may_measure())
        return;
    hr_call_on_own_stack(take_up_reason, &why);
    hr_sample_signal_unblock();
}

void hr_openmp_used(void) {
    if (HR_ACQUIRE(reason) < HR_USES_OPENMP)
        measure_without_mpi(HR_USES_OPENMP);
}

void hr_give_up(void) {
    pthread_mutex_lock(&start_lock);
    hr_window_close();
    hr_change_stage(HR_END);
    hr_output_withdraw();
    hr_service_stop();
    pthread_mutex_unlock(&start_lock);
    tell_run_of_refusal();
}

/* Before our other constructors. */
static __attribute__((constructor(101))) void say_why_there_is_no_profile(void) {
    if (!hr_sanitizer_forbids_measuring())
        return;
    hr_sanitizer_trust_libc_calls(true);
    hr_begin_process();
    if (!hr_options()->disabled && (hr_is_launched_by_run() || hr_next_symbol("GOMP_parallel") ||
                                    hr_next_symbol("PMPI_Init"))) {
        hr_say("not profiling: the program's %s would report false errors in Headroom; build it "
               "without",
               hr_forbidding_sanitizer());
        tell_run_of_refusal();
    }
    hr_sanitizer_trust_libc_calls(false);
}

/* glibc gives constructors the arguments of main. */
static __attribute__((constructor)) void on_load(int argument_count, char **arguments) {
    (void)argument_count;
    int saved = errno;
    hr_begin_process();
    hr_note_command(arguments);
    if (hr_is_launched_by_run() || hr_choose_as_serial())
        measure_without_mpi(HR_LAUNCHED_BY_RUN);
    else if (hr_may_reach_a_region())
        measure_without_mpi(HR_NO_REASON);
    errno = saved;
}

/* A program built with AddressSanitizer refuses to start behind a preloaded library, for fear that
 * it replaces malloc. The sanitizer calls this before it is ready itself. */
HR_EXPORT __attribute__((no_sanitize_address)) const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}

static void prepare_for_mpis_threads(void *unused) {
    (void)unused;
    struct hr_thread_state programs_state;
    hr_begin_own_work(&programs_state);
    hr_descriptors_make_room();
    hr_end_own_work(&programs_state);
}

void hr_mpi_starting(void) {
    pthread_mutex_lock(&start_lock);
    if (hr_stage() == HR_DORMANT)
        hr_call_uninterrupted(prepare_for_mpis_threads, NULL);
    hr_clock_choose();
    hr_window_pause(true);
    HR_STORE(reason, HR_STARTS_MPI);
    hr_output_withdraw();
    if (hr_this_thread()->listed)
        HR_STORE(hr_main, hr_self);
    pthread_mutex_unlock(&start_lock);
}

static void save_start(void) { hr_output_save(&(struct hr_ending){.exit_status = -1}, NULL); }

void hr_mpi_prepare(const struct hr_world *world) {
    pthread_mutex_lock(&start_lock);
    start_measuring();
    hr_output_choose(HR_USES_MPI, world);
    hr_window_restart();
    HR_STORE(reason, HR_USES_MPI);
    /* A rank that is killed at once is then known to have started. */
    hr_use_disk(save_start);
    pthread_mutex_unlock(&start_lock);
}

void hr_mpi_pause(bool paused) {
    HR_TELL_PROBES(settle);
    hr_window_pause(paused);
    hr_sample_signal_unblock();
}

static const struct hr_ending finalised = {.complete = true, .last = true, .exit_status = -1};

static void save_end(void) { hr_save_in_this_thread(&finalised, NULL); }

void hr_mpi_ending(struct hr_profile *snapshot) {
    hr_window_close();
    HR_TELL_PROBES(settle);
    if (hr_disk_is_limited()) {
        hr_use_disk(save_end);
        return;
    }
    hr_save_in_this_thread(&finalised, snapshot);
    hr_service_stop();
}
