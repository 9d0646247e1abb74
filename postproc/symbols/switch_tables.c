#include "postproc/symbols/switch_tables.h"

#include "postproc/symbols/instructions.h"

#include <glib.h>

enum { MAX_ENTRIES = 4096 };

static int compare_tables(const void *left, const void *right) {
    const struct hr_table_reference *a = left, *b = right;
    return (a->table > b->table) - (a->table < b->table);
}

/* A case may lie in the function's cold part, so the table goes on while it leads to any code. */
static void keep_table(const struct hr_image *image, const struct hr_function *function,
                       const struct hr_table_reference *table, uint64_t end,
                       struct hr_profile *profile) {
    struct hr_segment code;
    if (!hr_image_segment(image, function->offset, &code))
        return;
    for (int32_t entry = 0; entry < MAX_ENTRIES; entry++) {
        uint64_t target = hr_table_entry(image, table, entry);
        if (table->table + (uint64_t)entry * table->entry_bytes >= end ||
            target - code.start >= code.size)
            return;
        struct hr_code_table *row = target - function->offset < (uint64_t)function->size_bytes
                                        ? HR_ADD(profile, code_tables)
                                        : NULL;
        if (row)
            *row = (struct hr_code_table){function->module, table->table, entry, target};
    }
}

void hr_keep_switch_tables(const struct hr_image *image, const struct hr_function *function,
                           struct hr_profile *profile) {
    g_autoptr(GArray) tables = g_array_new(false, false, sizeof(struct hr_table_reference));
    struct hr_table_reference found;
    for (uint64_t at = function->offset;
         hr_next_table_reference(image, &at, function->offset + function->size_bytes, &found);)
        g_array_append_val(tables, found);
    g_array_sort(tables, compare_tables);
    for (guint i = 0; i < tables->len; i++) {
        const struct hr_table_reference *table =
            &g_array_index(tables, struct hr_table_reference, i);
        keep_table(image, function, table, i + 1 < tables->len ? table[1].table : UINT64_MAX,
                   profile);
    }
}
