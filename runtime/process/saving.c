#include "runtime/process/saving.h"

#include "runtime/base/options.h"
#include "runtime/base/own_descriptors.h"
#include "runtime/format/save_schedule.h"
#include "runtime/process/output.h"
#include "runtime/threads/probe.h"
#include "runtime/threads/slots.h"

#include <math.h>

static struct saving {
    int64_t start_ns; /* The times below count from here. */
    struct hr_schedule schedule;
    double write_s; /* INFINITY unless a snapshot waits for its turn. */
    double beat_s;
    bool is_urgent;
    uint64_t progress;
} saving;

static double age_s(void) {
    return 1e-9 * (double)(hr_nanoseconds(CLOCK_MONOTONIC) - saving.start_ns);
}

/* A poll that is just ending has noted its failure, and has yet to book its time. */
static bool polls_in_vain(const struct hr_record *record, int64_t mpi_ticks) {
    return HR_LOAD(record->polls.site_ticks) && HR_LOAD(record->polls.failed_at) >= mpi_ticks;
}

/* Changes with each MPI call that returns, other than a poll that found nothing. */
static uint64_t progress_in_mpi(const struct hr_record *record) {
    int64_t mpi_ticks = HR_ACQUIRE(record->ticks[HR_MPI]);
    return (uint64_t)(polls_in_vain(record, mpi_ticks) ? HR_LOAD(record->polls.waits) : mpi_ticks);
}

/* A number that stays the same while the process hangs. */
static uint64_t progress(void) {
    const struct hr_record *first = HR_LOAD(hr_main);
    if (HR_LOAD(first->state) == HR_MPI && !polls_in_vain(first, HR_ACQUIRE(first->ticks[HR_MPI])))
        return progress_in_mpi(first);
    uint64_t sum = 0;
    bool uses_mpi = false;
    HR_EACH_SLOT(slot) {
        sum += progress_in_mpi(&slot->record);
        uses_mpi |= HR_LOAD(slot->record.mpi) != NULL;
    }
    return uses_mpi ? sum : (uint64_t)HR_LOAD(first->since);
}

static void watch_progress(void) {
    uint64_t now = progress();
    if (now != saving.progress)
        hr_book_progress(&saving.schedule, age_s());
    saving.progress = now;
}

static void start_with_each_choice(void) {
    struct hr_choice_made made = hr_output_choice();
    if (made.at_ns != saving.start_ns)
        saving = (struct saving){.start_ns = made.at_ns,
                                 .schedule = {.rank = made.rank,
                                              .ranks = made.ranks,
                                              .interval_s = hr_options()->save_interval_s},
                                 .write_s = INFINITY,
                                 .beat_s = HR_HEARTBEAT_S};
}

static double next_step_s(void) {
    return isinf(saving.write_s) ? hr_next_snapshot_s(&saving.schedule, saving.is_urgent)
                                 : saving.write_s;
}

/* The snapshot, the write, or in a small job both at once. */
static void save_in_steps(void *now_s) {
    if (isinf(saving.write_s)) {
        saving.write_s = hr_book_snapshot(&saving.schedule, *(double *)now_s, hr_output_prepare());
        saving.is_urgent = false;
    }
    if (age_s() >= saving.write_s) {
        hr_output_write_prepared();
        saving.write_s = INFINITY;
    }
}

int64_t hr_save_if_due(bool is_urgent) {
    start_with_each_choice();
    if (!saving.start_ns)
        return INT64_MAX;
    saving.is_urgent |= is_urgent;
    watch_progress();
    double now_s = age_s();
    if (now_s >= next_step_s()) {
        HR_TELL_PROBES(flush);
        hr_with_program_descriptors(save_in_steps, &now_s);
    }
    if (now_s >= saving.beat_s) {
        hr_output_beat(hr_keeps_heartbeat(&saving.schedule));
        int64_t beats = (int64_t)now_s / HR_HEARTBEAT_S;
        saving.beat_s = (double)((beats + 1) * HR_HEARTBEAT_S);
    }
    double next_s = next_step_s() < saving.beat_s ? next_step_s() : saving.beat_s;
    return hr_max((int64_t)(1e9 * (next_s - age_s())) + 1, 0);
}
