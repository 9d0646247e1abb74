#include "postproc/render/html/data.h"
#include "postproc/render/html/bands.h"
#include "postproc/render/html/thin.h"
#include "postproc/render/json/json.h"

/* For the rows of tables that can be abridged. All else fits in the rest of 5 MB. */
enum { ROW_BYTES = 3 << 20 };

static const char *const kind_names[] = {
    [HR_KIND_TEXT] = "text",       [HR_KIND_FLAG] = "flag",
    [HR_KIND_ID] = "id",           [HR_KIND_COUNT] = "count",
    [HR_KIND_BYTES] = "bytes",     [HR_KIND_DEPTH] = "depth",
    [HR_KIND_NUMBER] = "number",   [HR_KIND_SECONDS] = "seconds",
    [HR_KIND_SHARE] = "share",     [HR_KIND_EFFICIENCY] = "efficiency",
    [HR_KIND_SPEEDUP] = "speedup",
};
static const char *const shape_names[] = {
    [HR_RECORD] = "record", [HR_TABLE] = "table", [HR_CARDS] = "cards", [HR_LISTING] = "table"};

static json_t *describe_column(const struct hr_column *column) {
    static const struct {
        unsigned flag;
        const char *name;
    } flags[] = {{HR_ESTIMATE, "estimate"}, {HR_BAR, "bar"}, {HR_SIGNED, "signed"},
                 {HR_DETAIL, "detail"},     {HR_MAP, "map"}, {HR_LIST, "list"},
                 {HR_FINE, "fine"}};
    const struct hr_field *field = &column->field;
    json_t *about = json_pack("{ss ss? ss ss* ss* si}", "key", field->key, "label", field->label,
                              "kind", kind_names[field->kind], "help", field->help, "nullBecause",
                              column->null_because, "level", (int)hr_field_level(field));
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (field->flags & flags[i].flag)
            json_object_set_new(about, flags[i].name, json_true());
    return about;
}

static json_t *describe_section(const struct hr_section *section) {
    json_t *columns = json_array(), *notes = json_array();
    for (size_t i = 0; i < section->columns->len; i++)
        json_array_append_new(columns, describe_column(hr_column_at(section, i)));
    for (size_t i = 0; i < section->notes->len; i++)
        json_array_append_new(notes, json_string(section->notes->pdata[i]));
    return json_pack("{ss ss* ss* ss* ss* ss sb sI so so so*}", "key", section->key, "nullText",
                     section->null_text, "title", section->title, "help", section->help, "view",
                     section->view, "shape", shape_names[section->shape], "dataOnly",
                     section->data_only, "rowCount", (json_int_t)hr_row_count(section), "columns",
                     columns, "notes", notes, "bands", hr_bands(section));
}

static void write_section(const struct hr_section *section, size_t budget, FILE *out) {
    struct hr_thinned thinned = hr_thin(section, budget);
    json_auto_t *about = describe_section(section);
    if (thinned.summary)
        json_object_set_new(about, "summary", thinned.summary);
    fputc('{', out);
    json_dumpf(about, out, JSON_COMPACT | JSON_EMBED | JSON_REAL_PRECISION(12));
    fputs(",\"rows\":[", out);
    const char *separator = "";
    for (size_t row = 0; row < hr_row_count(section); row++) {
        if (!thinned.kept[row])
            continue;
        fputs(separator, out);
        separator = ",\n";
        for (size_t column = 0; column < section->columns->len; column++) {
            fputc(column ? ',' : '[', out);
            hr_json_cell(section, row, column, out);
        }
        fputc(']', out);
    }
    fputs("]}", out);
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
    json_dumpf(about, out, JSON_COMPACT | JSON_EMBED);
    fputs(",\"sections\":[", out);
    size_t budget = fair_share(document->sections);
    for (size_t i = 0; i < document->sections->len; i++) {
        fputs(i ? ",\n" : "\n", out);
        write_section(document->sections->pdata[i], budget, out);
    }
    fputs("]}", out);
}
