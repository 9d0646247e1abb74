#include "runtime/probes/counters/counters.h"

#include "runtime/base/clock.h"
#include "runtime/base/own_descriptors.h"
#include "runtime/probes/counters/choice.h"
#include "runtime/probes/counters/components.h"
#include "runtime/probes/counters/group.h"
#include "runtime/probes/counters/seccomp.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

/* Opening a group costs too much for a program that starts threads all the time. */
enum { MAX_OPENINGS = 4096 };

/* Arrays are in the order of the counters that work for each thread. */
struct thread_counters {
    struct hr_group group;
    bool open, awaits_first_sample;
    bool ever_open, missed; /* The totals are exact only if no thread of the slot was missed. */
    struct hr_group_reading accounted;
    int64_t total[HR_MAX_COUNTERS], enabled_ns, running_ns;
    int64_t sampled[HR_MAX_COUNTERS];
    int64_t in_samples[HR_MAX_COUNTERS], in_useful_samples[HR_MAX_COUNTERS];
};

static struct hr_counter_choice choice;
static int working_ids[HR_MAX_COUNTERS];
static int working_count;
static int openings_left = MAX_OPENINGS;
static const char *some_missed_because;
/* The counters of the process and the node are read when this one slot's are. */
static const struct hr_slot *reader;

static struct thread_counters *counters_of(const struct hr_slot *slot) {
    return hr_probe_data(&hr_counters_probe, slot);
}

static void choose_counters(void) {
    hr_choose_counters(&choice, hr_options());
    for (int id = 0; id < choice.counter_count; id++)
        if (!*choice.counters[id].missing_because && !choice.counters[id].is_left_out &&
            choice.counters[id].scope == HR_COUNTS_THREAD)
            working_ids[working_count++] = id;
}

bool hr_counters_in_use(void) { return working_count > 0; }

/* `why` must last. */
static void miss(struct thread_counters *counters, const char *why) {
    counters->missed = true;
    some_missed_because = why;
}

static void open_group(struct hr_slot *slot) {
    struct thread_counters *counters = counters_of(slot);
    if (slot->tid != gettid()) {
        if (slot->role != HR_ROLE_MPI)
            miss(counters, "its thread was older than the measurement");
        return;
    }
    if (!working_count)
        return;
    if (openings_left == 0) {
        miss(counters, "only the first 4096 threads of a process are counted");
        return;
    }
    const char *danger = hr_check_for_new_filters();
    if (danger) {
        miss(counters, danger);
        return;
    }
    openings_left--;
    int failure = hr_group_open(&counters->group, choice.events, choice.event_count);
    if (failure) {
        miss(counters,
             failure == EMFILE ? HR_TOO_FEW_DESCRIPTORS : "the kernel refused a thread's counters");
        return;
    }
    counters->accounted = (struct hr_group_reading){0};
    memset(counters->sampled, 0, sizeof counters->sampled);
    HR_STORE(counters->awaits_first_sample, true);
    counters->ever_open = true;
    HR_PUBLISH(counters->open, true);
}

static void close_group(struct hr_slot *slot) {
    struct thread_counters *counters = counters_of(slot);
    if (slot == reader)
        reader = NULL;
    if (!counters->open)
        return;
    HR_STORE(counters->open, false);
    hr_group_close(&counters->group);
}

/* The value of the i-th counter that works. */
static int64_t value_of(int i, const struct hr_group_reading *reading) {
    int64_t value = 0;
    for (int event = 0; event < choice.event_count; event++)
        value += choice.counters[working_ids[i]].weights[event] * reading->values[event];
    return value / choice.counters[working_ids[i]].divisor;
}

static void add_rise(struct thread_counters *counters, const struct hr_group_reading *now) {
    const struct hr_group_reading *before = &counters->accounted;
    for (int i = 0; i < working_count; i++)
        counters->total[i] += value_of(i, now) - value_of(i, before);
    counters->enabled_ns += now->enabled_ns - before->enabled_ns;
    counters->running_ns += now->running_ns - before->running_ns;
    if (!choice.events->on_one_cpu &&
        counters->enabled_ns - counters->running_ns > counters->enabled_ns / 1000)
        miss(counters, "it ran only part of the time: the program or another tool "
                       "took the CPU's counters, or some cores lack the event");
}

static void account(struct hr_slot *slot, bool counts) {
    struct thread_counters *counters = counters_of(slot);
    struct hr_group_reading now;
    if (hr_has_own_descriptors())
        return; /* See account_process. */
    if (!reader)
        reader = slot;
    if (slot == reader)
        hr_account_component_counters(counts);
    if (!counters->open)
        return;
    if (!hr_group_read(&counters->group, &now)) {
        miss(counters, choice.events->on_one_cpu ? HR_DESCRIPTORS_CLOSED
                           ", or others took the CPU's counters"
                                                 : HR_DESCRIPTORS_CLOSED);
        return;
    }
    if (counts)
        add_rise(counters, &now);
    counters->accounted = now;
}

