#include "postproc/render/html/data.h"
#include "postproc/render/html/bands.h"
#include "postproc/render/json/json.h"
#include "postproc/render/json/thin.h"
#include "postproc/render/json/typed.h"

/* For the rows of tables that can be abridged. All else fits in the rest of 5 MB. */
enum { ROW_BYTES = 3 << 20 };

static void write_section(const struct hr_section *section, size_t budget, FILE *out) {
    struct hr_thinned thinned = hr_thin(section, budget);
    json_auto_t *more = json_pack("{ss* sb sI so* so*}", "nullText", section->null_text, "dataOnly",
                                  section->data_only, "rowCount", (json_int_t)hr_row_count(section),
                                  "bands", hr_bands(section), "summary", thinned.summary);
    hr_write_typed_section(section, more, thinned.kept, out);
    g_free(thinned.kept);
}

/* The most that any one table may take, if those that need less leave the rest to the others. */
static size_t fair_share(const GPtrArray *sections) {
    g_autofree size_t *needs = g_new(size_t, sections->len);
    for (size_t i = 0; i < sections->len; i++)
        needs[i] = hr_table_bytes(sections->pdata[i], ROW_BYTES);
    for (size_t share = ROW_BYTES;; share -= share / 16) {
        size_t total = 0;
        for (size_t i = 0; i < sections->len; i++)
            total += MIN(needs[i], share);
        if (total <= ROW_BYTES)
            return share;
    }
}

void hr_html_data(const struct hr_document *document, FILE *out) {
    json_auto_t *about = json_pack("{ss ss? ss}", "command", document->command, "title",
                                   document->title, "version", HR_VERSION);
    fputc('{', out);
    hr_json_dump(about, out, JSON_COMPACT | JSON_EMBED);
    fputs(",\"sections\":[", out);
    size_t budget = fair_share(document->sections);
    for (size_t i = 0; i < document->sections->len; i++) {
        fputs(i ? ",\n" : "\n", out);
        write_section(document->sections->pdata[i], budget, out);
    }
    fputs("]}", out);
}
