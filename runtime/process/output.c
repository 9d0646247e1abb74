#include "runtime/process/output.h"

#include "runtime/base/clock.h"
#include "runtime/base/helper.h"
#include "runtime/base/messages.h"
#include "runtime/base/options.h"
#include "runtime/base/own_work.h"
#include "runtime/base/this_process.h"
#include "runtime/format/quote.h"
#include "runtime/format/roll.h"
#include "runtime/process/description.h"
#include "runtime/process/disk.h"
#include "runtime/process/folders.h"
#include "runtime/process/run_command.h"
#include "runtime/process/serial.h"
#include "runtime/process/snapshot.h"
#include "runtime/process/snapshot_room.h"
#include "runtime/process/topology.h"
#include "runtime/threads/stage.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct hr_ending GOING_ON = {.exit_status = -1};

static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;
static enum hr_reason chosen_for;
static struct hr_naming naming;
static struct hr_member member;
static bool reports_errors; /* For the whole job. */
static bool complained, spool_is_open, has_joined, spooled;
static int roll_failure; /* Why this process could not start the roll call, as an errno. */
static char node[256], program[PATH_MAX];
static struct hr_spool spool;
static struct hr_profile facts, node_facts; /* The tables that do not change. */
static bool has_folders, is_to_describe_node, has_node_facts;
static bool
    is_abandoned; /* A change of reason was lost to a slow disk, so nothing more is saved. */

/* What hr_output_choose hands to the thread that may touch the disk. */
static struct {
    enum hr_reason reason;
    int rank, ranks;
    int64_t at_ns;
    struct hr_naming naming;
    struct hr_profile facts;
} choice;

int hr_output_rank(void) { return HR_LOAD(choice.rank); }
bool hr_output_is_spooled(void) { return spooled; }
const char *hr_output_wanted(void) { return naming.output; }
const struct hr_member *hr_output_member(void) { return has_joined ? &member : NULL; }

struct hr_choice_made hr_output_choice(void) {
    int64_t at_ns = HR_ACQUIRE(choice.at_ns);
    return (struct hr_choice_made){at_ns, HR_LOAD(choice.rank), HR_LOAD(choice.ranks)};
}

bool hr_output_is_too_short(void) { return hr_process_age_s() < hr_options()->shortest_run_s; }

void hr_output_say_too_short(void) {
    if (!hr_options()->quiet)
        hr_say("no profile: the run was shorter than HEADROOM_SHORTEST_RUN, which is %s",
               hr_options()->sources[HR_OPTION_SHORTEST_RUN].value);
}

void hr_output_left_unfinished(const char *cause) {
    char quoted[PATH_MAX];
    hr_shell_quote(spool.folder, quoted, sizeof quoted);
    hr_say("%s; to finish the profile, run: headroom recover %s", cause, quoted);
}

void hr_output_complain(const char *cause) {
    if (!complained) {
        hr_say("cannot save the profile: %s", cause);
        hr_ledger_add_failure(cause);
    }
    complained = true;
}

static void close_spool(void) {
    if (spool_is_open)
        hr_spool_close(&spool);
    spool_is_open = has_joined = false;
}

/* A launcher may give a job the id of one that was killed, whose spool is still there. */
static void pass_over_earlier_runs(void) {
    char folder[PATH_MAX];
    size_t length = strlen(naming.run_id);
    for (int run = 1; hr_spool_folder(naming.shared_output, naming.run_id, folder) &&
                      hr_roll_lists(folder, node, member.rank, hr_process_start_unix_s());
         run++)
        snprintf(naming.run_id + length, sizeof naming.run_id - length, "-%d", run);
}

static void announce_spool(void) {
    if (spool.made_folder)
        hr_ledger_add_spool(chosen_for != HR_LAUNCHED_BY_RUN, spool.folder);
    if (strcmp(naming.output, naming.shared_output) == 0)
        return;
    /* Rank 0 chooses the name, but may have no preload. */
    if (spool.made_folder || member.rank == 0)
        hr_spool_name_profile(&spool, naming.output, member.rank == 0);
    if (member.rank == 0)
        hr_ledger_add_name(spool.folder, naming.output);
}

