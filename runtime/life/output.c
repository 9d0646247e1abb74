#include "runtime/life/output.h"

#include "runtime/core/clock.h"
#include "runtime/core/loader.h"
#include "runtime/core/messages.h"
#include "runtime/core/options.h"
#include "runtime/core/small_file.h"
#include "runtime/life/helper.h"
#include "runtime/life/life.h"
#include "runtime/life/marked.h"
#include "runtime/life/process.h"
#include "runtime/life/snapshot.h"
#include "runtime/machine/topology.h"
#include "runtime/profile/spool.h"

#include <errno.h>
#include <libgen.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;
static enum hr_reason chosen_for;
static struct hr_naming naming;
static int rank;
static bool speaks, complained, spool_is_open, spooled, sealed;
static char node[256], program[PATH_MAX];
static struct hr_spool spool;
static struct hr_profile facts; /* The tables that do not change. */

int hr_output_rank(void) { return rank; }
bool hr_output_is_spooled(void) { return spooled; }

const char *hr_output_quoted_spool(void) {
    static char quoted[PATH_MAX];
    hr_quote(spool.folder, quoted, sizeof quoted);
    return quoted;
}

void hr_output_complain(const char *cause) {
    if (!complained)
        hr_say("cannot save the profile: %s", cause);
    complained = true;
}

static bool open_spool(struct hr_error *error) {
    if (!spool_is_open && hr_spool_open(&spool, naming.output, naming.run_id, node, error)) {
        spool_is_open = true;
        if (spool.made_folder)
            hr_ledger_add(chosen_for != HR_IS_MARKED, spool.folder);
    }
    return spool_is_open;
}

static void withdraw(void) {
    if (spool_is_open) {
        hr_spool_close(&spool);
        hr_spool_remove(spool.folder);
    }
    spool_is_open = spooled = false;
    chosen_for = HR_NO_REASON;
}

void hr_output_withdraw(void) {
    pthread_mutex_lock(&output_lock);
    withdraw();
    pthread_mutex_unlock(&output_lock);
}

static void add_node(void) {
    struct hr_error error;
    __typeof__(&hr_describe_node) describe =
        (__typeof__(describe))hr_load_plugin("topology.so", "hr_describe_node", &error);
    if (!describe || !describe(&facts, rank, node, &error))
        hr_profile_note(&facts, "topology", error.message);
}

/* A process on its own makes no spool until it has something to save, as it may yet turn out to be
 * one of many ranks. */
static bool check_folder(struct hr_error *error) {
    char path[PATH_MAX];
    memcpy(path, naming.output, sizeof path);
    const char *folder = dirname(path);
    return access(folder, W_OK | X_OK) == 0 ||
           hr_fail(error, "cannot write in %s: %s", folder, strerror(errno));
}

static void gather_facts(const struct hr_world *world) {
    hr_profile_free(&facts);
    hr_describe_run(&facts);
    HR_EACH(run, &facts, run) {
        run->ranks = world->size;
        run->output = naming.output;
        run->mpi_library = hr_profile_text(&facts, world->mpi_library);
    }
    program[hr_max(0, readlink("/proc/self/exe", program, sizeof program - 1))] = '\0';
    if (spool_is_open ? spool.made_file : rank == 0)
        add_node();
}

void hr_output_choose(enum hr_reason reason, const struct hr_world *world) {
    static bool settings_were_checked;
    pthread_mutex_lock(&output_lock);
    withdraw();
    chosen_for = reason;
    rank = world->rank;
    speaks = world->speaks;
    if (world->naming)
        naming = *world->naming;
    else
        hr_name_run(&naming, "");
    hr_node_name(node, sizeof node);

    const struct hr_options *options = hr_options();
    for (int i = 0; speaks && !settings_were_checked && i < options->complaint_count; i++)
        hr_say("%s", options->complaints[i]);
    settings_were_checked = true;
    struct hr_error error;
    if (!(world->naming ? open_spool(&error) : check_folder(&error)) && speaks)
        hr_output_complain(error.message);
    gather_facts(world);
    pthread_mutex_unlock(&output_lock);
}

static int64_t peak_memory_bytes(void) {
    /* Not getrusage, whose figure may be that of the launcher before the exec. */
    char status[4096];
    hr_read_file("/proc/thread-self/status", status, sizeof status);
    int64_t kibibytes = hr_number_after(status, "VmHWM");
    return kibibytes < 0 ? -1 : 1024 * kibibytes;
}

static void take_snapshot(const struct hr_ending *ending, struct hr_profile *snapshot) {
    hr_profile_merge(snapshot, &facts, true);
    snapshot->out_of_memory |= facts.out_of_memory;
    struct hr_rank *row = HR_ADD(snapshot, ranks);
    if (!row)
        return;
    row->rank = rank;
    row->pid = getpid();
    row->host = node;
    row->program = program;
    row->complete = ending->complete;
    row->ending = hr_profile_text(snapshot, ending->text);
    row->exit_status = ending->exit_status;
    row->peak_memory_bytes = peak_memory_bytes();
    hr_take_snapshot(snapshot);
    row->total_s = hr_process_age_s();
    row->saved_unix_s = 1e-9 * (double)hr_nanoseconds(CLOCK_REALTIME);
}

static bool save(const struct hr_ending *ending, struct hr_profile *snapshot) {
    struct hr_error error;
    take_snapshot(ending, snapshot);
    spooled = snapshot->out_of_memory
                  ? hr_fail(&error, "out of memory")
                  : open_spool(&error) && hr_spool_save(&spool, snapshot, &error);
    if (!spooled && speaks)
        hr_output_complain(error.message);
    sealed = ending->last;
    if (sealed && spool_is_open)
        hr_spool_close(&spool);
    return spooled;
}

bool hr_output_save(const struct hr_ending *ending, struct hr_profile *kept) {
    struct hr_profile snapshot = {0};
    struct hr_shield shield;
    hr_shield_raise(&shield);
    pthread_mutex_lock(&output_lock);
    bool saved = chosen_for != HR_NO_REASON && !sealed && save(ending, kept ? kept : &snapshot);
    pthread_mutex_unlock(&output_lock);
    hr_profile_free(&snapshot);
    hr_shield_lower(&shield);
    return saved;
}

void hr_output_written(void) {
    if (spool_is_open && spool.made_folder)
        hr_spool_remove(spool.folder);
}

void hr_output_finish(void) {
    if (!spool_is_open || !spool.made_folder)
        return;
    const char *arguments[] = {"../bin/headroom",
                               "recover",
                               "--finish",
                               spool.folder,
                               hr_options()->quiet ? "--quiet" : NULL,
                               NULL};
    struct hr_shield shield;
    struct hr_error error;
    hr_shield_raise(&shield);
    pid_t helper = hr_helper_start(arguments, -1, -1, &error);
    if (helper)
        hr_helper_wait(helper);
    else
        hr_say("%s; to finish the profile, run: headroom recover %s", error.message,
               hr_output_quoted_spool());
    hr_shield_lower(&shield);
}
