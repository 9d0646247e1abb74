/* Memory over time, by node and by rank, and against its limit. */
#include "postproc/analysis/memory/killed.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { MAX_RANK_ROWS = 256, TEXT_ROWS = 16 };

static const char *const limit_kinds[HR_LIMIT_KIND_COUNT] = {[HR_LIMIT_NODE] = "node",
                                                             [HR_LIMIT_SLURM] = "slurm",
                                                             [HR_LIMIT_CGROUP] = "cgroup",
                                                             [HR_LIMIT_ULIMIT] = "ulimit"};

static const struct hr_field growth_field = {
    "growth_bytes_per_s", "Growth each second", HR_KIND_BYTES,
    "Steady growth, after start-up. 0 for memory that levels off or is given back", HR_ESTIMATE};
static const struct hr_field fullness_field = {
    "limit_share", "All that counts against it", HR_KIND_SHARE,
    "The most in use under the fullest limit, with other processes and without pages of files", 0};
static const struct hr_field kind_field = {"limit_kind", "Limit set by", HR_KIND_TEXT,
                                           "cgroup, slurm, ulimit or node: whichever is tightest",
                                           0};
static const struct hr_field until_field = {
    "until_limit_s", "Limit reached in", HR_KIND_SECONDS,
    "From the end of what was measured, if the growth went on", HR_ESTIMATE};

static const char *kind_of(const struct hr_memory_pool *pool) {
    return pool ? limit_kinds[pool->kind] : NULL;
}

static double until_limit_s(const struct hr_memory_pool *pool) {
    return pool ? pool->until_limit_s : NAN;
}

static void explain_growth(struct hr_section *section, const struct hr_memory_usage *usage) {
    hr_explain_null(section, growth_field.key,
                    usage->missing ? usage->missing : "the run is too short to tell growth.");
}

static void add_verdict(const struct hr_run_model *run, struct hr_section *record) {
    static const char *const words[HR_BLAME_COUNT] = {[HR_BLAME_UNLIKELY] = "unlikely",
                                                      [HR_BLAME_POSSIBLE] = "possible",
                                                      [HR_BLAME_LIKELY] = "likely"};
    struct hr_memory_verdict verdict = hr_memory_verdict_of(run);
    HR_ADD_COLUMN(record, "out_of_memory", words[verdict.blame], "Ended by a lack of memory",
                  HR_KIND_TEXT, "For a run that did not finish: likely, possible or unlikely", 0);
    const char *missing = hr_memory_usage_of(run)->missing;
    if (verdict.blame == HR_BLAME_UNKNOWN)
        hr_explain_null(record, "out_of_memory", missing ? missing : "no limit was found.");
    g_autofree char *text = hr_memory_verdict_text(run, &verdict);
    if (text)
        hr_add_note(record, "%s", text);
}

static void add_totals(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_memory_usage *usage = hr_memory_usage_of(run);
    const struct hr_rank_memory *fastest = usage->fastest;
    unsigned for_several = run->rank_count > 1 ? 0 : HR_DETAIL;
    double node_bytes = NAN;
    for (size_t i = 0; i < run->hosts->len; i++)
        node_bytes = fmax(node_bytes, usage->nodes[i].peak_bytes);
    struct hr_section *record =
        hr_add_record(document, "memory", "Memory", "Of the worst rank, and of the worst node");
    HR_ADD_COLUMN(record, "peak_bytes", usage->largest->peak_bytes, "Peak of a rank", HR_KIND_BYTES,
                  "The largest resident set", 0);
    hr_explain_null(record, "peak_bytes", "the kernel did not give it.");
    HR_ADD_COLUMN(record, "peak_rank", usage->largest->rank->row->rank, "… which is rank",
                  HR_KIND_ID, "The rank that had it", for_several);
    HR_ADD_FIELD(record, growth_field, fastest ? fastest->growth.bytes_per_s : NAN);
    explain_growth(record, usage);
    HR_ADD_COLUMN(record, "growth_rank",
                  fastest && fastest->growth.bytes_per_s > 0 ? fastest->rank->row->rank
                                                             : HR_NULL_INTEGER,
                  "… on rank", HR_KIND_ID, "The rank that grows fastest", for_several);
    HR_ADD_COLUMN(record, "node_peak_bytes", node_bytes, "Peak of a node", HR_KIND_BYTES,
                  "The sum of its ranks' peaks at about one time, with shared pages once",
                  for_several);
    HR_ADD_COLUMN(record, "limit_bytes", usage->fullest ? usage->fullest->limit_bytes : NAN,
                  "Limit", HR_KIND_BYTES, "The limit that came closest to being reached", 0);
    HR_ADD_FIELD(record, kind_field, kind_of(usage->fullest));
    HR_ADD_FIELD(record, fullness_field, hr_pool_fullness(usage->fullest));
    static const char *const over_time[] = {"node_peak_bytes", "limit_bytes", "limit_share"};
    for (size_t i = 0; i < G_N_ELEMENTS(over_time); i++)
        hr_explain_null(record, over_time[i],
                        usage->missing ? usage->missing : "no limit was found.");
    HR_ADD_FIELD(record, until_field, until_limit_s(usage->soonest));
    add_verdict(run, record);
}

