#include "postproc/symbols/named_code.h"

#include "runtime/format/categories.h"

#include <glib.h>

/* For any table whose rows start with a module. */
static int compare_modules(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static const void *find_module(const struct hr_profile *profile, enum hr_table_id table,
                               uint64_t module) {
    const struct hr_rows *rows = &profile->tables[table];
    return rows->count ? bsearch(&module, rows->rows, rows->count, hr_schema[table].row_size,
                                 compare_modules)
                       : NULL;
}

bool hr_is_named_module(const struct hr_profile *profile, uint64_t module) {
    return find_module(profile, HR_TABLE_named_code, module);
}

/* Python calls the top level of every file <module>. A library's gets its name added. The user's
 * own does not, so that two versions of a script can be compared whatever their files are called.
 */
static const char *readable_name(struct hr_profile *profile, const char *function,
                                 const char *file) {
    if (strcmp(function, "<module>") != 0 ||
        hr_module_category(file, false, NULL) == HR_CATEGORY_USER)
        return function;
    g_auto(GStrv) parts = g_regex_split_simple("(?:^<frozen |/)([^/]*?)(?:>|(?:/__init__)?[.]py)$",
                                               file, G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 2)
        return function;
    g_autofree char *name = g_strdup_printf("<module %s>", parts[1]);
    return hr_profile_text(profile, name);
}

static int32_t function_row(struct hr_profile *profile, GHashTable *known,
                            const struct hr_named_place *place, const char *file) {
    g_autofree char *key = g_strdup_printf("%" G_GUINT64_FORMAT " %d %s", place->module,
                                           place->first_line, place->function);
    int32_t row = GPOINTER_TO_INT(g_hash_table_lookup(known, key)) - 1;
    if (row >= 0)
        return row;
    struct hr_function *function = HR_ADD(profile, functions);
    if (!function)
        return -1;
    *function = (struct hr_function){.module = place->module,
                                     .offset = place->offset,
                                     .symbol = place->function,
                                     .name = readable_name(profile, place->function, file),
                                     .parent = "",
                                     .file = file,
                                     .line = place->first_line,
                                     .source = -1,
                                     .code_start = -1};
    g_hash_table_insert(known, g_steal_pointer(&key), GSIZE_TO_POINTER(profile->functions.count));
    return (int32_t)profile->functions.count - 1;
}

static bool share_address(const struct hr_named_place *a, const struct hr_named_place *b) {
    return a->module == b->module && a->offset == b->offset;
}

/* Offsets are hashes, so two ranks may, very rarely, give one to different lines. */
static bool is_ambiguous(const struct hr_profile *profile, const struct hr_named_place *place) {
    const struct hr_named_place *first = profile->named_code.rows;
    return (place > first && share_address(place - 1, place)) ||
           (place + 1 < first + profile->named_code.count && share_address(place, place + 1));
}

void hr_resolve_named_code(struct hr_profile *profile) {
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    HR_EACH(place, profile, named_code) {
        struct hr_location *location =
            (struct hr_location *)hr_profile_location(profile, place->module, place->offset);
        const struct hr_module *module = find_module(profile, HR_TABLE_modules, place->module);
        if (!location || !module || !*place->function || is_ambiguous(profile, place))
            continue;
        const char *file = place->first_line || place->line ? module->path : "";
        location->function = function_row(profile, known, place, file);
        location->file = file;
        location->line = place->line;
    }
}
