#include "runtime/life/exit.h"

#include "runtime/core/clock.h"
#include "runtime/core/loader.h"
#include "runtime/core/messages.h"
#include "runtime/core/options.h"
#include "runtime/core/own_stack.h"
#include "runtime/life/handlers.h"
#include "runtime/life/life.h"
#include "runtime/life/marked.h"
#include "runtime/life/roll_call.h"
#include "runtime/life/service.h"
#include "runtime/life/signals.h"
#include "runtime/life/snapshot.h"
#include "runtime/life/window.h"
#include "runtime/sampler/sampler.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PATIENCE_MS = 10000 };

struct departure {
    enum { BY_EXIT, BY_QUICK_EXIT, BY_EXEC, BY_MPI_ABORT } way;
    int status; /* -1 if there is none. */
};

static bool save(const struct departure *departure, const struct hr_ending *ending) {
    if (hr_service_runs())
        return hr_service_save(ending, PATIENCE_MS);
    /* Saving needs malloc and our locks, either of which a signal may have interrupted. The exit
     * that follows the end of the last thread, which has no record by then, is in no handler. */
    if (departure->way == BY_QUICK_EXIT || (hr_self && hr_may_be_in_handler())) {
        if (!ending->discards)
            hr_say("no profile: the program may be ending in a signal handler, where only "
                   "Headroom's thread could save it");
        return false;
    }
    if (ending->last)
        hr_window_close();
    hr_sampler_drain();
    return hr_output_save(ending, NULL);
}

static void leave_mpi_unfinalised(const struct departure *departure, struct hr_ending *ending) {
    if (departure->way == BY_MPI_ABORT)
        snprintf(ending->text, sizeof ending->text, "MPI_Abort(%d)", departure->status);
    else if (departure->way == BY_EXEC)
        snprintf(ending->text, sizeof ending->text, "exec without MPI_Finalize");
    else
        snprintf(ending->text, sizeof ending->text, "exit(%d) without MPI_Finalize",
                 departure->status);
    bool speaks = departure->way == BY_MPI_ABORT || hr_output_rank() == 0;
    if (save(departure, ending) && speaks && !hr_options()->quiet)
        hr_output_left_unfinished(ending->text);
    hr_roll_call_decline();
}

/* `headroom run` was asked for whatever this process becomes, and for what it starts. */
static bool gives_way(const struct departure *departure, enum hr_reason why) {
    if (departure->way == BY_EXEC && hr_is_marked_program())
        return why == HR_IS_MARKED || !hr_output_is_spooled();
    return why == HR_IS_MARKED && hr_marked_was_launcher();
}

static void save_and_finish(const struct departure *departure) {
    bool has_status = departure->way != BY_MPI_ABORT && departure->status != -1;
    struct hr_ending ending = {.last = departure->way != BY_EXEC,
                               .exit_status = has_status ? departure->status & 0xff : -1};
    enum hr_reason why = hr_reason_to_profile();
    hr_parts_settle();
    if (why == HR_USES_MPI && !hr_mpi_is_idle()) {
        leave_mpi_unfinalised(departure, &ending);
        return;
    }
    ending.complete = true;
    if (why == HR_USES_MPI) {
        if (save(departure, &ending) && ending.last) {
            hr_roll_call(HR_UNWILLING, NULL);
            hr_roll_call_conclude();
        }
    } else if (gives_way(departure, why)) {
        save(departure, &(struct hr_ending){.discards = true});
    } else if (why != HR_NO_REASON && save(departure, &ending) && !hr_marked_is_awaited()) {
        hr_output_finish();
    }
}

/* The thread that is saving, or 0. */
static pid_t departing;

static void depart(void *argument) {
    const struct departure *departure = argument;
    struct hr_shield shield;
    hr_shield_raise(&shield);
    hr_signals_await_death();
    pid_t first = 0;
    if (__atomic_compare_exchange_n(&departing, &first, gettid(), false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED)) {
        save_and_finish(departure);
        if (departure->way != BY_EXEC)
            hr_stop_measuring();
        HR_PUBLISH(departing, 0);
    }
    /* Another thread would end the process under the one that saves. */
    for (int waited_ms = 0;
         first && first != gettid() && HR_ACQUIRE(departing) && waited_ms < 3 * PATIENCE_MS;
         waited_ms++)
        nanosleep(&(struct timespec){0, 1000000}, NULL);
    hr_shield_lower(&shield);
}

static void announce(struct departure departure) {
    if (hr_is_measuring() && hr_is_own_process())
        hr_call_on_own_stack(depart, &departure);
}

void hr_mpi_aborting(int code) { announce((struct departure){BY_MPI_ABORT, code}); }
void hr_exec_begins(void) { announce((struct departure){BY_EXEC, -1}); }

void hr_exec_failed(void) {
    if (hr_is_measuring() && hr_is_own_process())
        hr_service_resume();
}

static void on_process_exit(int status, void *unused) {
    (void)unused;
    announce((struct departure){BY_EXIT, status & 0xff});
}

static void on_quick_exit(void) { announce((struct departure){BY_QUICK_EXIT, -1}); }

static __typeof__(&exit) real_exit(void) { return HR_NEXT(exit); }

void hr_exit_watch(void) {
    real_exit();
    /* glibc gives each handler to one thread. One may call exit while another returns from main. */
    on_exit(on_process_exit, NULL);
    on_exit(on_process_exit, NULL);
    at_quick_exit(on_quick_exit);
}

/* Threads after the first may find no handler left, and would end the process at once. */
HR_EXPORT void exit(int status) {
    static pid_t first;
    pid_t earlier = 0;
    if (hr_is_measuring() && hr_is_own_process() &&
        !__atomic_compare_exchange_n(&first, &earlier, gettid(), false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED) &&
        earlier != gettid())
        on_process_exit(status, NULL);
    real_exit()(status);
    __builtin_unreachable();
}

HR_EXPORT void _exit(int status) {
    announce((struct departure){BY_QUICK_EXIT, status & 0xff});
    for (;;)
        syscall(SYS_exit_group, status);
}

HR_EXPORT void _Exit(int status) { _exit(status); }