static struct hr_items scaled(struct hr_document *document, const double *curve, double full) {
    struct hr_items items = {0};
    for (int step = 0; step < HR_MEMORY_STEPS; step++)
        hr_add_item(document, &items, NULL, round(1e3 * curve[step] / full) / 1e3);
    return items;
}

static void add_curves(struct hr_section *table, const struct hr_memory_usage *usage,
                       const GPtrArray *list) {
    const double *const *curves = (void *)list->pdata;
    struct hr_document *document = table->document;
    double full = 1;
    for (size_t row = 0; row < table->row_count; row++)
        for (int step = 0; step < HR_MEMORY_STEPS; step++)
            full = fmax(full, curves[row][step]);
    HR_ADD_COLUMN(table, "shape", scaled(document, curves[row], full), "Over time", HR_KIND_SHARE,
                  "Each bin as a share of the largest in this table", HR_LIST | HR_BAR);
    HR_ADD_COLUMN(table, "bin_s", usage->step_s, "Bin", HR_KIND_SECONDS, "Length of each bin",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "resident_bytes", hr_list_of(document, curves[row], HR_MEMORY_STEPS),
                  "Resident", HR_KIND_BYTES, "The peak in each bin", HR_LIST | HR_DETAIL);
    table->text_rows = TEXT_ROWS;
    explain_growth(table, usage);
    hr_sort_rows(table, "peak_bytes", true);
}

static struct hr_field labelled(struct hr_field field, const char *label, unsigned flags) {
    field.label = label;
    return hr_with_flags(field, flags);
}

static void add_nodes(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_memory_usage *usage = hr_memory_usage_of(run);
    const struct hr_node_memory *nodes = usage->nodes;
    struct hr_section *table =
        hr_add_table(document, "memory_nodes", "Memory by node",
                     "What the job's ranks have resident, the largest node first",
                     usage->missing ? 0 : run->hosts->len);
    table->data_only = run->rank_count == 1;
    HR_ADD_COLUMN(table, "node", (const char *)run->hosts->pdata[row], "Node", HR_KIND_TEXT,
                  "Its name", 0);
    HR_ADD_COLUMN(table, "ranks", nodes[row].ranks, "Ranks", HR_KIND_COUNT, "Ranks on it",
                  HR_DETAIL);
    HR_ADD_COLUMN(table, "peak_bytes", nodes[row].peak_bytes, "Peak", HR_KIND_BYTES,
                  "The sum of its ranks' peaks at about one time, with shared pages once", 0);
    HR_ADD_COLUMN(table, "limit_bytes", nodes[row].limit_bytes, "Limit", HR_KIND_BYTES,
                  "What its ranks may use together", HR_OPTIONAL);
    HR_ADD_FIELD(table, hr_with_flags(kind_field, HR_DETAIL), kind_of(nodes[row].fullest));
    HR_ADD_FIELD(table, labelled(fullness_field, "Used", HR_OPTIONAL),
                 hr_pool_fullness(nodes[row].fullest));
    HR_ADD_FIELD(table, labelled(growth_field, "Growth/s", HR_OPTIONAL),
                 nodes[row].growth_bytes_per_s);
    HR_ADD_FIELD(table, hr_with_flags(until_field, HR_DETAIL), until_limit_s(nodes[row].soonest));
    g_autoptr(GPtrArray) curves = g_ptr_array_new();
    for (size_t i = 0; i < run->hosts->len; i++)
        g_ptr_array_add(curves, (void *)nodes[i].resident_bytes);
    add_curves(table, usage, curves);
}

