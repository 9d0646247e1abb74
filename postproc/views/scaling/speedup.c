/* What was measured at each point: time, speedup, the efficiency tree, and the order of layouts. */
#include "postproc/util/change.h"
#include "postproc/views/metric_fields.h"
#include "postproc/views/scaling/views.h"
#include "postproc/views/side_by_side.h"

#include <math.h>

const struct hr_field hr_layout_field = {"layout", "Layout", HR_KIND_TEXT,
                                         "Ranks x threads in each rank", 0};

static const struct hr_field point_fields[] = {
    {"ranks", "Ranks", HR_KIND_COUNT, "MPI ranks", HR_DETAIL},
    {"threads", "Threads", HR_KIND_COUNT, "Counted threads of all ranks", 0},
    {"runs", "Runs", HR_KIND_COUNT, "Repeats of this layout", 0},
    {"elapsed_s", "Time", HR_KIND_SECONDS, "Mean elapsed time", 0},
    {"spread", "σ", HR_KIND_SHARE, "Standard deviation of the time, relative to its mean", 0},
    {"elapsed_min_s", "Shortest", HR_KIND_SECONDS, "Elapsed time of the fastest repeat", HR_DETAIL},
    {"elapsed_max_s", "Longest", HR_KIND_SECONDS, "Elapsed time of the slowest repeat", HR_DETAIL},
    {"speedup", "Speedup", HR_KIND_SPEEDUP,
     "Over the first point. For weak scaling, of the work done in a second", 0},
    {"speedup_min", "from", HR_KIND_SPEEDUP, "Speedup of the slowest repeat", HR_OPTIONAL},
    {"speedup_max", "to", HR_KIND_SPEEDUP, "Speedup of the fastest repeat", HR_OPTIONAL},
    {"ideal_speedup", "Ideal", HR_KIND_SPEEDUP, "Its threads over the first point's", HR_DETAIL},
    {"efficiency", "Efficiency", HR_KIND_EFFICIENCY, "Speedup over the ideal one", HR_BAR},
    {"efficiency_min", "from", HR_KIND_EFFICIENCY, "Of the slowest repeat", HR_DETAIL},
    {"efficiency_max", "to", HR_KIND_EFFICIENCY, "Of the fastest repeat", HR_DETAIL},
    {"serial_fraction", "Serial", HR_KIND_SHARE,
     "Karp-Flatt: the serial fraction that would explain this speedup. If it rises with the "
     "threads, overhead limits the program rather than serial code",
     0},
    {0}};

static void put_point(struct hr_section *table, const struct hr_study *study,
                      const struct hr_point *point) {
    const struct hr_series *elapsed = &point->elapsed;
    double shortest_s = elapsed->count > 1 ? elapsed->min : NAN;
    double longest_s = elapsed->count > 1 ? elapsed->max : NAN;
    double least = hr_speedup_at(study, point->threads, longest_s);
    double most = hr_speedup_at(study, point->threads, shortest_s);
    const double values[G_N_ELEMENTS(point_fields) - 1] = {
        point->ranks,
        point->threads,
        (double)elapsed->count,
        elapsed->mean,
        hr_series_deviation(elapsed) / elapsed->mean,
        shortest_s,
        longest_s,
        point->speedup,
        least,
        most,
        point->p,
        point->efficiency,
        least / point->p,
        most / point->p,
        study->weak ? NAN : hr_karp_flatt(point->speedup, point->p)};
    hr_put_text(table, point->layout);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        hr_put_number(table, values[i]);
}

static const struct hr_field layout_fields[] = {
    {"threads", "Threads", HR_KIND_COUNT, "Counted threads of all ranks", 0},
    {"place", "Place", HR_KIND_ID, "1 for the fastest with this many threads", 0},
    {"elapsed_s", "Time", HR_KIND_SECONDS, "Mean elapsed time", 0},
    {"slower_by", "Slower by", HR_KIND_SHARE, "Than the fastest", HR_SIGNED},
    {"beyond_noise", "Beyond noise", HR_KIND_FLAG,
     "Whether the repeats tell it from the fastest; unknown without repeats", 0},
    {0}};

static void put_layout(struct hr_section *table, const struct hr_study *study,
                       const struct hr_point *point) {
    int rivals = 0, place = 1;
    for (const struct hr_point *other = study->points; other <= hr_last_point(study); other++)
        if (other != point && other->threads == point->threads) {
            rivals++;
            place += other->elapsed.mean < point->elapsed.mean;
        }
    if (!rivals)
        return;
    struct hr_change change = hr_change_between(&point->fastest->elapsed, &point->elapsed, 0);
    hr_put_text(table, point->layout);
    hr_put_integer(table, point->threads);
    hr_put_integer(table, place);
    hr_put_number(table, point->elapsed.mean);
    hr_put_number(table, change.relative);
    if (point == point->fastest || isnan(change.p_value))
        hr_put_null(table);
    else
        hr_put_integer(table, change.p_value * rivals <= HR_FALSE_ALARM_RATE);
}

static struct hr_section *add_point_table(struct hr_document *document, const char *key,
                                          const char *title, const char *help,
                                          const struct hr_field *fields) {
    struct hr_section *table = hr_add_table(document, key, title, help, NULL);
    hr_add_field(table, &hr_layout_field);
    hr_add_fields(table, NULL, fields);
    return table;
}