/* Also makes the spool again if it has been deleted. */
static bool open_spool(struct hr_error *error) {
    struct hr_spool opened;
    if (spool_is_open && !hr_spool_is_gone(&spool))
        return true;
    if (!hr_make_folders(&naming, error))
        return false;
    if (chosen_for == HR_USES_MPI && !has_folders)
        pass_over_earlier_runs();
    has_folders = true;
    HR_EACH(run, &facts, run)
        run->file_mode = naming.file_mode;
    if (!hr_spool_open(&opened, naming.shared_output, naming.run_id, node, error))
        return false;
    hr_share_spool(&naming, &opened);
    close_spool();
    spool = opened;
    spool_is_open = true;
    roll_failure =
        chosen_for == HR_USES_MPI && spool.made_folder && !hr_roll_open(&spool) ? errno : 0;
    announce_spool();
    return true;
}

static void join_roll(bool must_work) {
    if (chosen_for != HR_USES_MPI || !spool_is_open)
        return;
    if (!has_joined) {
        has_joined = hr_roll_join(&spool, member.rank);
        member.joined_s = hr_process_age_s();
    }
    int failure = has_joined ? roll_failure : errno;
    if (failure && must_work && (reports_errors || spool.made_folder)) {
        char quoted[PATH_MAX];
        hr_shell_quote(spool.folder, quoted, sizeof quoted);
        hr_say("cannot write in the spool: %s. The data is kept: `headroom recover -o OTHER %s` "
               "writes it elsewhere",
               strerror(failure), quoted);
    }
}

static void discard_spool(void) {
    /* The ranks of a job share theirs. */
    if (spool_is_open && chosen_for != HR_USES_MPI)
        hr_spool_remove(spool.folder);
    close_spool();
    spooled = false;
}

static void withdraw(void) {
    pthread_mutex_lock(&output_lock);
    discard_spool();
    chosen_for = HR_NO_REASON;
    pthread_mutex_unlock(&output_lock);
}

void hr_output_withdraw(void) {
    if (choice.reason != HR_NO_REASON && !hr_use_disk(withdraw))
        HR_STORE(is_abandoned, true);
}

/* Takes no lock, as it waits for a helper. */
static void describe_node_if_due(void) {
    if (!__atomic_exchange_n(&is_to_describe_node, false, __ATOMIC_ACQUIRE))
        return;
    struct hr_error error;
    if (!hr_describe_node(&node_facts, member.rank, node, &error))
        hr_profile_note(&node_facts, HR_NOTE_EXPLAINS, "topology", error.message);
    HR_PUBLISH(has_node_facts, true);
}

/* One process speaks for the job, once. */
static void name_mistakes(void) {
    static bool settings_were_checked;
    const struct hr_options *options = hr_options();
    bool speaks = !settings_were_checked && (spool_is_open ? spool.made_folder : reports_errors);
    for (int i = 0; speaks && i < options->complaint_count; i++)
        hr_say("%s", options->complaints[i]);
    if (speaks && naming.was_too_long)
        hr_say("the profile's name is too long for a file, so it is cut short");
    settings_were_checked = true;
}

/* A process on its own that may well leave no profile does nothing for one until its first save. */
static bool puts_off_work(enum hr_reason reason) {
    return reason != HR_USES_MPI &&
           (hr_options()->shortest_run_s > 0 || hr_is_chosen_as_serial() || hr_disk_is_limited());
}

static void take_up_choice(void) {
    pthread_mutex_lock(&output_lock);
    discard_spool();
    chosen_for = choice.reason;
    member = (struct hr_member){.spool = &spool, .rank = choice.rank, .ranks = choice.ranks};
    reports_errors = member.rank == 0 || !hr_options()->collective;
    naming = choice.naming;
    hr_profile_free(&facts);
    hr_profile_free(&node_facts);
    facts = choice.facts;
    has_folders = has_node_facts = false;
    if (!puts_off_work(chosen_for)) {
        /* A process on its own makes no spool until it has something to save, as it may yet turn
         * out to be one of many ranks. */
        struct hr_error error;
        bool usable =
            chosen_for == HR_USES_MPI ? open_spool(&error) : hr_check_folders(&naming, &error);
        join_roll(false);
        name_mistakes();
        if (!usable && reports_errors)
            hr_output_complain(error.message);
    }
    HR_PUBLISH(is_to_describe_node, spool_is_open ? spool.made_file : member.rank == 0);
    pthread_mutex_unlock(&output_lock);
}

