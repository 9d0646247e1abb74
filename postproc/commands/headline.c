/* `headroom --headline FILE`: the end of a job's closing line. It runs inside the job, so it takes
 * care to be the one that suffers if memory or time is short. */
#include "postproc/analysis/findings/headline.h"
#include "postproc/analysis/loops/haste.h"
#include "postproc/analysis/loops/loops.h"
#include "postproc/analysis/machine/topology.h"
#include "postproc/commands/cli.h"
#include "postproc/commands/commands.h"
#include "postproc/isa/mca.h"
#include "postproc/util/words.h"
#include "runtime/format/summary.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum { TITLE_CHARACTERS = 100, LAST_RESORT_S = 10, STACK_BYTES = 8 << 20 };
static const rlim_t MOST_BYTES = 1 << 30;

static void limit_self(void) {
    /* Whoever started it should kill it sooner, but may have been killed too. */
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGALRM, SIG_DFL);
    alarm(LAST_RESORT_S);
    signal(SIGCHLD, SIG_DFL); /* If the program ignored it, llvm-mca's status would be lost. */
    setrlimit(RLIMIT_DATA, &(struct rlimit){MOST_BYTES, MOST_BYTES});
    /* Threads' stacks count as data, and job scripts ask for gigabytes with `ulimit -s`. */
    pthread_attr_t threads;
    pthread_attr_init(&threads);
    pthread_attr_setstacksize(&threads, STACK_BYTES);
    pthread_setattr_default_np(&threads);
    pthread_attr_destroy(&threads);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    g_file_set_contents_full("/proc/self/oom_score_adj", "1000", -1, G_FILE_SET_CONTENTS_NONE, 0,
                             NULL);
}

static bool is_this_node(const char *host) {
    return strcmp(host, g_get_host_name()) == 0 ||
           g_strcmp0(host, g_getenv("SLURMD_NODENAME")) == 0;
}

/* This process has the binding of one thread, often a single core. Most of its time goes to copies
 * of llvm-mca, which can run side by side on the cores that the job has finished with. */
static void spread_over_jobs_cores(const struct hr_profile *profile) {
    cpu_set_t pus;
    if (sched_getaffinity(0, sizeof pus, &pus) != 0)
        return;
    HR_EACH(rank, profile, ranks) {
        if (!is_this_node(rank->host))
            continue;
        for (int pu = 0; pu < CPU_SETSIZE; pu++)
            if (hr_pu_list_holds(rank->binding, pu))
                CPU_SET(pu, &pus);
    }
    sched_setaffinity(0, sizeof pus, &pus);
}

static void append_title(GString *line, const struct hr_finding *finding) {
    g_autoptr(GString) title = g_string_new("");
    hr_append_printable(title, finding->title->str);
    g_autofree char *cut = g_utf8_substring(
        title->str, 0, MIN(g_utf8_strlen(title->str, -1), (glong)TITLE_CHARACTERS));
    g_string_append_printf(line, "%s%s", cut, strlen(cut) < title->len ? "..." : "");
}

int hr_command_headline(const char *profile) {
    limit_self();
    struct hr_error error;
    g_autoptr(hr_run_model) run = hr_run_load(profile, HR_READ_FOR_FINDINGS, &error);
    if (!run)
        return hr_complain("%s", error.message);
    spread_over_jobs_cores(&run->profile);
    hr_analyse_loops_in_haste(run->elapsed_s);
    struct hr_headline headline = hr_headline_of(run);
    if (hr_mca_was_hindered())
        return hr_complain("the job's limits hindered llvm-mca, so the report may find more");
    /* Loops may give a figure where there is none, and a finding that goes before the first. */
    bool is_partial = !run->cut_short && hr_run_loops(run)->left_to_report;
    if (is_partial && (headline.unknown_because || strcmp(headline.first->kind, "healthy") == 0))
        return hr_complain("only the report has time for the loops, and nothing else was found");
    g_autofree char *figure = hr_headline_text(&headline, "x");
    g_autoptr(GString) line = g_string_new("possible speedup ");
    hr_append_printable(line, figure);
    g_string_append(line, is_partial ? ". First finding so far: " : ". First finding: ");
    append_title(line, headline.first);
    g_string_append_c(line, '\n');
    return write(STDOUT_FILENO, line->str, line->len) > 0 ? HR_EXIT_OK : HR_EXIT_ERROR;
}
