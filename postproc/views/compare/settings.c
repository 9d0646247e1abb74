/* How the sides of a comparison differ apart from their code: in settings, or in what was run. */
#include "postproc/analysis/sets/settings.h"
#include "postproc/analysis/sets/kinship.h"
#include "postproc/views/compare/views.h"
#include "postproc/views/side_by_side.h"

enum { MOST_NAMED = 6, TEXT_ROWS = 12 };

struct setting {
    const struct hr_benchmark *benchmark;
    const char *name;
};

static const char *value_on(struct setting setting, size_t side) {
    return hr_setting_in(setting.benchmark->repeats[side], setting.name);
}

/* Whether the first side and this one both ran, and differ in more than what both vary in. */
static bool differs_on(struct setting setting, size_t side) {
    GPtrArray *pair[2] = {setting.benchmark->repeats[0], setting.benchmark->repeats[side]};
    if (!pair[0]->len || !pair[1]->len || value_on(setting, 0) == value_on(setting, side))
        return false;
    g_autoptr(GPtrArray) names = hr_differing_settings(pair, 2);
    return g_ptr_array_find(names, setting.name, NULL);
}

static GArray *list_settings(const struct hr_comparison *comparison) {
    GArray *list = g_array_new(false, false, sizeof(struct setting));
    for (guint i = 0; i < comparison->benchmarks->len; i++) {
        const struct hr_benchmark *benchmark = comparison->benchmarks->pdata[i];
        g_autoptr(GPtrArray) names =
            hr_differing_settings(benchmark->repeats, benchmark->side_count);
        for (guint name = 0; name < names->len; name++) {
            struct setting setting = {benchmark, names->pdata[name]};
            bool is_listed = hr_is_apart_from_layout(setting.name);
            for (size_t side = 1; side < comparison->side_count; side++)
                is_listed = is_listed || differs_on(setting, side);
            if (is_listed)
                g_array_append_val(list, setting);
        }
    }
    return list;
}

void hr_add_settings(const struct hr_comparison *comparison, struct hr_document *document) {
    g_autoptr(GArray) list = list_settings(comparison);
    const struct setting *settings = (void *)list->data;
    struct hr_section *table = hr_add_table(
        document, "settings", "Settings that differ",
        "Of allocators, OpenMP and MPI, preloaded libraries, and the processor", list->len);
    table->text_rows = TEXT_ROWS;
    HR_ADD_FIELD(table, hr_benchmark_field, settings[row].benchmark->name);
    HR_ADD_COLUMN(table, "name", settings[row].name, "Setting", HR_KIND_TEXT,
                  "A variable of the lowest rank, or the CPU model", 0);
    HR_ADD_RUN_COLUMNS(table, comparison->runs, "value", value_on(settings[row], run), "",
                       HR_KIND_TEXT, "Its value in the repeats", 0);
    if (comparison->benchmarks->len == 1)
        hr_flag_column(table, "benchmark", HR_DETAIL);
}

void hr_name_changed_settings(struct hr_section *table, const struct hr_comparison *comparison,
                              size_t side) {
    g_autoptr(GArray) list = list_settings(comparison);
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) text = g_string_new("");
    for (guint i = 0; i < list->len; i++) {
        struct setting setting = g_array_index(list, struct setting, i);
        if (differs_on(setting, side) && g_hash_table_add(names, (void *)setting.name) &&
            g_hash_table_size(names) <= MOST_NAMED)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", setting.name);
    }
    if (text->len)
        hr_add_note(table, "The settings of %s differ from those of r0 in %s%s.",
                    comparison->runs[side], text->str,
                    g_hash_table_size(names) > MOST_NAMED ? " and more" : "");
}

static bool seem_unlike(const GPtrArray *first_runs, const GPtrArray *runs) {
    const struct hr_digest *before = first_runs->pdata[0], *after = runs->pdata[0];
    return hr_arguments_of(before->command) != hr_arguments_of(after->command) ||
           hr_benchmark_folder(before->subfolder) != hr_benchmark_folder(after->subfolder) ||
           (before->program != after->program &&
            (!hr_programs_are_akin(before->program, after->program) ||
             hr_share_no_function(first_runs, runs)));
}

/* The caller frees it. */
static char *what_ran(const GPtrArray *runs) {
    const struct hr_digest *run = runs->pdata[0];
    const char *arguments = hr_arguments_of(run->command);
    const char *folder = hr_benchmark_folder(run->subfolder);
    return g_strdup_printf("\"%s%s%s\"%s%s", run->program, *arguments ? " " : "", arguments,
                           *folder ? " in " : "", folder);
}

void hr_list_mismatches(const struct hr_comparison *comparison, size_t side, GPtrArray *sentences) {
    size_t named = 0;
    for (guint i = 0; i < comparison->benchmarks->len && named < MOST_NAMED; i++) {
        GPtrArray **repeats =
            ((const struct hr_benchmark *)comparison->benchmarks->pdata[i])->repeats;
        if (!repeats[0]->len || !repeats[side]->len || !seem_unlike(repeats[0], repeats[side]))
            continue;
        named++;
        g_autofree char *before = what_ran(repeats[0]), *after = what_ran(repeats[side]);
        g_ptr_array_add(sentences,
                        g_strdup_printf("%s ran %s and r0 %s, which are taken to do the same work.",
                                        comparison->runs[side], after, before));
    }
}
