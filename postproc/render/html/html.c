/* Fills the {{slots}} of page/template.html. */
#include "postproc/render/html/html.h"
#include "postproc/render/html/assets.h"
#include "postproc/render/html/data.h"
#include "postproc/util/words.h"

#include <string.h>

static void write_title(const struct hr_document *document, FILE *out) {
    g_autoptr(GString) title = g_string_new("");
    hr_append_printable(title, document->title ? document->title : document->command);
    g_autofree char *escaped = g_markup_escape_text(title->str, -1);
    fputs(escaped, out);
}

/* The page's policy lets only the script with this hash run. */
static void write_script_hash(FILE *out) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)hr_html_script, -1);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_get_digest(checksum, digest, &size);
    g_autofree char *encoded = g_base64_encode(digest, size);
    fputs(encoded, out);
}

/* JSON has "<" only inside strings, and without it nothing can end the script element. */
static void write_data(const struct hr_document *document, FILE *out) {
    char *json = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&json, &size);
    hr_html_data(document, memory);
    fclose(memory);
    for (size_t i = 0; i < size; i++)
        if (json[i] == '<')
            fputs("\\u003c", out);
        else
            fputc(json[i], out);
    free(json);
}

static void fill_slot(const char *slot, const struct hr_document *document, FILE *out) {
    if (strcmp(slot, "title") == 0)
        write_title(document, out);
    else if (strcmp(slot, "style") == 0)
        fputs(hr_html_style, out);
    else if (strcmp(slot, "script") == 0)
        fputs(hr_html_script, out);
    else if (strcmp(slot, "script_hash") == 0)
        write_script_hash(out);
    else if (strcmp(slot, "data") == 0)
        write_data(document, out);
    else
        g_assert_not_reached();
}

void hr_render_html(const struct hr_document *document, FILE *out) {
    g_auto(GStrv) parts = g_regex_split_simple("{{(\\w+)}}", hr_html_template, 0, 0);
    for (size_t i = 0; parts[i]; i++)
        if (i % 2)
            fill_slot(parts[i], document, out);
        else
            fputs(parts[i], out);
}
