/* What was measured at each point: time, speedup, the efficiency tree, and the order of layouts. */
#include "postproc/analysis/sets/choice.h"
#include "postproc/analysis/sets/losses.h"
#include "postproc/util/change.h"
#include "postproc/views/metric_fields.h"
#include "postproc/views/scaling/views.h"
#include "postproc/views/side_by_side.h"

#include <math.h>

const struct hr_field hr_layout_field = {"layout", "Layout", HR_KIND_TEXT,
                                         "Ranks x threads in each rank", 0};

/* One run has no range. */
static double shortest_s(const struct hr_point *point) {
    return point->elapsed.count > 1 ? point->elapsed.min : NAN;
}
static double longest_s(const struct hr_point *point) {
    return point->elapsed.count > 1 ? point->elapsed.max : NAN;
}

static double least_speedup(const struct hr_study *study, const struct hr_point *point) {
    return hr_speedup_at(study, point->threads, longest_s(point));
}

static double most_speedup(const struct hr_study *study, const struct hr_point *point) {
    return hr_speedup_at(study, point->threads, shortest_s(point));
}

static void add_points(const struct hr_study *study, struct hr_document *document) {
    const struct hr_point *points = study->points;
    struct hr_section *table =
        hr_add_table(document, "points", "Speedup", "Against the point with the fewest threads",
                     study->point_count);
    HR_ADD_FIELD(table, hr_layout_field, points[row].layout);
    HR_ADD_COLUMN(table, "ranks", points[row].ranks, "Ranks", HR_KIND_COUNT, "MPI ranks",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "threads", points[row].threads, "Threads", HR_KIND_COUNT,
                  "Counted threads of all ranks", 0);
    HR_ADD_COLUMN(table, "runs", points[row].elapsed.count, "Runs", HR_KIND_COUNT,
                  "Repeats of this layout", 0);
    HR_ADD_COLUMN(table, "elapsed_s", points[row].elapsed.mean, "Time", HR_KIND_SECONDS,
                  "Mean elapsed time", 0);
    HR_ADD_COLUMN(table, "spread",
                  hr_series_deviation(&points[row].elapsed) / points[row].elapsed.mean, "σ",
                  HR_KIND_SHARE, "Standard deviation of the time, relative to its mean", 0);
    HR_ADD_COLUMN(table, "elapsed_min_s", shortest_s(&points[row]), "Shortest", HR_KIND_SECONDS,
                  "Elapsed time of the fastest repeat", HR_DETAIL);
    HR_ADD_COLUMN(table, "elapsed_max_s", longest_s(&points[row]), "Longest", HR_KIND_SECONDS,
                  "Elapsed time of the slowest repeat", HR_DETAIL);
    HR_ADD_COLUMN(table, "speedup", points[row].speedup, "Speedup", HR_KIND_SPEEDUP,
                  "Over the first point. For weak scaling, of the work done in a second", 0);
    HR_ADD_COLUMN(table, "speedup_min", least_speedup(study, &points[row]), "from", HR_KIND_SPEEDUP,
                  "Speedup of the slowest repeat", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "speedup_max", most_speedup(study, &points[row]), "to", HR_KIND_SPEEDUP,
                  "Speedup of the fastest repeat", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "ideal_speedup", points[row].p, "Ideal", HR_KIND_SPEEDUP,
                  "Its threads over the first point's", HR_DETAIL);
    HR_ADD_COLUMN(table, "efficiency", points[row].efficiency, "Efficiency", HR_KIND_EFFICIENCY,
                  "Speedup over the ideal one",
                  HR_BAR | (hr_needs_fine_efficiencies(study) ? HR_FINE : 0));
    HR_ADD_COLUMN(table, "efficiency_min", least_speedup(study, &points[row]) / points[row].p,
                  "from", HR_KIND_EFFICIENCY, "Of the slowest repeat", HR_DETAIL);
    HR_ADD_COLUMN(table, "efficiency_max", most_speedup(study, &points[row]) / points[row].p, "to",
                  HR_KIND_EFFICIENCY, "Of the fastest repeat", HR_DETAIL);
    HR_ADD_COLUMN(table, "serial_fraction",
                  study->weak || hr_work_is_in_doubt(study)
                      ? NAN
                      : hr_karp_flatt(points[row].speedup, points[row].p),
                  "Serial", HR_KIND_SHARE,
                  "Karp-Flatt: the serial fraction that would explain this speedup. If it rises "
                  "with the threads, overhead limits the program rather than serial code",
                  0);
    hr_explain_null(table, "spread", "it needs repeats, as from `headroom sweep --repeat 3`.");
    if (hr_work_is_in_doubt(study))
        hr_add_note(table,
                    "Speedups, efficiencies and losses hold only if all points do the same work.");
}