/* The largest of each figure over some neighbouring ranks. */
struct band {
    int32_t first_rank, last_rank;
    double peak_bytes, growth_bytes_per_s, curve[HR_MEMORY_STEPS];
};

static struct band band_of(const struct hr_memory_usage *usage, size_t first, size_t end) {
    struct band band = {usage->ranks[first].rank->row->rank, usage->ranks[end - 1].rank->row->rank,
                        .peak_bytes = NAN, .growth_bytes_per_s = NAN};
    for (int step = 0; step < HR_MEMORY_STEPS; step++)
        band.curve[step] = NAN;
    for (const struct hr_rank_memory *rank = &usage->ranks[first]; rank < &usage->ranks[end];
         rank++) {
        band.peak_bytes = fmax(band.peak_bytes, rank->peak_bytes);
        band.growth_bytes_per_s = fmax(band.growth_bytes_per_s, rank->growth.bytes_per_s);
        hr_raise_to_rank(usage, rank, band.curve);
    }
    return band;
}

static void add_ranks(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_memory_usage *usage = hr_memory_usage_of(run);
    size_t in_band = (run->rank_count + MAX_RANK_ROWS - 1) / MAX_RANK_ROWS, count = 0;
    g_autofree struct band *bands = g_new0(struct band, MAX_RANK_ROWS);
    g_autoptr(GPtrArray) curves = g_ptr_array_new();
    for (size_t first = 0; first < run->rank_count && !usage->missing; first += in_band, count++) {
        bands[count] = band_of(usage, first, MIN(first + in_band, run->rank_count));
        g_ptr_array_add(curves, bands[count].curve);
    }
    struct hr_section *table = hr_add_table(
        document, "memory_ranks", "Memory by rank",
        "The largest first. Beyond 256 ranks, a row has the largest of some neighbours", count);
    table->abridging.never = true;
    HR_ADD_COLUMN(table, "rank", bands[row].first_rank, "Rank", HR_KIND_ID,
                  "The rank, or the first of those that the row stands for", 0);
    HR_ADD_COLUMN(table, "last_rank", bands[row].last_rank, "To", HR_KIND_ID, "The last of them",
                  in_band > 1 ? 0 : HR_DETAIL);
    HR_ADD_COLUMN(table, "peak_bytes", bands[row].peak_bytes, "Peak", HR_KIND_BYTES,
                  "Its largest resident set", 0);
    HR_ADD_FIELD(table, labelled(growth_field, "Growth/s", HR_OPTIONAL),
                 bands[row].growth_bytes_per_s);
    add_curves(table, usage, curves);
}

void hr_view_memory(const struct hr_run_model *run, struct hr_document *document) {
    add_totals(run, document);
    add_nodes(run, document);
    add_ranks(run, document);
}

static const char *what_else_counts(const struct hr_memory_pool *pool) {
    if (pool->others_bytes <= pool->peak_bytes / 10)
        return "";
    return pool->kind == HR_LIMIT_ULIMIT ? "with all that is mapped, " : "with other processes, ";
}

void hr_add_memory_line(const struct hr_run_model *run, struct hr_section *prose) {
    const struct hr_memory_usage *usage = hr_memory_usage_of(run);
    if (!run->timed || isnan(usage->largest->peak_bytes))
        return;
    g_autoptr(GString) line = g_string_new(hr_show(HR_KIND_BYTES, usage->largest->peak_bytes).text);
    if (run->uses_mpi)
        g_string_append(line, " in a rank");
    if (usage->fullest) {
        g_autofree char *limit = hr_name_limit(run, usage->fullest);
        g_string_append_printf(line, "; %s%s of %s was in use", what_else_counts(usage->fullest),
                               hr_show(HR_KIND_SHARE, hr_pool_fullness(usage->fullest)).text,
                               limit);
    }
    hr_add_note(prose, "Peak memory: %s.", line->str);
}
