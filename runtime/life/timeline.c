#include "runtime/life/timeline.h"

#include "runtime/core/slots.h"

#include <math.h>

static const double FIRST_WIDTH_S = 0.025;

static int64_t times[HR_TIMELINE_POINTS];
static int point_count;
static double width_s;

static struct hr_timeline_point point_of(const struct hr_totals *totals) {
    const int64_t *ticks = totals->ticks;
    return (struct hr_timeline_point){ticks[HR_USEFUL], ticks[HR_MPI] + ticks[HR_MPI_IDLE],
                                      ticks[HR_OMP_IMBALANCE] + ticks[HR_OMP_OVERHEAD] +
                                          ticks[HR_LOCK]};
}

static void note_point(struct hr_history *history, const struct hr_totals *totals, int point) {
    history->timeline[point] = point_of(totals);
}

static void thin_out(struct hr_history *history, const struct hr_totals *totals, int count) {
    (void)totals;
    for (int point = 0; point < count; point += 2)
        history->timeline[point / 2] = history->timeline[point];
}

static void add_point(int64_t now) {
    if (point_count == HR_TIMELINE_POINTS) {
        hr_slots_visit_totals(now, thin_out, point_count);
        for (int point = 0; point < point_count; point += 2)
            times[point / 2] = times[point];
        point_count /= 2;
        width_s *= 2;
    }
    hr_slots_visit_totals(now, note_point, point_count);
    times[point_count++] = now;
}

void hr_timeline_restart(int64_t now) {
    point_count = 0;
    width_s = FIRST_WIDTH_S;
    add_point(now);
}

static double seconds_until_due(int64_t now, double seconds_per_tick) {
    return point_count * width_s - seconds_per_tick * (double)(now - times[0]);
}

int64_t hr_timeline_advance(int64_t now, double seconds_per_tick) {
    if (point_count == 0)
        return (int64_t)(1e9 * FIRST_WIDTH_S);
    /* After a late wake-up the points catch up at twice the pace. */
    bool crowded = seconds_per_tick * (double)(now - times[point_count - 1]) < width_s / 4;
    if (seconds_until_due(now, seconds_per_tick) <= 0 && !crowded)
        add_point(now);
    double wait_s = seconds_until_due(now, seconds_per_tick);
    return (int64_t)(1e9 * (wait_s > 0 && hr_clock_runs() ? wait_s : width_s / 2));
}

/* The point after the last is the present. */
static struct hr_timeline_point sum_at(struct hr_slot *const *slots, size_t count, int point,
                                       int64_t now) {
    struct hr_timeline_point sum = {0};
    for (size_t i = 0; i < count; i++) {
        struct hr_timeline_point one;
        if (point < point_count) {
            one = slots[i]->history.timeline[point];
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

void hr_timeline_collect(struct hr_profile *profile, int rank, struct hr_slot *const *slots,
                         size_t count, int64_t now, double seconds_per_tick) {
    struct hr_timeline_point begin = sum_at(slots, count, 0, now);
    for (int point = 0; point < point_count && times[point] < now; point++) {
        struct hr_timeline_point end = sum_at(slots, count, point + 1, now);
        double width = (double)((point + 1 < point_count ? times[point + 1] : now) - times[point]);
        double useful = (double)hr_max(0, end.useful - begin.useful);
        double mpi = (double)hr_max(0, end.mpi - begin.mpi);
        double wait = (double)hr_max(0, end.thread_wait - begin.thread_wait);
        /* A correction can reach a bin later than the time that it is about. */
        double scale = seconds_per_tick / fmax((double)count, (useful + mpi + wait) / width);
        struct hr_time_bin *bin = HR_ADD(profile, timeline);
        if (!bin)
            return;
        *bin = (struct hr_time_bin){rank,
                                    seconds_per_tick * (double)(times[point] - times[0]),
                                    seconds_per_tick * width,
                                    scale * useful,
                                    scale * mpi,
                                    scale * wait};
        begin = end;
    }
}