/* A point among the others that have as many threads. */
struct standing {
    const struct hr_point *point;
    int rivals, place;
    double chance; /* That noise alone sets it this far from the fastest. */
};

static struct standing standing_of(const struct hr_study *study, const struct hr_point *point) {
    struct standing standing = {point, .place = 1};
    for (const struct hr_point *other = study->points; other <= hr_last_point(study); other++)
        if (other != point && other->threads == point->threads) {
            standing.rivals++;
            standing.place += other->elapsed.mean < point->elapsed.mean;
        }
    standing.chance = hr_chance_of_gap(study, point->fastest, point);
    return standing;
}

static int64_t is_beyond_noise(const struct standing *standing) {
    if (standing->point == standing->point->fastest || isnan(standing->chance))
        return HR_NULL_INTEGER;
    return standing->chance <= HR_FALSE_ALARM_RATE;
}

static void add_layouts(const struct hr_study *study, struct hr_document *document) {
    g_autofree struct standing *standings = g_new(struct standing, study->point_count);
    size_t count = 0;
    for (size_t i = 0; i < study->point_count; i++) {
        standings[count] = standing_of(study, &study->points[i]);
        count += standings[count].rivals > 0;
    }
    struct hr_section *table = hr_add_table(
        document, "layouts", "Layouts", "Ways to split one number of threads into ranks", count);
    HR_ADD_FIELD(table, hr_layout_field, standings[row].point->layout);
    HR_ADD_COLUMN(table, "threads", standings[row].point->threads, "Threads", HR_KIND_COUNT,
                  "Counted threads of all ranks", 0);
    HR_ADD_COLUMN(table, "place", standings[row].place, "Place", HR_KIND_ID,
                  "1 for the fastest with this many threads", 0);
    HR_ADD_COLUMN(table, "elapsed_s", standings[row].point->elapsed.mean, "Time", HR_KIND_SECONDS,
                  "Mean elapsed time", 0);
    HR_ADD_COLUMN(table, "slower_by",
                  standings[row].point->elapsed.mean / standings[row].point->fastest->elapsed.mean -
                      1,
                  "Slower by", HR_KIND_SHARE, "Than the fastest", HR_SIGNED);
    HR_ADD_COLUMN(table, "beyond_noise", is_beyond_noise(&standings[row]), "Beyond noise",
                  HR_KIND_FLAG,
                  "Whether the repeats tell it from the fastest; unknown without repeats", 0);
    hr_sort_rows(table, "place", false);
    hr_sort_rows(table, "threads", false);
}

void hr_scaling_speedup(const void *study, struct hr_document *document) {
    document->csv_table = "points";
    add_points(study, document);
    add_layouts(study, document);
}

static const struct hr_field factor_fields[HR_FACTOR_COUNT] = {
    [HR_FACTOR_GLOBAL] = {"global", "Global efficiency", HR_KIND_EFFICIENCY,
                          "Parallel efficiency times computation scalability", 0},
    [HR_FACTOR_COMPUTATION] = {"computation_scalability", "Computation scalability",
                               HR_KIND_EFFICIENCY,
                               "Useful time at the first point over that here, for the same work",
                               HR_LEVEL(1)},
    [HR_FACTOR_INSTRUCTIONS] =
        {"instruction_scalability", "Instructions", HR_KIND_EFFICIENCY,
         "Useful instructions at the first point over those here, for the same work",
         HR_LEVEL(2) | HR_ESTIMATE},
    [HR_FACTOR_IPC] = {"ipc_scalability", "IPC", HR_KIND_EFFICIENCY,
                       "Instructions for each cycle, over those at the first point",
                       HR_LEVEL(2) | HR_ESTIMATE},
    [HR_FACTOR_FREQUENCY] = {"frequency_scalability", "Frequency", HR_KIND_EFFICIENCY,
                             "The clock rate over that at the first point",
                             HR_LEVEL(2) | HR_ESTIMATE},
};

