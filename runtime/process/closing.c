#include "runtime/process/closing.h"

#include "runtime/base/helper.h"
#include "runtime/base/messages.h"
#include "runtime/base/own_stack.h"
#include "runtime/base/own_work.h"
#include "runtime/base/this_process.h"
#include "runtime/process/output.h"
#include "runtime/process/sealed_exit.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static struct hr_summary job;
static char profile[PATH_MAX];
static bool is_due;

static void ask_for_headline(char headline[HR_HEADLINE_BYTES]) {
    const char *arguments[] = {"../bin/headroom", HR_HEADLINE_OPTION, profile, NULL};
    struct hr_error ignored; /* The line points to the report, which would meet the same fault. */
    int answer = memfd_create("headroom", MFD_CLOEXEC);
    if (answer < 0)
        return;
    if (hr_helper_run_within(hr_headline_budget_s(&job), arguments, answer, &ignored))
        (void)!pread(answer, headline, HR_HEADLINE_BYTES - 1, 0);
    close(answer);
}

static void print(void *analyses) {
    char headline[HR_HEADLINE_BYTES] = "";
    struct hr_thread_state programs_state;
    hr_begin_own_work(&programs_state);
    if (hr_stderr_is_original()) {
        if (*(bool *)analyses)
            ask_for_headline(headline);
        hr_print_summary(&job, headline, hr_output_wanted(), profile);
    }
    hr_end_own_work(&programs_state);
}

void hr_close_job(const struct hr_summary *summary, const char *written) {
    job = *summary;
    snprintf(profile, sizeof profile, "%s", written);
    HR_PUBLISH(is_due, true);
    if (!(hr_headline_budget_s(&job) > 0))
        hr_close_at_once();
}

static bool take_duty(void) {
    return HR_LOAD(is_due) && hr_is_own_process() &&
           __atomic_exchange_n(&is_due, false, __ATOMIC_ACQUIRE);
}

void hr_close_at_once(void) {
    if (take_duty())
        hr_call_on_own_stack(print, &(bool){false});
}

void hr_close_at_exit(int status) {
    if (!take_duty())
        return;
    /* A launcher kills the rest when one rank exits with a failure. So a failed job does not wait,
     * and the program's streams are flushed first, as exit is about to do. */
    bool analyses = status == 0 || job.ranks == 1;
    if (analyses) {
        fcloseall();
        hr_seal_exit(status);
    }
    hr_call_on_own_stack(print, &analyses);
    hr_release_exit();
}
