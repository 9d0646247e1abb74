#include "postproc/analysis/sets/choice.h"

#include "postproc/util/change.h"

#include <math.h>

/* Single runs of one layout often differ by this much. */
#define GAP_WITHOUT_REPEATS 0.1

bool hr_keeps_target(const struct hr_study *study, double efficiency) {
    return efficiency >= study->target_efficiency - 1e-9;
}

static const struct hr_point *best_point(const struct hr_study *study, bool despite_failures) {
    const struct hr_point *best = NULL;
    for (const struct hr_point *point = study->points; point <= hr_last_point(study); point++) {
        /* Layouts of one size are only ranked: none is the measure of the others' efficiency. */
        bool keeps = study->thread_counts == 1 || hr_keeps_target(study, point->efficiency);
        if (keeps && (despite_failures || !point->failures) &&
            (!best || point->speedup > best->speedup))
            best = point;
    }
    return best;
}

const struct hr_point *hr_choose_point(const struct hr_study *study, bool despite_failures) {
    const struct hr_point *best = best_point(study, despite_failures);
    return best ? best : best_point(study, true);
}

double hr_chance_of_gap(const struct hr_study *study, const struct hr_point *point,
                        const struct hr_point *other) {
    int rivals = -1;
    for (size_t i = 0; i < study->point_count; i++)
        rivals += study->points[i].threads == point->threads;
    return rivals * hr_change_between(&point->elapsed, &other->elapsed, 0).p_value;
}

GPtrArray *hr_equals_of(const struct hr_study *study, const struct hr_point *point) {
    GPtrArray *equals = g_ptr_array_new();
    for (const struct hr_point *other = study->points; other <= hr_last_point(study); other++) {
        if (other == point || other->threads != point->threads || other->failures)
            continue;
        double chance = hr_chance_of_gap(study, point, other);
        if (isnan(chance) ? other->elapsed.mean < (1 + GAP_WITHOUT_REPEATS) * point->elapsed.mean
                          : chance > HR_FALSE_ALARM_RATE)
            g_ptr_array_add(equals, (void *)other);
    }
    return equals;
}
