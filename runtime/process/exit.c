#include "runtime/process/exit.h"

#include "runtime/base/clock.h"
#include "runtime/base/handlers.h"
#include "runtime/base/loader.h"
#include "runtime/base/messages.h"
#include "runtime/base/options.h"
#include "runtime/base/own_stack.h"
#include "runtime/base/own_work.h"
#include "runtime/base/this_process.h"
#include "runtime/code/walk.h"
#include "runtime/process/closing.h"
#include "runtime/process/disk.h"
#include "runtime/process/run_command.h"
#include "runtime/process/sealed_exit.h"
#include "runtime/process/serial.h"
#include "runtime/process/service.h"
#include "runtime/process/signals.h"
#include "runtime/process/start.h"
#include "runtime/threads/probe.h"
#include "runtime/threads/slots.h"
#include "runtime/threads/stage.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MS = 10000 };

struct departure {
    enum { BY_EXIT, BY_QUICK_EXIT, BY_EXEC, BY_DAEMON, BY_MPI_ABORT } way;
    int status; /* -1 if there is none. */
    struct hr_frame caller;
    bool may_be_in_handler;
    bool flushes; /* The program's streams are about to be. */
};

static const struct hr_mpi_exit *mpi;

void hr_on_mpi_exit(const struct hr_mpi_exit *hooks) { mpi = hooks; }

/* Whether the process goes on if the call fails. */
static bool may_fail(const struct departure *departure) {
    return departure->way == BY_EXEC || departure->way == BY_DAEMON;
}

/* In a callback of dl_iterate_phdr, this thread holds a lock that ours needs before it saves. */
static bool holds_up_our_thread(const struct departure *departure) {
    struct hr_walk walk;
    hr_walk_from_frame(&walk, departure->caller);
    const struct hr_slot *slot = (const struct hr_slot *)hr_self;
    if (slot)
        hr_view_stack(&walk.stack, slot->stack_low, slot->stack_high);
    return hr_walk_to(&walk, (uintptr_t)HR_NEXT(dl_iterate_phdr));
}

static bool save(const struct departure *departure, const struct hr_ending *ending) {
    if (hr_service_runs() && !holds_up_our_thread(departure))
        return hr_disk_is_limited() ? hr_disk_save(ending) : hr_service_save(ending, PATIENCE_MS);
    /* Saving needs our locks and the loader's, whose holder a signal may have interrupted. The exit
     * that follows the end of the last thread, which has no record by then, is in no handler. */
    if (departure->way == BY_QUICK_EXIT || (hr_self && departure->may_be_in_handler)) {
        if (!ending->discards)
            hr_say("no profile: the program may be ending in a signal handler, where only "
                   "Headroom's thread could save it");
        return false;
    }
    return hr_save_in_this_thread(ending, NULL);
}

static void leave_mpi_unfinalised(const struct departure *departure, struct hr_ending *ending) {
    if (departure->way == BY_MPI_ABORT)
        snprintf(ending->text, sizeof ending->text, "MPI_Abort(%d)", departure->status);
    else if (departure->way == BY_EXEC)
        snprintf(ending->text, sizeof ending->text, "exec without MPI_Finalize");
    else
        snprintf(ending->text, sizeof ending->text, "exit(%d) without MPI_Finalize",
                 departure->status);
    bool reports = departure->way == BY_MPI_ABORT || hr_output_rank() == 0;
    if (save(departure, ending) && reports && !hr_options()->quiet)
        hr_output_left_unfinished(ending->text);
    mpi->leave_job(false);
}

/* `headroom run` was asked for whatever this process becomes, and for what it starts. */
static bool gives_way(const struct departure *departure, enum hr_reason why) {
    if (departure->way == BY_EXEC && hr_is_launched_by_run())
        return why == HR_LAUNCHED_BY_RUN || !hr_output_is_spooled();
    return why == HR_LAUNCHED_BY_RUN &&
           (hr_only_launched_others() || hr_is_too_slight() || hr_serial_did_nothing());
}

/* This can take seconds, in which a job that is killed must not lose the program's last output. */
static void finish_for_good(const struct departure *departure, struct hr_thread_state *programs) {
    if (departure->status != -1)
        hr_seal_exit(departure->status);
    if (departure->flushes) {
        fcloseall();
        sigpending(&programs->pending); /* A SIGPIPE from that is the program's own. */
    }
    hr_output_finish();
    hr_release_exit();
}