void hr_scaling_speedup(const void *subject, struct hr_document *document) {
    const struct hr_study *study = subject;
    document->csv_table = "points";
    struct hr_section *points = add_point_table(
        document, "points", "Speedup", "Against the point with the fewest threads", point_fields);
    struct hr_section *layouts =
        add_point_table(document, "layouts", "Layouts",
                        "Ways to split one number of threads into ranks", layout_fields);
    for (const struct hr_point *point = study->points; point <= hr_last_point(study); point++) {
        put_point(points, study, point);
        put_layout(layouts, study, point);
    }
    hr_explain_null(points, "spread", "it needs repeats, as from `headroom sweep --repeat 3`.");
    hr_sort_rows(layouts, "place", false);
    hr_sort_rows(layouts, "threads", false);
}

enum factor { GLOBAL, COMPUTATION, INSTRUCTIONS, IPC, FREQUENCY, FACTOR_COUNT };

static const struct hr_field factor_fields[FACTOR_COUNT] = {
    {"global", "Global efficiency", HR_KIND_EFFICIENCY,
     "Parallel efficiency times computation scalability", 0},
    {"computation_scalability", "Computation scalability", HR_KIND_EFFICIENCY,
     "Useful time at the first point over that here, for the same work", HR_LEVEL(1)},
    {"instruction_scalability", "Instructions", HR_KIND_EFFICIENCY,
     "Useful instructions at the first point over those here, for the same work",
     HR_LEVEL(2) | HR_ESTIMATE},
    {"ipc_scalability", "IPC", HR_KIND_EFFICIENCY,
     "Instructions for each cycle, over those at the first point", HR_LEVEL(2) | HR_ESTIMATE},
    {"frequency_scalability", "Frequency", HR_KIND_EFFICIENCY,
     "The clock rate over that at the first point", HR_LEVEL(2) | HR_ESTIMATE},
};

/* How much less of a quantity a point needs than the first one, for the same work. */
static double saving(const struct hr_study *study, const struct hr_point *point,
                     enum hr_run_figure figure) {
    return point->work * hr_run_mean(study->sets[0], figure) / hr_run_mean(point->repeats, figure);
}

static double factor_at(const struct hr_study *study, const struct hr_point *point,
                        enum factor factor) {
    double computation = saving(study, point, HR_RUN_USEFUL_S);
    switch (factor) {
    case GLOBAL:
        return computation *
               hr_run_geometric_mean(point->repeats, HR_RUN_EFFICIENCIES + HR_EFF_PARALLEL);
    case INSTRUCTIONS:
        return saving(study, point, HR_RUN_INSTRUCTIONS);
    case IPC:
        return saving(study, point, HR_RUN_CYCLES) / saving(study, point, HR_RUN_INSTRUCTIONS);
    case FREQUENCY:
        return computation / saving(study, point, HR_RUN_CYCLES);
    default:
        return computation;
    }
}

static void start_row(struct hr_section *table, const struct hr_field *metric, unsigned depth) {
    hr_put_text(table, metric->label);
    hr_put_text(table, metric->key);
    hr_put_integer(table, depth + hr_field_level(metric));
    hr_put_integer(table, (metric->flags & HR_ESTIMATE) != 0);
    hr_put_text(table, metric->help);
}

static void put_factor(struct hr_section *table, const struct hr_study *study, enum factor factor) {
    start_row(table, &factor_fields[factor], 0);
    for (size_t i = 0; i < study->point_count; i++)
        hr_put_number(table, factor_at(study, &study->points[i], factor));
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
    static const struct hr_field fields[] = {
        {"metric", "Metric", HR_KIND_TEXT, "Each is the product of those below it", 0},
        {"key", "Key", HR_KIND_TEXT, "Its name for scripts", HR_DETAIL},
        {"depth", "Depth", HR_KIND_DEPTH, "Level in the tree", 0},
        {"estimate", "Estimate", HR_KIND_FLAG, "Whether it rests on a model", HR_DETAIL},
        {"help", "Meaning", HR_KIND_TEXT, "What the metric measures", HR_DETAIL},
        {0}};
    const struct hr_study *study = subject;
    struct hr_section *table = hr_add_table(
        document, "efficiency_tree", "Efficiency at each point",
        "Parallel efficiency is the useful share of the time. Computation scalability falls if the "
        "useful work itself takes longer",
        fields);
    hr_add_run_fields(table, &(struct hr_field){"at", "", HR_KIND_EFFICIENCY, "At this layout", 0},
                      study->layouts);
    put_factor(table, study, GLOBAL);
    for (int id = 0; id < HR_EFFICIENCY_COUNT; id++) {
        start_row(table, &hr_efficiency_fields[id], 1);
        for (size_t i = 0; i < study->point_count; i++)
            hr_put_number(table, hr_run_geometric_mean(study->sets[i], HR_RUN_EFFICIENCIES + id));
    }
    for (enum factor factor = COMPUTATION; factor < FACTOR_COUNT; factor++)
        put_factor(table, study, factor);
    explain_tree(table, study);
    if (isnan(factor_at(study, hr_last_point(study), IPC)))
        hr_add_note(table, "Instructions, IPC and frequency need PAPI_TOT_INS and PAPI_TOT_CYC on "
                           "every thread; see `headroom doctor`.");
}
