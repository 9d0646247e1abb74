#include "postproc/render/json/typed.h"
#include "postproc/render/json/json.h"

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
    return json_pack("{ss ss* ss* ss* ss so so}", "key", section->key, "title", section->title,
                     "help", section->help, "view", section->view, "shape",
                     shape_names[section->shape], "columns", columns, "notes", notes);
}

void hr_write_typed_section(const struct hr_section *section, json_t *more, const bool *kept,
                            FILE *out) {
    json_auto_t *about = describe_section(section);
    json_object_update(about, more);
    fputc('{', out);
    hr_json_dump(about, out, JSON_COMPACT | JSON_EMBED | JSON_REAL_PRECISION(12));
    fputs(",\"rows\":[", out);
    const char *separator = "";
    for (size_t row = 0; row < hr_row_count(section); row++) {
        if (kept && !kept[row])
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
}

void hr_render_typed(const struct hr_document *document, FILE *out) {
    fputs("{\"sections\":[", out);
    const char *separator = "\n";
    for (size_t i = 0; i < document->sections->len; i++) {
        const struct hr_section *section = document->sections->pdata[i];
        if (section->text_only)
            continue;
        fputs(separator, out);
        separator = ",\n";
        json_auto_t *more = json_pack("{ss*}", "missing", section->missing);
        hr_write_typed_section(section, more, NULL, out);
    }
    fputs("]}\n", out);
}