/* The tree has global efficiency, then below it the efficiencies of one run and the other factors.
 */
static bool is_of_one_run(size_t row) { return row > 0 && row <= HR_EFFICIENCY_COUNT; }
static enum hr_factor factor_in(size_t row) {
    return row > 0 ? row - HR_EFFICIENCY_COUNT : HR_FACTOR_GLOBAL;
}

static struct hr_field metric_in(const struct hr_study *study, size_t row) {
    return is_of_one_run(row) ? hr_describe_efficiency(row - 1, hr_any_uses_mpi(study->runs))
                              : factor_fields[factor_in(row)];
}

static double value_in(const struct hr_study *study, const struct hr_point *point, size_t row) {
    return is_of_one_run(row) ? hr_run_geometric_mean(point->repeats, HR_RUN_EFFICIENCIES + row - 1)
                              : hr_factor_at(study, point, factor_in(row));
}

static void explain_tree(struct hr_section *table, const struct hr_study *study) {
    for (guint i = 0; i < study->runs->len; i++) {
        const struct hr_digest *run = study->runs->pdata[i];
        for (int id = 0; id < HR_EFFICIENCY_COUNT; id++)
            if (isnan(run->figures[HR_RUN_EFFICIENCIES + id])) {
                hr_add_note(table, "Not measured at %s: %s", hr_layout_name(run),
                            run->unknown_because);
                return;
            }
    }
}

void hr_scaling_efficiency(const void *subject, struct hr_document *document) {
    const struct hr_study *study = subject;
    struct hr_field metrics[HR_EFFICIENCY_COUNT + HR_FACTOR_COUNT];
    for (size_t row = 0; row < G_N_ELEMENTS(metrics); row++)
        metrics[row] = metric_in(study, row);
    struct hr_section *table = hr_add_table(
        document, "efficiency_tree", "Efficiency at each point",
        "Parallel efficiency is the useful share of the time. Computation scalability falls if the "
        "useful work itself takes longer",
        G_N_ELEMENTS(metrics));
    HR_ADD_COLUMN(table, "metric", metrics[row].label, "Metric", HR_KIND_TEXT,
                  "Each is the product of those below it", 0);
    HR_ADD_COLUMN(table, "key", metrics[row].key, "Key", HR_KIND_TEXT, "Its name for scripts",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "depth", is_of_one_run(row) + hr_field_level(&metrics[row]), "Depth",
                  HR_KIND_DEPTH, "Level in the tree", 0);
    HR_ADD_COLUMN(table, "estimate", (metrics[row].flags & HR_ESTIMATE) != 0, "Estimate",
                  HR_KIND_FLAG, "Whether it rests on a model", HR_DETAIL);
    HR_ADD_COLUMN(table, "help", metrics[row].help, "Meaning", HR_KIND_TEXT,
                  "What the metric measures", HR_DETAIL);
    HR_ADD_RUN_COLUMNS(table, study->layouts, "at", value_in(study, &study->points[run], row), "",
                       HR_KIND_EFFICIENCY, "At this layout", 0);
    HR_ADD_FIELD(table, hr_applies_field,
                 (bool)(!is_of_one_run(row) || hr_efficiency_applies(study->runs, row - 1)));
    explain_tree(table, study);
    if (isnan(hr_factor_at(study, hr_last_point(study), HR_FACTOR_IPC)))
        hr_add_note(table, "Instructions, IPC and frequency need PAPI_TOT_INS and PAPI_TOT_CYC on "
                           "every thread; see `headroom doctor`.");
}
