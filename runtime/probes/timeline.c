#include "runtime/probes/timeline.h"

#include "runtime/format/summary.h"

#include <math.h>

enum { POINTS = 64 };

struct point {
    int64_t useful, mpi, thread_wait;
};

static const double FIRST_WIDTH_S = 0.025;

static int64_t times[POINTS];
static int point_count;
static double width_s;

static struct point *points_of(const struct hr_slot *slot) {
    return hr_probe_data(&hr_timeline_probe, slot);
}

static struct point point_of(const struct hr_totals *totals) {
    const int64_t *ticks = totals->ticks;
    return (struct point){ticks[HR_USEFUL], ticks[HR_MPI] + ticks[HR_MPI_IDLE],
                          ticks[HR_OMP_IMBALANCE] + ticks[HR_OMP_OVERHEAD] + ticks[HR_LOCK]};
}

static void note_point(struct hr_slot *slot, const struct hr_totals *totals, int point) {
    points_of(slot)[point] = point_of(totals);
}

static void thin_out(struct hr_slot *slot, const struct hr_totals *totals, int count) {
    (void)totals;
    for (int point = 0; point < count; point += 2)
        points_of(slot)[point / 2] = points_of(slot)[point];
}

static void add_point(int64_t now) {
    if (point_count == POINTS) {
        hr_slots_visit_totals(now, thin_out, point_count);
        for (int point = 0; point < point_count; point += 2)
            times[point / 2] = times[point];
        point_count /= 2;
        width_s *= 2;
    }
    hr_slots_visit_totals(now, note_point, point_count);
    times[point_count++] = now;
}

static void reset(int64_t now) {
    point_count = 0;
    width_s = FIRST_WIDTH_S;
    add_point(now);
}

static double seconds_until_due(int64_t now, double seconds_per_tick) {
    return point_count * width_s - seconds_per_tick * (double)(now - times[0]);
}

/* Adds a point if one is due. Returns the nanoseconds until the next is. */
static int64_t advance(int64_t now, double seconds_per_tick) {
    if (point_count == 0)
        return (int64_t)(1e9 * FIRST_WIDTH_S);
    /* After a late wake-up the points catch up at twice the pace. */
    bool crowded = seconds_per_tick * (double)(now - times[point_count - 1]) < width_s / 4;
    if (seconds_until_due(now, seconds_per_tick) <= 0 && !crowded)
        add_point(now);
    double wait_s = seconds_until_due(now, seconds_per_tick);
    return (int64_t)(1e9 * (wait_s > 0 && hr_clock_runs() ? wait_s : width_s / 2));
}

static int64_t tick(void) {
    hr_lock(&hr_slots_lock);
    int64_t until_next = advance(hr_now(), hr_seconds_per_tick());
    hr_unlock(&hr_slots_lock);
    return until_next;
}

/* The point after the last is the present. */
static struct point sum_at(struct hr_slot *const *slots, size_t count, int point, int64_t now) {
    struct point sum = {0};
    for (size_t i = 0; i < count; i++) {
        struct point one;
        if (point < point_count) {
            one = points_of(slots[i])[point];
        } else {
            struct hr_totals totals = hr_record_totals(&slots[i]->record, now);
            one = point_of(&totals);
        }
        sum.useful += one.useful;
        sum.mpi += one.mpi;
        sum.thread_wait += one.thread_wait;
    }
    return sum;
}

/* Bins of the mean over these slots. */
static void add_bins(const struct hr_snapshot *snapshot, struct hr_slot *const *slots,
                     size_t count) {
    int64_t now = snapshot->now;
    double seconds_per_tick = snapshot->seconds_per_tick;
    struct point begin = sum_at(slots, count, 0, now);
    for (int point = 0; point < point_count && times[point] < now; point++) {
        struct point end = sum_at(slots, count, point + 1, now);
        double width = (double)((point + 1 < point_count ? times[point + 1] : now) - times[point]);
        double useful = (double)hr_max(0, end.useful - begin.useful);
        double mpi = (double)hr_max(0, end.mpi - begin.mpi);
        double wait = (double)hr_max(0, end.thread_wait - begin.thread_wait);
        /* A correction can reach a bin later than the time that it is about. */
        double scale = seconds_per_tick / fmax((double)count, (useful + mpi + wait) / width);
        struct hr_time_bin *bin = HR_ADD(snapshot->profile, timeline);
        if (!bin)
            return;
        *bin = (struct hr_time_bin){snapshot->rank->rank,
                                    seconds_per_tick * (double)(times[point] - times[0]),
                                    seconds_per_tick * width,
                                    scale * useful,
                                    scale * mpi,
                                    scale * wait};
        begin = end;
    }
}

static void collect_rank(const struct hr_snapshot *snapshot) {
    static struct hr_slot *counted_slots[HR_MAX_SLOTS]; /* Guarded by the lock. */
    const struct hr_profile *profile = snapshot->profile;
    bool counted[HR_MAX_SLOTS];
    hr_counted_threads(profile->threads.rows, profile->threads.count, snapshot->rank->window_s,
                       counted);
    size_t count = 0;
    for (size_t i = 0; i < profile->threads.count; i++)
        if (counted[i])
            counted_slots[count++] = snapshot->slots[i];
    add_bins(snapshot, counted_slots, count);
}

struct hr_probe hr_timeline_probe = {
    .thread_bytes = POINTS * sizeof(struct point),
    .copies_template = true,
    .reset = reset,
    .tick = tick,
    .collect_rank = collect_rank,
};
