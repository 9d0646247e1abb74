#include "postproc/commands/sets.h"

#include <math.h>
#include <string.h>

char *hr_describe_set_views(const struct hr_set_view *views, const char *more) {
    GString *text = g_string_new("Views:\n");
    for (; views->name; views++)
        g_string_append_printf(text, "  %-12s%s\n", views->name, views->summary);
    g_string_append_printf(text, "  %-12s%s\n\n%s", "all",
                           "All of them: the default for JSON and HTML", more);
    return g_string_free(text, false);
}

static void add_skipped(const struct hr_collection *collection, struct hr_document *document,
                        bool is_read_by_user) {
    static const struct hr_field fields[] = {
        {"file", "File", HR_KIND_TEXT, "A file that was left out", 0},
        {"reason", "Reason", HR_KIND_TEXT, "Why", 0},
        {0}};
    document->view = "skipped";
    struct hr_section *table =
        hr_add_table(document, "skipped", "Left out", "Files that could not be used", fields);
    table->shape = HR_CARDS;
    for (guint i = 0; i < collection->skipped->len; i++) {
        struct hr_skipped skipped = g_array_index(collection->skipped, struct hr_skipped, i);
        hr_put_text(table, skipped.path);
        hr_put_text(table, skipped.reason);
        if (!is_read_by_user && strstr(skipped.reason, skipped.path))
            hr_complain("left out: %s", skipped.reason);
        else if (!is_read_by_user)
            hr_complain("left out: %s: %s", skipped.path, skipped.reason);
    }
}

static void add_view(const struct hr_set_view *view, const void *subject,
                     struct hr_document *document) {
    document->view = view->name;
    view->add(subject, document);
}

bool hr_write_set_views(const struct hr_set_view *views, const void *subject,
                        const struct hr_collection *collection, struct hr_document *document,
                        const struct hr_output *output, struct hr_error *error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const struct hr_set_view *view = views; view->name; view++)
        g_ptr_array_add(names, (void *)view->name);
    int all = (int)names->len;
    g_ptr_array_add(names, "all");
    g_ptr_array_add(names, NULL);
    int chosen = hr_choose("view", output->view ? output->view : "all",
                           (const char *const *)names->pdata, error);
    if (chosen < 0)
        return false;

    bool is_text = output->format == HR_FORMAT_TEXT;
    bool is_short = (is_text || output->format == HR_FORMAT_CSV) && !output->view && !output->table;
    for (int i = 0; i < all; i++)
        if (chosen == i || (chosen == all && !(is_short && views[i].on_request)))
            add_view(&views[i], subject, document);
    add_skipped(collection, document, is_text && !output->table && !output->path);
    return hr_output_write(output, document, error);
}

bool hr_parse_fraction(const char *option, const char *text, bool one_is_whole, double *fraction,
                       struct hr_error *error) {
    g_autofree char *plain = g_strstrip(g_strdelimit(g_strdup(text), ",", '.'));
    char *end;
    double value = g_ascii_strtod(plain, &end);
    bool is_number = end > plain && isfinite(value) && value >= 0;
    end += strspn(end, " ");
    if (!is_number || (*end && strcmp(end, "%") != 0))
        return hr_fail(error, "%s: \"%s\" is not a percentage such as 10%%", option, text);
    *fraction = *end || value > 1 || (value == 1 && !one_is_whole) ? value / 100 : value;
    return true;
}