static void prepare_choice(enum hr_reason reason, const struct hr_world *world) {
    choice.reason = reason;
    HR_STORE(choice.ranks, world->size);
    HR_STORE(choice.rank, world->rank);
    HR_PUBLISH(choice.at_ns, hr_nanoseconds(CLOCK_MONOTONIC));
    /* The name that was asked for belongs to the world that the user started. */
    hr_name_run(&choice.naming, world->rank, world->size, world->spawned ? "-spawned" : "");
    choice.facts = (struct hr_profile){0};
    hr_describe_run(&choice.facts);
    HR_EACH(run, &choice.facts, run) {
        run->ranks = world->size;
        run->output = naming.output;
        run->mpi_library = hr_profile_text(&choice.facts, world->mpi_library);
    }
}

void hr_output_choose(enum hr_reason reason, const struct hr_world *world) {
    bool is_first = choice.reason == HR_NO_REASON;
    if (HR_LOAD(is_abandoned))
        return;
    if (is_first || reason == HR_USES_MPI) {
        hr_node_name(node, sizeof node);
        hr_find_program(program);
    }
    prepare_choice(reason, world);
    if (is_first && puts_off_work(reason))
        take_up_choice();
    else if (!hr_use_disk(take_up_choice))
        /* A rank's choice is its last, and may still be taken up when the disk answers. */
        HR_STORE(is_abandoned, reason != HR_USES_MPI);
    else if (!puts_off_work(reason))
        describe_node_if_due();
}

static void take_snapshot(const struct hr_ending *ending, struct hr_profile *snapshot) {
    hr_profile_merge(snapshot, &facts, true);
    snapshot->out_of_memory |= facts.out_of_memory;
    if (HR_ACQUIRE(has_node_facts)) {
        hr_profile_merge(snapshot, &node_facts, true);
        snapshot->out_of_memory |= node_facts.out_of_memory;
    }
    struct hr_rank *row = HR_ADD(snapshot, ranks);
    if (!row)
        return;
    row->rank = member.rank;
    row->pid = getpid();
    row->host = node;
    row->program = program;
    row->complete = ending->complete;
    row->ending = hr_profile_text(snapshot, ending->text);
    row->exit_status = ending->exit_status;
    hr_take_snapshot(snapshot);
    row->total_s = hr_process_age_s();
    row->saved_unix_s = 1e-9 * (double)hr_nanoseconds(CLOCK_REALTIME);
}

static bool save(const struct hr_ending *ending, struct hr_profile *snapshot) {
    struct hr_error error;
    bool was_spooled = spooled;
    bool is_open = open_spool(&error);
    name_mistakes();
    /* A process that is being killed may have no time for a helper. */
    if (is_open && !*ending->text)
        describe_node_if_due();
    take_snapshot(ending, snapshot);
    spooled = snapshot->out_of_memory ? hr_fail(&error, "out of memory")
                                      : is_open && hr_spool_save(&spool, snapshot, &error);
    join_roll(spooled && ending->last && ending->complete);
    /* Rank 0 may know nothing of trouble that began only now. */
    if (!spooled && (reports_errors || (was_spooled && has_joined && ending->last)))
        hr_output_complain(error.message);
    if (ending->last)
        hr_change_stage(HR_END);
    if (ending->last && spool_is_open)
        hr_spool_close(&spool);
    return spooled;
}

/* A rank saves from the start, as only the last to end knows how long the job was. */
static bool has_something_to_save(void) {
    return chosen_for != HR_NO_REASON && hr_is_measuring() && !HR_LOAD(is_abandoned) &&
           (chosen_for == HR_USES_MPI || !hr_output_is_too_short());
}

bool hr_output_save(const struct hr_ending *ending, struct hr_profile *kept) {
    struct hr_profile snapshot = {0};
    struct hr_thread_state programs_state;
    hr_begin_own_work(&programs_state);
    pthread_mutex_lock(&output_lock);
    bool saved = false;
    if (ending->discards)
        discard_spool();
    else if (has_something_to_save())
        saved = save(ending, kept ? kept : &snapshot);
    pthread_mutex_unlock(&output_lock);
    hr_profile_free(&snapshot);
    hr_end_own_work(&programs_state);
    return saved;
}

size_t hr_output_prepare(void) {
    static struct hr_snapshot_room room;
    struct hr_profile snapshot = {0};
    struct hr_error ignored; /* hr_output_write_prepared tries again, and says why it fails. */
    size_t bytes = 0;
    pthread_mutex_lock(&output_lock);
    if (has_something_to_save() && spool_is_open) {
        describe_node_if_due();
        hr_lend_room(&room, &snapshot);
        take_snapshot(&GOING_ON, &snapshot);
        bytes = hr_spool_prepare(&spool, &snapshot, &ignored);
        hr_take_room_back(&room, &snapshot);
    }
    pthread_mutex_unlock(&output_lock);
    return bytes;
}

