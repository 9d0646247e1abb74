/* Chooses what a document shows when it has only so many lines. */
#include "postproc/render/text/terminal.h"

/* With the empty line that follows it. */
static size_t lines_of(const struct hr_section *section, struct hr_text_style style) {
    g_autofree char *text = NULL;
    size_t size;
    struct hr_terminal trial = {.out = open_memstream(&text, &size), .style = style};
    if (!trial.out)
        g_error("out of memory");
    g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
    hr_write_section(&trial, section, explained);
    fclose(trial.out);
    return trial.lines + 1;
}

static size_t total_lines(const GPtrArray *sections, struct hr_text_style style) {
    size_t lines = 0;
    for (guint i = 0; i < sections->len; i++)
        lines += lines_of(sections->pdata[i], style);
    return lines - (lines > 0);
}

static int most_relevant_first(const void *one, const void *other) {
    double first = (*(struct hr_section *const *)one)->relevance;
    double second = (*(struct hr_section *const *)other)->relevance;
    return (first < second) - (first > second);
}

static unsigned deepest_level(const GPtrArray *sections) {
    unsigned deepest = 0;
    for (guint i = 0; i < sections->len; i++) {
        const struct hr_section *section = sections->pdata[i];
        for (size_t column = 0; column < section->columns->len; column++)
            deepest = MAX(deepest, hr_field_level(&hr_column_at(section, column)->field));
    }
    return deepest;
}

/* Trees lose their lowest levels, and then cards their last rows. */
static void shrink(const GPtrArray *sections, size_t most_lines, struct hr_text_style style) {
    struct hr_section **each = (struct hr_section **)sections->pdata;
    for (unsigned level = deepest_level(sections);
         level > 0 && total_lines(sections, style) > most_lines; level--)
        for (guint i = 0; i < sections->len; i++)
            each[i]->folded_level = level;
    for (guint i = 0; i < sections->len; i++)
        while (each[i]->shape == HR_CARDS && each[i]->text_rows > 1 &&
               total_lines(sections, style) > most_lines)
            each[i]->text_rows--;
}

void hr_fit_screen(GPtrArray *sections, size_t most_lines, struct hr_text_style style) {
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint i = 0; i < sections->len; i++) {
        struct hr_section *section = sections->pdata[i];
        g_ptr_array_add(section->is_optional ? others : kept, section);
    }
    shrink(kept, most_lines, style);
    size_t used = total_lines(kept, style);
    g_ptr_array_sort(others, most_relevant_first);
    for (guint i = 0; i < others->len; i++) {
        struct hr_section *section = others->pdata[i];
        size_t lines = lines_of(section, style);
        if (section->relevance > 0 && used + lines <= most_lines)
            used += lines;
        else
            g_ptr_array_remove(sections, section);
    }
}