static void account_all(void *counts) {
    HR_EACH_SLOT(slot)
        if (slot->state == HR_OCCUPIED)
            account(slot, *(bool *)counts);
}

/* Our thread lacks the counters' descriptors, so it has all threads' counters read in one go. */
static void account_process(bool counts) {
    if (hr_has_own_descriptors() && (working_count > 0 || hr_has_component_counters()))
        hr_with_program_descriptors(account_all, &counts);
}

static void clear(struct thread_counters *counters) {
    counters->enabled_ns = counters->running_ns = 0;
    HR_STORE(counters->awaits_first_sample, false);
    for (int i = 0; i < working_count; i++) {
        counters->total[i] = 0;
        HR_STORE(counters->sampled[i], value_of(i, &counters->accounted));
        HR_STORE(counters->in_samples[i], 0);
        HR_STORE(counters->in_useful_samples[i], 0);
    }
}

static void reset(int64_t now) {
    (void)now;
    HR_EACH_SLOT(slot)
        clear(counters_of(slot));
    for (int id = 0; id < choice.counter_count; id++)
        choice.counters[id].total = 0;
}

void hr_counters_sample(struct hr_slot *slot, struct hr_raw_sample *sample) {
    struct thread_counters *counters = counters_of(slot);
    struct hr_group_reading reading;
    if (!HR_ACQUIRE(counters->open) || !hr_group_read(&counters->group, &reading))
        return;
    /* A short thread's one sample also stands for threads that had none, at its own rates. */
    double scale = HR_LOAD(counters->awaits_first_sample) && reading.enabled_ns > 0
                       ? (double)sample->cpu_ns / (double)reading.enabled_ns
                       : 1;
    HR_STORE(counters->awaits_first_sample, false);
    for (int i = 0; i < working_count; i++) {
        int64_t now = value_of(i, &reading);
        int64_t rise = hr_clock_runs() ? hr_max(0, now - HR_LOAD(counters->sampled[i])) : 0;
        rise = (int64_t)(scale * (double)rise);
        HR_STORE(counters->sampled[i], now);
        sample->counts[working_ids[i]] = (float)rise;
        HR_BUMP(counters->in_samples[i], rise);
        HR_BUMP(counters->in_useful_samples[i], sample->state == HR_USEFUL ? rise : 0);
    }
}

static void add_outcome(struct hr_profile *profile, int id, const char *missing_because) {
    struct hr_counter *row = HR_ADD(profile, counters);
    if (row)
        *row = (struct hr_counter){id, choice.counters[id].name, missing_because,
                                   (int32_t)choice.counters[id].scope};
}

static void collect_outcomes(const struct hr_snapshot *snapshot) {
    for (int id = 0; id < choice.counter_count; id++)
        if (!choice.counters[id].is_left_out)
            add_outcome(snapshot->profile, id,
                        hr_component_counter_fault(&choice.counters[id], snapshot->rank->window_s));
    for (int i = 0; some_missed_because && i < working_count; i++)
        add_outcome(snapshot->profile, working_ids[i], some_missed_because);
}

static void collect_component_counters(const struct hr_snapshot *snapshot,
                                       const struct hr_thread *thread) {
    for (int id = 0; id < choice.counter_count; id++) {
        const struct hr_chosen_counter *counter = &choice.counters[id];
        if (counter->scope == HR_COUNTS_THREAD ||
            *hr_component_counter_fault(counter, snapshot->rank->window_s))
            continue;
        struct hr_thread_counter *row = HR_ADD(snapshot->profile, thread_counters);
        if (row)
            *row =
                (struct hr_thread_counter){thread->rank, thread->thread, id, counter->total, NAN};
    }
}

static void collect_thread(const struct hr_snapshot *snapshot, struct hr_slot *slot,
                           struct hr_thread *thread) {
    struct thread_counters *counters = counters_of(slot);
    if (thread->thread == 0)
        collect_component_counters(snapshot, thread);
    for (int i = 0; counters->ever_open && !counters->missed && i < working_count; i++) {
        struct hr_thread_counter *row = HR_ADD(snapshot->profile, thread_counters);
        if (!row)
            return;
        double sampled = (double)HR_LOAD(counters->in_samples[i]);
        double useful = (double)HR_LOAD(counters->in_useful_samples[i]);
        double total = (double)counters->total[i];
        *row = (struct hr_thread_counter){thread->rank, thread->thread, working_ids[i],
                                          counters->total[i],
                                          sampled > 0 ? total * fmin(1, useful / sampled)
                                          : total > 0 ? NAN
                                                      : 0};
    }
}

struct hr_probe hr_counters_probe = {
    .thread_bytes = sizeof(struct thread_counters),
    .start = choose_counters,
    .begin_thread = open_group,
    .end_thread = close_group,
    .account = account,
    .account_process = account_process,
    .reset = reset,
    .collect_thread = collect_thread,
    .collect_rank = collect_outcomes,
};