void hr_output_write_prepared(void) {
    struct hr_error error;
    pthread_mutex_lock(&output_lock);
    bool is_ready = has_something_to_save() && spool_is_open && spool.prepared.record.size &&
                    !hr_spool_is_gone(&spool);
    if (is_ready) {
        spooled = hr_spool_write(&spool, &error);
        join_roll(false);
        if (!spooled && reports_errors)
            hr_output_complain(error.message);
    }
    pthread_mutex_unlock(&output_lock);
    if (!is_ready)
        hr_output_save(&GOING_ON, NULL);
}

void hr_output_beat(bool is_keeper) {
    pthread_mutex_lock(&output_lock);
    if (spool_is_open && (is_keeper || spool.made_folder))
        hr_spool_beat(&spool);
    pthread_mutex_unlock(&output_lock);
}

bool hr_output_save_again(const struct hr_profile *snapshot) {
    struct hr_error error;
    pthread_mutex_lock(&output_lock);
    spooled = open_spool(&error) && hr_spool_save(&spool, snapshot, &error);
    if (spooled)
        join_roll(true);
    else
        hr_output_complain(error.message);
    hr_spool_close(&spool);
    pthread_mutex_unlock(&output_lock);
    return spooled;
}

void hr_output_written(void) {
    if (spool_is_open)
        hr_spool_remove(spool.folder);
}

/* A rank holds up its whole job meanwhile, so its wait has a bound even where the disk's has none.
 */
static double finisher_limit_s(void) {
    /* So that it is over before the thread that waits for this one gives up. */
    const double margin_s = 0.2;
    return hr_disk_is_limited() ? hr_disk_patience_s() - margin_s
                                : 60 + 0.01 * hr_process_age_s() + 0.01 * member.ranks;
}

static bool run_finisher(const char *const *arguments, int output, struct hr_error *error) {
    if (!hr_disk_is_limited() && member.ranks == 1)
        return hr_helper_run(arguments, -1, output, error);
    double limit_s = finisher_limit_s(), start_s = hr_process_age_s();
    if (limit_s > 0 && hr_helper_run_for(limit_s, arguments, output, error))
        return true;
    if (hr_process_age_s() - start_s >= limit_s)
        hr_fail(error, "writing took longer than %s",
                hr_disk_is_limited() ? "HEADROOM_DISK_WAIT allows" : "the job should wait");
    return false;
}

/* The helper writes the profile's path to `name_file`, unless that is negative. */
static void finish(int name_file) {
    if (!spool_is_open)
        return;
    if (hr_output_is_too_short()) {
        hr_spool_remove(spool.folder);
        hr_output_say_too_short();
        return;
    }
    const char *arguments[7] = {"../bin/headroom", "recover", "--finish", spool.folder};
    size_t count = 4;
    if (hr_options()->quiet)
        arguments[count++] = "--quiet";
    if (name_file >= 0)
        arguments[count++] = "--print-path";
    struct hr_thread_state programs_state;
    struct hr_error error;
    hr_begin_own_work(&programs_state);
    if (!run_finisher(arguments, name_file, &error))
        hr_output_left_unfinished(error.message);
    hr_end_own_work(&programs_state);
}

void hr_output_finish(void) { finish(-1); }

static HR_THREAD_LOCAL bool has_finished_for_now;
static char finished_for_now[PATH_MAX];

void hr_output_finish_for_now(void) {
    int name_file = memfd_create("headroom", MFD_CLOEXEC);
    finish(name_file);
    if (name_file < 0)
        return;
    ssize_t length = pread(name_file, finished_for_now, PATH_MAX - 1, 0);
    finished_for_now[hr_max(0, length)] = '\0';
    has_finished_for_now = length > 0;
    close(name_file);
}

static void remove_early_profile(void) {
    if (unlink(finished_for_now) == 0 && !hr_options()->quiet)
        hr_say("the program goes on after all, so %s will be written when it ends",
               finished_for_now);
}

void hr_output_take_back(void) {
    if (has_finished_for_now)
        hr_use_disk(remove_early_profile);
    has_finished_for_now = false;
}
