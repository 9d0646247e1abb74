/* How each rank's time divides as the run goes on. */
#include "postproc/analysis/run/rows.h"
#include "postproc/util/words.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { MAX_BINS = 64, MAX_ROWS = 256, TEXT_ROWS = 64 };
enum part { USEFUL, MPI, THREAD_WAIT, PARTS };

/* Ranks widen their bins independently, so they are brought onto one grid. */
struct strip {
    int32_t first_rank, last_rank;
    double bin_s;
    int bins;
    double covered_s[MAX_BINS], part_s[PARTS][MAX_BINS];
};

static void spread(struct strip *strip, double begin_s, double width_s,
                   const double part_s[PARTS]) {
    if (width_s <= 0)
        return;
    for (int bin = (int)fmin(begin_s / strip->bin_s, MAX_BINS); bin < strip->bins; bin++) {
        double overlap_s =
            fmin(begin_s + width_s, (bin + 1) * strip->bin_s) - fmax(begin_s, bin * strip->bin_s);
        if (overlap_s < 0)
            break;
        strip->covered_s[bin] += overlap_s;
        for (int part = 0; part < PARTS; part++)
            strip->part_s[part][bin] += part_s[part] * overlap_s / width_s;
    }
}

static void spread_bins(struct strip *strip, const struct hr_run_model *run,
                        const struct hr_run_rank *rank) {
    size_t count = 0;
    g_autofree struct hr_time_bin *bins = HR_ROWS_OF(run, timeline, rank, &count);
    for (size_t i = 0; i < count; i++)
        spread(strip, bins[i].begin_s, bins[i].width_s,
               (double[PARTS]){[USEFUL] = bins[i].useful_s,
                               [MPI] = bins[i].mpi_s,
                               [THREAD_WAIT] = bins[i].thread_wait_s});
}

static struct strip empty_strip(const struct hr_run_model *run) {
    struct strip strip = {.bin_s = run->elapsed_s / MAX_BINS};
    HR_SCAN(bin, run, timeline)
        strip.bin_s = fmax(strip.bin_s, bin->width_s);
    strip.bins = (int)fmin(ceil(run->elapsed_s / strip.bin_s - 1e-9), MAX_BINS);
    return strip;
}

/* A struct strip for each `ranks_in_row` ranks. */
static void fill_strips(GArray *strips, const struct hr_run_model *run, size_t ranks_in_row) {
    const struct strip empty = empty_strip(run);
    for (size_t first = 0; first < run->rank_count; first += ranks_in_row) {
        const struct hr_run_rank *last =
            &run->ranks[MIN(first + ranks_in_row, run->rank_count) - 1];
        struct strip strip = empty;
        strip.first_rank = run->ranks[first].row->rank;
        strip.last_rank = last->row->rank;
        for (const struct hr_run_rank *rank = &run->ranks[first]; rank <= last; rank++)
            spread_bins(&strip, run, rank);
        for (const struct hr_run_rank *rank = &run->ranks[first]; rank <= last; rank++) {
            double early_s = rank->span_s + rank->aftermath_s - rank->row->window_s;
            spread(&strip, rank->row->window_s, early_s, (double[PARTS]){[MPI] = early_s});
        }
        g_array_append_val(strips, strip);
    }
}

static struct hr_items shares_of(struct hr_document *document, const struct strip *strip,
                                 enum part part) {
    struct hr_items items = {0};
    for (int bin = 0; bin < strip->bins; bin++)
        hr_add_item(document, &items, NULL,
                    round(1e4 * strip->part_s[part][bin] / strip->covered_s[bin]) / 1e4);
    return items;
}

void hr_view_timeline(const struct hr_run_model *run, struct hr_document *document) {
    size_t ranks_in_row = (run->rank_count + MAX_ROWS - 1) / MAX_ROWS;
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(struct strip));
    if (run->profile.timeline.count > 0 && run->elapsed_s > 0 && run->timed &&
        !run->threads_unmeasured)
        fill_strips(list, run, ranks_in_row);
    const struct strip *strips = (void *)list->data;
    struct hr_section *table = hr_add_table(
        document, "timeline", "Timeline",
        "Shares of each rank's time, bin by bin. Beyond 256 ranks, neighbours are averaged",
        list->len);
    table->text_rows = TEXT_ROWS;
    table->abridging.never = true;
    HR_ADD_COLUMN(table, "rank", strips[row].first_rank, "Rank", HR_KIND_ID,
                  "The rank, or the first of those that the row is the mean of", 0);
    HR_ADD_COLUMN(table, "last_rank", strips[row].last_rank, "To", HR_KIND_ID, "The last of them",
                  0);
    HR_ADD_COLUMN(table, "bin_s", strips[row].bin_s, "Bin", HR_KIND_SECONDS, "Length of each bin",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "useful", shares_of(document, &strips[row], USEFUL),
                  "Useful share of time", HR_KIND_SHARE,
                  "For each bin, the share in the program's code", HR_LIST | HR_BAR);
    HR_ADD_COLUMN(table, "mpi", shares_of(document, &strips[row], MPI), "MPI", HR_KIND_SHARE,
                  "The share in MPI, or idle during it", HR_LIST | HR_BAR | HR_DETAIL);
    HR_ADD_COLUMN(table, "thread_wait", shares_of(document, &strips[row], THREAD_WAIT),
                  "Threads' waits", HR_KIND_SHARE,
                  "The share in barriers, locks and OpenMP overhead. The rest is idle",
                  HR_LIST | HR_BAR | HR_DETAIL);
    if (list->len == 0)
        return;
    if (ranks_in_row == 1)
        hr_flag_column(table, "last_rank", HR_DETAIL);
    hr_add_note(table,
                "Each column is %s of the %s. A full block is all useful; --all adds MPI and "
                "threads' waits.",
                hr_show(HR_KIND_SECONDS, strips[0].bin_s).text,
                hr_show(HR_KIND_SECONDS, run->elapsed_s).text);
}
