#include "postproc/launch/closing.h"

#include "runtime/format/summary.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* The child gives its answer in one write, which a pipe keeps whole. */
static void ask_for_headline(const char *profile, double budget_s,
                             char headline[HR_HEADLINE_BYTES]) {
    const char *words[] = {"/proc/self/exe", HR_HEADLINE_OPTION, profile, NULL};
    GPid child = 0;
    GPollFD answer = {.events = G_IO_IN};
    if (!g_spawn_async_with_pipes(NULL, (char **)words, NULL,
                                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                                  NULL, &child, NULL, &answer.fd, NULL, NULL))
        return;
    bool answered = g_poll(&answer, 1, (int)(1000 * budget_s)) > 0;
    if (answered)
        (void)!read(answer.fd, headline, HR_HEADLINE_BYTES - 1);
    close(answer.fd);
    /* One that is late may be stuck in a file system, where even this does not end it. */
    kill(child, SIGKILL);
    waitpid(child, NULL, answered ? 0 : WNOHANG);
}

void hr_print_closing_lines(const struct hr_recovery *recovery) {
    struct hr_summary summary = hr_summarise(&recovery->profile);
    char headline[HR_HEADLINE_BYTES] = "";
    double budget_s = hr_headline_budget_s(&summary);
    if (budget_s > 0)
        ask_for_headline(recovery->written, budget_s, headline);
    hr_print_summary(&summary, headline, recovery->wanted, recovery->written);
}
