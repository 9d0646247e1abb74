#include "postproc/analysis/jobs/hours.h"

#include <math.h>

/* Nobody can ask for exactly the peak. */
static const double MEMORY_MARGIN = 1.2;
/* A smaller share of what a run held says nothing about how it should ask. */
static const double NOTICEABLE = 0.03;
static const double ROUNDING = 1e-9;

double hr_sum_known(double a, double b) { return isnan(a) ? b : isnan(b) ? a : a + b; }

/* Memory counts as the cores that it keeps from other jobs. NaN if unknown. */
static double cores_for_memory(const struct hr_job_figures *has) {
    double needed_bytes = MEMORY_MARGIN * has->peak_bytes;
    return (needed_bytes > has->given_bytes ? has->given_bytes : needed_bytes) /
           has->bytes_per_core;
}

static double cores_in_use(const struct hr_job_figures *has) {
    return isnan(has->given_cores) ? has->busy_cores : fmax(has->busy_cores, cores_for_memory(has));
}

struct event {
    double time_s;
    struct hr_job *run;
    bool starts;
};

static int earlier_first(const void *left, const void *right) {
    const struct event *a = left, *b = right;
    return (a->time_s > b->time_s) - (a->time_s < b->time_s);
}

/* The runs of one sort that are under way. */
struct claimants {
    size_t count;
    double cores;
    double seconds_per_core; /* What each core of theirs has been given so far. */
};

/* At each moment, the job's cores are divided among its runs by what they use. A parent's children
 * may be among those, so it gets the cores only while no other run is under way. */
static void divide_job(struct hr_job **runs, size_t count) {
    g_autofree struct event *events = g_new(struct event, 2 * count);
    for (size_t i = 0; i < count; i++) {
        events[2 * i] = (struct event){runs[i]->has.start_s, runs[i], true};
        events[2 * i + 1] = (struct event){runs[i]->has.end_s, runs[i], false};
        runs[i]->share = 0;
    }
    qsort(events, 2 * count, sizeof *events, earlier_first);
    struct claimants workers = {0}, parents = {0};
    for (size_t i = 0; i < 2 * count; i++) {
        struct claimants *served = workers.count ? &workers : &parents;
        if (served->count && events[i].time_s > events[i - 1].time_s)
            served->seconds_per_core += (events[i].time_s - events[i - 1].time_s) / served->cores;
        struct hr_job *run = events[i].run;
        struct claimants *own = run->has.is_parent ? &parents : &workers;
        double sign = events[i].starts ? 1 : -1, cores = cores_in_use(&run->has);
        own->count += events[i].starts ? 1 : -1;
        own->cores = own->count ? own->cores + sign * cores : 0;
        run->share -= sign * cores * own->seconds_per_core;
    }
    for (size_t i = 0; i < count; i++)
        runs[i]->share =
            fmax(fmin(runs[i]->share / (runs[i]->has.end_s - runs[i]->has.start_s), 1), 0);
}

static struct hr_core_hours hours_of(const struct hr_job *run) {
    const struct hr_job_figures *has = &run->has;
    bool is_allocated = !isnan(has->given_cores);
    double cores = is_allocated ? run->share * has->given_cores : has->busy_cores;
    double memory = is_allocated ? run->share * has->given_bytes / has->bytes_per_core : NAN;
    double held = fmax(cores, memory), used = fmin(cores_in_use(has), held);
    /* Findings save waits too, so only what they save beyond those is slow work. */
    double beyond_waits = has->saving - fmax(has->waiting_share, 0);
    double parts[HR_JOB_LOSS_COUNT] = {
        [HR_LOST_TO_WAITS] = used * has->waiting_share,
        [HR_LOST_TO_SLOW_WORK] = isnan(beyond_waits) ? NAN : used * fmax(beyond_waits, 0),
        [HR_LOST_TO_IDLE_CORES] = is_allocated ? fmax(cores - used, 0) : NAN,
        [HR_LOST_TO_UNUSED_MEMORY] =
            isnan(memory) || isnan(has->peak_bytes) ? NAN : held - fmax(cores, used)};
    double length_h = has->elapsed_s / 3600;
    struct hr_core_hours hours = {.held = held * length_h, .lost = NAN};
    for (int part = 0; part < HR_JOB_LOSS_COUNT; part++) {
        hours.parts[part] = parts[part] < ROUNDING * held ? 0 : parts[part] * length_h;
        hours.lost = hr_sum_known(hours.lost, hours.parts[part]);
    }
    if (hours.lost > hours.held) /* By rounding. */
        hours.lost = hours.held;
    return hours;
}

void hr_count_hours(struct hr_job **runs, size_t count) {
    if (count > 1)
        divide_job(runs, count);
    for (size_t i = 0; i < count; i++)
        runs[i]->hours = hours_of(runs[i]);
}

const char *hr_cause_of(const struct hr_job *job, enum hr_job_loss part) {
    return part == HR_LOST_TO_IDLE_CORES      ? "idle_cores"
           : part == HR_LOST_TO_UNUSED_MEMORY ? "unused_memory"
                                              : job->is.finding;
}

enum hr_job_loss hr_main_loss(const struct hr_job *job) {
    const double *parts = job->hours.parts;
    enum hr_job_loss most = HR_LOST_TO_WAITS;
    double most_h = fmax(hr_sum_known(parts[HR_LOST_TO_WAITS], parts[HR_LOST_TO_SLOW_WORK]),
                         NOTICEABLE * job->hours.held);
    for (enum hr_job_loss part = HR_LOST_TO_IDLE_CORES; part < HR_JOB_LOSS_COUNT; part++)
        if (parts[part] > most_h)
            most_h = parts[most = part];
    return most;
}