static void save_and_finish(const struct departure *departure, struct hr_thread_state *programs) {
    bool has_status = departure->way != BY_MPI_ABORT && departure->status != -1;
    struct hr_ending ending = {.last = !may_fail(departure),
                               .exit_status = has_status ? departure->status & 0xff : -1};
    enum hr_reason why = hr_reason_to_profile();
    HR_TELL_PROBES(settle);
    if (why == HR_USES_MPI && !mpi->is_finalised()) {
        leave_mpi_unfinalised(departure, &ending);
        return;
    }
    ending.complete = true;
    if (why == HR_USES_MPI) {
        /* Even if an exec fails, MPI is over and nothing is left to measure. */
        ending.last = true;
        mpi->leave_job(save(departure, &ending));
    } else if (hr_output_is_too_short() && !hr_output_is_spooled()) {
        if (why == HR_USES_OPENMP && ending.last)
            hr_output_say_too_short();
    } else if (gives_way(departure, why)) {
        save(departure, &(struct hr_ending){.discards = true});
    } else if (why != HR_NO_REASON && save(departure, &ending) && !hr_run_finishes_profile()) {
        if (may_fail(departure))
            hr_output_finish_for_now();
        else
            finish_for_good(departure, programs);
    }
}

/* The thread that is saving, or 0. */
static pid_t departing;

static void depart(void *argument) {
    struct departure *departure = argument;
    struct hr_thread_state programs_state;
    hr_begin_own_work(&programs_state);
    departure->may_be_in_handler = hr_may_be_in_handler();
    /* A handler that calls _exit would end the process in mid-save. */
    hr_defer_handlers();
    hr_signals_await_death();
    pid_t first = 0;
    if (__atomic_compare_exchange_n(&departing, &first, gettid(), false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED)) {
        if (hr_is_measuring())
            save_and_finish(departure, &programs_state);
        if (!may_fail(departure))
            hr_change_stage(HR_END);
        HR_PUBLISH(departing, 0);
    }
    /* Another thread would end the process under the one that saves. */
    for (int waited_ms = 0;
         first && first != gettid() && HR_ACQUIRE(departing) && waited_ms < 3 * PATIENCE_MS;
         waited_ms++)
        nanosleep(&(struct timespec){0, 1000000}, NULL);
    hr_end_own_work(&programs_state);
}

static bool has_work_left(void) {
    return (hr_is_measuring() || HR_ACQUIRE(departing)) && hr_is_own_process();
}

static void announce(struct departure departure) {
    departure.caller = hr_caller_frame(__builtin_frame_address(0));
    if (has_work_left())
        hr_call_on_own_stack(depart, &departure);
    hr_yield_to_sealed_exit();
    hr_close_at_once();
}

void hr_mpi_aborting(int code) {
    announce((struct departure){.way = BY_MPI_ABORT, .status = code});
}
void hr_exec_begins(void) { announce((struct departure){.way = BY_EXEC, .status = -1}); }

static void go_on(void *unused) {
    (void)unused;
    struct hr_thread_state programs_state;
    hr_begin_own_work(&programs_state);
    hr_output_take_back();
    hr_service_resume();
    hr_end_own_work(&programs_state);
}

void hr_departure_failed(void) {
    if (hr_is_measuring() && hr_is_own_process())
        hr_call_uninterrupted(go_on, NULL);
}

/* The parent ends by the C library's inner _exit, which passes ours by. */
HR_EXPORT int daemon(int keeps_folder, int keeps_streams) {
    announce((struct departure){.way = BY_DAEMON});
    int result = HR_NEXT(daemon)(keeps_folder, keeps_streams);
    hr_departure_failed();
    return result;
}

void hr_exit_for_program(int wait_status) {
    int status = WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
    announce((struct departure){.way = BY_EXIT, .status = status});
    if (WIFSIGNALED(wait_status))
        kill(getpid(), SIGKILL); /* The only signal that ends a single thread, under seccomp. */
    _exit(status);
}

static void on_process_exit(int status, void *unused) {
    (void)unused;
    if (hr_is_measuring() && !hr_is_own_process()) {
        /* A child of vfork is using up its parent's exit handlers, and glibc would then take no
         * more. Ours is the last, so it puts itself back and does the rest of exit's work. */
        on_exit(on_process_exit, NULL);
        fcloseall();
        _exit(status);
    }
    hr_close_at_exit(status & 0xff);
    announce((struct departure){.way = BY_EXIT, .status = status & 0xff, .flushes = true});
}

static void on_quick_exit(void) {
    announce((struct departure){.way = BY_QUICK_EXIT, .status = -1});
}

void hr_exit_watch(void) {
    /* glibc gives each handler to one thread. One may call exit while another returns from main. */
    on_exit(on_process_exit, NULL);
    on_exit(on_process_exit, NULL);
    at_quick_exit(on_quick_exit);
}

/* Threads after the first may find no handler left, and would end the process at once. */
HR_EXPORT void exit(int status) {
    static pid_t first;
    pid_t earlier = 0;
    if (has_work_left() &&
        !__atomic_compare_exchange_n(&first, &earlier, gettid(), false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED) &&
        earlier != gettid())
        on_process_exit(status, NULL);
    hr_yield_to_sealed_exit();
    HR_NEXT(exit)(status);
    __builtin_unreachable();
}

HR_EXPORT void _exit(int status) {
    announce((struct departure){.way = BY_QUICK_EXIT, .status = status & 0xff});
    for (;;)
        syscall(SYS_exit_group, status);
}

HR_EXPORT void _Exit(int status) { _exit(status); }
