#include "postproc/analysis/sets/losses.h"

#include "postproc/analysis/sets/path_times.h"

#include <math.h>

/* A path is named if it loses this share of the run, and of its own time, and so many times the
 * counting noise. */
#define LEAST_LOSS_OF_RUN 0.02
#define LEAST_LOSS_OF_PATH 0.1
#define COUNTING_SIGMAS 3

double hr_time_at(const struct hr_point *point, const struct hr_program_part *part) {
    return hr_part_mean(point->repeats, part, HR_PART_CRITICAL_S);
}

double hr_lost_at(const struct hr_study *study, const struct hr_point *point,
                  const struct hr_program_part *part) {
    return hr_time_at(point, part) - hr_time_at(&study->points[0], part) * point->work / point->p;
}

/* Waiting shows in the tree and as MPI calls. Without regions, the whole run is outside them. */
GPtrArray *hr_parts_that_can_lose(const struct hr_study *study, enum hr_part_kind kind) {
    GPtrArray *parts = hr_list_parts(study->sets, study->point_count, kind);
    for (guint i = parts->len; i-- > 0;)
        if (((const struct hr_program_part *)parts->pdata[i])->is_waiting)
            g_ptr_array_remove_index(parts, i);
    if (study->point_count == 1 || (kind == HR_REGION && parts->len == 1))
        g_ptr_array_set_size(parts, 0);
    return parts;
}

const struct hr_program_part *hr_worst_part(const struct hr_study *study, enum hr_part_kind kind,
                                            double *lost_s) {
    g_autoptr(GPtrArray) parts = hr_parts_that_can_lose(study, kind);
    const struct hr_program_part *worst = NULL;
    *lost_s = 0;
    for (guint i = 0; i < parts->len; i++) {
        double own_s = hr_lost_at(study, hr_last_point(study), parts->pdata[i]);
        if (own_s > *lost_s) {
            *lost_s = own_s;
            worst = parts->pdata[i];
        }
    }
    return worst;
}

static double counting_noise_s(const struct hr_point *point, const struct hr_program_part *part) {
    double sample_s = hr_part_sample_s(point->repeats, part);
    return sqrt(sample_s * hr_time_at(point, part) / point->repeats->len);
}

GArray *hr_paths_that_lose(const struct hr_study *study) {
    const struct hr_point *last = hr_last_point(study);
    GPtrArray *ends[2] = {study->sets[0], last->repeats};
    bool has_both =
        study->point_count > 1 && !hr_no_paths_because(ends[0]) && !hr_no_paths_because(ends[1]);
    GArray *paths = hr_share_paths(ends, has_both ? 2 : 0);
    for (guint i = 0; i < paths->len; i++) {
        struct hr_shared_path *path = hr_path_at(paths, i);
        double lost_s = hr_lost_at(study, last, path->part);
        path->after_s = hr_time_at(last, path->part);
        path->before_s = path->after_s - lost_s;
        /* Threads wait because another path has too much to do, and that one is named. */
        bool waits_for_threads = path->part->is_waiting && path->part->call.kind != HR_CALLEE_MPI &&
                                 !hr_waits_for_lock(path->part->call.kind, path->part->name);
        path->stands_out = !waits_for_threads && lost_s > LEAST_LOSS_OF_RUN * last->elapsed.mean &&
                           lost_s > LEAST_LOSS_OF_PATH * path->after_s &&
                           lost_s > COUNTING_SIGMAS * counting_noise_s(last, path->part);
    }
    hr_find_explaining_paths(paths);
    return paths;
}

/* How much less of a quantity a point needs than the first one, for the same work. */
static double saving(const struct hr_study *study, const struct hr_point *point,
                     enum hr_run_figure figure) {
    return point->work * hr_run_mean(study->sets[0], figure) / hr_run_mean(point->repeats, figure);
}

double hr_factor_at(const struct hr_study *study, const struct hr_point *point,
                    enum hr_factor factor) {
    double computation = saving(study, point, HR_RUN_USEFUL_S);
    switch (factor) {
    case HR_FACTOR_GLOBAL:
        return computation *
               hr_run_geometric_mean(point->repeats, HR_RUN_EFFICIENCIES + HR_EFF_PARALLEL);
    case HR_FACTOR_INSTRUCTIONS:
        return saving(study, point, HR_RUN_INSTRUCTIONS);
    case HR_FACTOR_IPC:
        return saving(study, point, HR_RUN_CYCLES) / saving(study, point, HR_RUN_INSTRUCTIONS);
    case HR_FACTOR_FREQUENCY:
        return computation / saving(study, point, HR_RUN_CYCLES);
    default:
        return computation;
    }
}
