#include "runtime/format/hdf5/file_layout.h"

#include "runtime/format/cells.h"

#include <string.h>

void hr_layout_measure(const struct hr_profile *profile, enum hr_table_id table,
                       struct hr_layout *layout) {
    const struct hr_table_schema *schema = &hr_schema[table];
    /* Registers may hold the program's data, so they stay out even if the resolver has failed. */
    *layout =
        (struct hr_layout){.rows = table == HR_TABLE_registers ? 0 : profile->tables[table].count};
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct hr_column_schema *column = &schema->columns[i];
        size_t width = column->type == HR_TEXT ? 1 : hr_type_size(column->type) * column->length;
        for (size_t row = 0; column->type == HR_TEXT && row < layout->rows; row++) {
            size_t length = strnlen(*hr_text_cell(profile, table, row, column), HR_MAX_TEXT - 1);
            width = length >= width ? length + 1 : width;
        }
        layout->widths[i] = width;
    }
}

size_t hr_layout_row_bytes(const struct hr_layout *layout) {
    size_t bytes = 0;
    for (size_t i = 0; i < HR_MAX_COLUMNS; i++)
        bytes += layout->widths[i];
    return bytes;
}

size_t hr_layout_chunk_rows(const struct hr_layout *layout) {
    size_t most = HR_CHUNK_BYTES / (hr_layout_row_bytes(layout) + 1) + 1;
    return layout->rows < most ? layout->rows : most;
}

hid_t hr_text_type(size_t width) {
    hid_t type = H5Tcopy(H5T_C_S1);
    if (H5Tset_size(type, width) >= 0 && H5Tset_cset(type, H5T_CSET_UTF8) >= 0)
        return type;
    hr_release(type);
    return H5I_INVALID_HID;
}

static hid_t column_type(const struct hr_column_schema *column, size_t width) {
    if (column->type == HR_TEXT)
        return hr_text_type(width);
    const hid_t numbers[] = {
        [HR_U8] = H5T_NATIVE_UINT8,   [HR_I32] = H5T_NATIVE_INT32, [HR_I64] = H5T_NATIVE_INT64,
        [HR_U64] = H5T_NATIVE_UINT64, [HR_F32] = H5T_NATIVE_FLOAT, [HR_F64] = H5T_NATIVE_DOUBLE};
    return column->length == 1
               ? H5Tcopy(numbers[column->type])
               : H5Tarray_create2(numbers[column->type], 1, &(hsize_t){column->length});
}

hid_t hr_layout_type(enum hr_table_id table, const struct hr_layout *layout) {
    const struct hr_table_schema *schema = &hr_schema[table];
    hid_t row = H5Tcreate(H5T_COMPOUND, hr_layout_row_bytes(layout));
    size_t offset = 0;
    for (size_t i = 0; row >= 0 && i < schema->column_count; offset += layout->widths[i++]) {
        if (layout->widths[i] == 0)
            continue;
        hid_t column = column_type(&schema->columns[i], layout->widths[i]);
        if (H5Tinsert(row, schema->columns[i].name, offset, column) < 0) {
            hr_release(row);
            row = H5I_INVALID_HID;
        }
        hr_release(column);
    }
    return row;
}

/* The common sizes are spelt out so that they compile to single moves. */
static void copy_cell(void *into, const void *from, size_t width) {
    if (width == 8)
        memcpy(into, from, 8);
    else if (width == 4)
        memcpy(into, from, 4);
    else
        memcpy(into, from, width);
}

void hr_layout_store(const struct hr_profile *profile, enum hr_table_id table,
                     const struct hr_layout *layout, size_t first, size_t count, char *stored) {
    const struct hr_table_schema *schema = &hr_schema[table];
    for (size_t row = first; row < first + count; row++)
        for (size_t i = 0; i < schema->column_count; stored += layout->widths[i++]) {
            const struct hr_column_schema *column = &schema->columns[i];
            if (column->type == HR_TEXT)
                strncpy(stored, *hr_text_cell(profile, table, row, column), layout->widths[i]);
            else
                copy_cell(stored, hr_cell(profile, table, row, column), layout->widths[i]);
        }
}

static const char *load_text(struct hr_profile *profile, const char *stored, size_t width) {
    char text[HR_MAX_TEXT + 1];
    size_t length = strnlen(stored, width < HR_MAX_TEXT ? width : HR_MAX_TEXT);
    memcpy(text, stored, length);
    text[length] = '\0';
    return hr_profile_text(profile, text);
}

void hr_layout_load(struct hr_profile *profile, enum hr_table_id table,
                    const struct hr_layout *layout, size_t first, size_t count,
                    const char *stored) {
    const struct hr_table_schema *schema = &hr_schema[table];
    size_t row_bytes = hr_layout_row_bytes(layout);
    for (size_t i = 0; i < schema->column_count; stored += layout->widths[i++]) {
        const struct hr_column_schema *column = &schema->columns[i];
        size_t width = layout->widths[i];
        char *cell = hr_cell(profile, table, first, column);
        for (size_t row = 0; row < count; row++, cell += schema->row_size)
            if (width == 0)
                hr_set_unknown(column, cell);
            else if (column->type == HR_TEXT)
                *(const char **)cell = load_text(profile, stored + row * row_bytes, width);
            else
                copy_cell(cell, stored + row * row_bytes, width);
    }
}

bool hr_select_rows(hid_t dataset, size_t first, size_t count, hid_t *in_file, hid_t *in_memory) {
    const hsize_t start = first, rows = count;
    *in_file = H5Dget_space(dataset);
    *in_memory = H5Screate_simple(1, &(hsize_t){count ? count : 1}, NULL);
    if (count == 0)
        return H5Sselect_none(*in_file) >= 0 && H5Sselect_none(*in_memory) >= 0;
    return *in_memory >= 0 &&
           H5Sselect_hyperslab(*in_file, H5S_SELECT_SET, &start, NULL, &rows, NULL) >= 0;
}

bool hr_read_rows(hid_t dataset, hid_t type, size_t first, size_t count, void *stored) {
    hid_t in_file, in_memory;
    bool whole = hr_select_rows(dataset, first, count, &in_file, &in_memory) &&
                 H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, stored) >= 0;
    hr_release(in_file);
    hr_release(in_memory);
    return whole;
}

hid_t hr_open_to_read(const char *path) {
    hid_t access = hr_native_access();
    H5Pset_file_locking(access, false, true);
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access);
    hr_release(access);
    return file;
}
