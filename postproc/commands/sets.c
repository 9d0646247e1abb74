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
    const struct hr_skipped *skipped = (void *)collection->skipped->data;
    document->view = "skipped";
    struct hr_section *table = hr_add_table(
        document, "skipped", "Left out", "Files that could not be used", collection->skipped->len);
    table->shape = HR_CARDS;
    HR_ADD_COLUMN(table, "file", skipped[row].path, "File", HR_KIND_TEXT,
                  "A file that was left out", 0);
    HR_ADD_COLUMN(table, "reason", skipped[row].reason, "Reason", HR_KIND_TEXT, "Why", 0);
    for (guint i = 0; !is_read_by_user && i < collection->skipped->len; i++)
        if (strstr(skipped[i].reason, skipped[i].path))
            hr_complain("left out: %s", skipped[i].reason);
        else
            hr_complain("left out: %s: %s", skipped[i].path, skipped[i].reason);
}

static void add_view(const struct hr_set_view *view, const void *subject,
                     struct hr_document *document) {
    document->view = view->name;
    view->add(subject, document);
}

/* Adds only the view that has the table of --table. False if there is none, or if it has nothing to
 * say about these runs: the error then needs every view, for its list of choices. */
static bool add_view_of_table(const struct hr_set_view *views, const void *subject,
                              const struct hr_output *output, struct hr_document *document) {
    for (; views->name; views++)
        if (hr_names_table(output, views->tables))
            add_view(views, subject, document);
    return document->sections->len > 0 || hr_names_table(output, "skipped");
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

    bool is_text = output->format->is_for_terminal;
    bool is_short = (is_text || output->format->has_one_table) && !output->view && !output->table;
    bool is_done = chosen == all && add_view_of_table(views, subject, output, document);
    for (int i = 0; !is_done && i < all; i++)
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
