#include "runtime/format/hdf5/file.h"

#include "runtime/format/hdf5/file_chunks.h"
#include "runtime/format/hdf5/file_layout.h"
#include "runtime/format/required.h"
#include "runtime/format/validate.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_ROW_BYTES = 1 << 20,
    MAX_CHUNK_BYTES = 1 << 28,
    MAX_DEFLATE_RATIO = 1032,
    ROWS_IN_CACHE = 128, /* Loading goes column by column. */
};

_Static_assert(HR_TABLE_COUNT <= 64, "Sets of tables are masks of 64 bits");

/* Messages in this file go on from the file's name. */
struct reader {
    struct hr_error *error;
    const struct hr_left_out *left_out;
    struct hr_check *check; /* Once the tables that are held have passed. */
    off_t file_bytes;
    hid_t file;
    struct table {
        hid_t dataset;
        struct hr_layout layout;
        size_t step; /* Rows to read at once. */
    } tables[HR_TABLE_COUNT];
};

/* Size that the superblock gives the file, or 0. HDF5 itself only says that it cannot open it. */
static uint64_t declared_size(const unsigned char *start, size_t size) {
    bool old = start[8] < 2;
    size_t at = old ? 40 + 4 * (size_t)start[8] : 28;
    uint64_t declared = 0;
    if (size < at + 8)
        return at + 8;
    for (int i = 7; start[old ? 13 : 9] == 8 && i >= 0; i--)
        declared = declared << 8 | start[at + i];
    return declared;
}

static bool check_start(struct reader *reader, int descriptor) {
    struct stat status;
    unsigned char start[64] = {0};
    if (fstat(descriptor, &status) != 0)
        return hr_fail(reader->error, "cannot be read: %m");
    if (!S_ISREG(status.st_mode))
        return hr_fail(reader->error, "is %s, not a profile",
                       S_ISDIR(status.st_mode) ? "a folder" : "a pipe or device");
    ssize_t size = read(descriptor, start, sizeof start);
    if (size < 0)
        return hr_fail(reader->error, "cannot be read: %m");
    if (size == 0)
        return hr_fail(reader->error, "is empty");
    if (memcmp(start, "\x89HDF\r\n\x1a\n", size < 8 ? (size_t)size : 8) != 0)
        return hr_fail(reader->error, "is not a Headroom profile: it is not an HDF5 file");
    reader->file_bytes = status.st_size;
    if (declared_size(start, (size_t)size) > (uint64_t)status.st_size)
        return hr_fail(reader->error, "is truncated: it ends after %jd bytes",
                       (intmax_t)status.st_size);
    return true;
}

static bool open_file(struct reader *reader, const char *path) {
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return hr_fail(reader->error, "cannot be read: %m");
    bool plausible = check_start(reader, descriptor);
    close(descriptor);
    if (!plausible)
        return false;
    reader->file = hr_open_to_read(path);
    return reader->file >= 0 || hr_fail(reader->error, "is damaged: HDF5 cannot open it");
}

static bool check_version(struct reader *reader) {
    htri_t exists = H5Aexists(reader->file, HR_VERSION_ATTRIBUTE);
    if (exists == 0)
        return hr_fail(reader->error, "is an HDF5 file, but not a Headroom profile");
    hid_t attribute = H5Aopen(reader->file, HR_VERSION_ATTRIBUTE, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    int version = 0;
    bool known = H5Sget_simple_extent_npoints(space) == 1 &&
                 H5Aread(attribute, H5T_NATIVE_INT, &version) >= 0;
    hr_release(space);
    hr_release(attribute);
    if (!known || version < 1)
        return hr_fail(reader->error, "is damaged: its " HR_VERSION_ATTRIBUTE " cannot be read");
    if (version > HR_FORMAT_VERSION)
        return hr_fail(reader->error,
                       "has format %d, from a newer Headroom. This one (" HR_VERSION
                       ") reads up to format %d",
                       version, HR_FORMAT_VERSION);
    return true;
}

/* Whether a stored type is of the column's kind. HDF5 converts sizes and byte orders. */
static bool suits(const struct hr_column_schema *column, hid_t type, size_t length) {
    H5T_class_t class = H5Tget_class(type);
    if (length > 1) {
        hsize_t stored_length;
        if (class != H5T_ARRAY || H5Tget_array_ndims(type) != 1 ||
            H5Tget_array_dims2(type, &stored_length) < 0 || stored_length != length)
            return false;
        hid_t element = H5Tget_super(type);
        bool suitable = suits(column, element, 1);
        hr_release(element);
        return suitable;
    }
    if (column->type == HR_TEXT)
        return class == H5T_STRING && H5Tis_variable_str(type) == 0;
    return class == (column->type == HR_F32 || column->type == HR_F64 ? H5T_FLOAT : H5T_INTEGER) &&
           H5Tget_size(type) <= 8;
}

static bool match_columns(struct reader *reader, enum hr_table_id table, hid_t row) {
    const struct hr_table_schema *schema = &hr_schema[table];
    struct hr_layout *layout = &reader->tables[table].layout;
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct hr_column_schema *column = &schema->columns[i];
        int member = H5Tget_member_index(row, column->name);
        if (member < 0 && hr_column_is_required(table, column->name))
            return hr_fail(reader->error, "is damaged: /%s lacks the column %s", schema->name,
                           column->name);
        if (member < 0)
            continue;
        hid_t type = H5Tget_member_type(row, (unsigned)member);
        size_t size = H5Tget_size(type), offset = H5Tget_member_offset(row, (unsigned)member);
        bool suitable = suits(column, type, column->length) && size <= MAX_ROW_BYTES &&
                        offset + size <= H5Tget_size(row);
        hr_release(type);
        if (!suitable)
            return hr_fail(reader->error, "is damaged: %s in /%s has the wrong type", column->name,
                           schema->name);
        layout->widths[i] =
            column->type == HR_TEXT ? size : hr_type_size(column->type) * column->length;
    }
    return hr_layout_row_bytes(layout) > 0 ||
           hr_fail(reader->error, "is damaged: /%s has none of its columns", schema->name);
}

/* Whether the file itself holds all the rows that the dataset claims. Sets the step. */
static bool is_stored(struct reader *reader, struct table *table, hid_t space, size_t row_bytes) {
    uint64_t rows = table->layout.rows;
    hid_t creation = H5Dget_create_plist(table->dataset);
    H5D_layout_t kind = H5Pget_layout(creation);
    hsize_t chunk_rows = 0, chunks = 0;
    bool stored = H5Pget_external_count(creation) == 0 &&
                  rows * row_bytes / MAX_DEFLATE_RATIO <= (uint64_t)reader->file_bytes;
    if (stored && kind == H5D_CHUNKED) {
        stored = H5Pget_chunk(creation, 1, &chunk_rows) == 1 && chunk_rows > 0 &&
                 chunk_rows <= MAX_CHUNK_BYTES / row_bytes &&
                 H5Dget_num_chunks(table->dataset, space, &chunks) >= 0 &&
                 chunks == (rows + chunk_rows - 1) / chunk_rows;
        table->step = chunk_rows;
    } else if (stored) {
        stored = kind != H5D_VIRTUAL && H5Dget_storage_size(table->dataset) >= rows * row_bytes;
        table->step = hr_layout_chunk_rows(&table->layout);
    }
    hr_release(creation);
    return stored;
}

static uintmax_t most_rows(const struct reader *reader, enum hr_table_id id) {
    if ((reader->left_out->skipped | reader->left_out->streamed) >> id & 1)
        return HR_MAX_STREAMED_ROWS;
    return id == HR_TABLE_threads || id == HR_TABLE_ranks ? HR_MAX_THREADS : HR_MAX_ROWS;
}

static bool check_shape(struct reader *reader, enum hr_table_id id, hid_t type, hid_t space) {
    struct table *table = &reader->tables[id];
    const char *name = hr_schema[id].name;
    size_t row_bytes = H5Tget_size(type);
    hsize_t rows;
    if (H5Tget_class(type) != H5T_COMPOUND || row_bytes == 0 || row_bytes > MAX_ROW_BYTES ||
        H5Sget_simple_extent_ndims(space) != 1 || H5Sget_simple_extent_dims(space, &rows, NULL) < 0)
        return hr_fail(reader->error, "is damaged: /%s is not a table", name);
    if (rows > most_rows(reader, id))
        return hr_fail(reader->error, "claims %ju rows in /%s, and the limit is %ju",
                       (uintmax_t)rows, name, most_rows(reader, id));
    table->layout.rows = rows;
    if (rows == 0)
        return true;
    return match_columns(reader, id, type) &&
           (is_stored(reader, table, space, row_bytes) ||
            hr_fail(reader->error, "is damaged: it does not hold the %ju rows that /%s claims",
                    (uintmax_t)rows, name));
}

static bool open_table(struct reader *reader, enum hr_table_id id) {
    struct table *table = &reader->tables[id];
    const char *name = hr_schema[id].name;
    htri_t exists = H5Lexists(reader->file, name, H5P_DEFAULT);
    if (exists == 0)
        return id != HR_TABLE_run ||
               hr_fail(reader->error, "is an HDF5 file, but not a Headroom profile");
    H5L_info_t link; /* Any other kind of link could lead to another file. */
    if (exists > 0 && H5Lget_info(reader->file, name, &link, H5P_DEFAULT) >= 0 &&
        link.type == H5L_TYPE_HARD)
        table->dataset = H5Dopen2(reader->file, name, H5P_DEFAULT);
    if (table->dataset < 0)
        return hr_fail(reader->error, "is damaged: /%s cannot be opened", name);
    hid_t type = H5Dget_type(table->dataset), space = H5Dget_space(table->dataset);
    bool sound = check_shape(reader, id, type, space);
    hr_release(type);
    hr_release(space);
    return sound;
}

/* Text keeps the stored character set, since HDF5 refuses to convert ASCII to UTF-8. */
static hid_t memory_type(const struct table *table, enum hr_table_id id) {
    hid_t ours = hr_layout_type(id, &table->layout), stored = H5Dget_type(table->dataset);
    hid_t row = H5Tcreate(H5T_COMPOUND, H5Tget_size(ours));
    for (size_t i = 0, member = 0; i < hr_schema[id].column_count; i++) {
        const struct hr_column_schema *column = &hr_schema[id].columns[i];
        if (table->layout.widths[i] == 0)
            continue;
        hid_t from = column->type == HR_TEXT ? stored : ours;
        hid_t type = H5Tget_member_type(from, (unsigned)H5Tget_member_index(from, column->name));
        H5Tinsert(row, column->name, member, type);
        member += table->layout.widths[i];
        hr_release(type);
    }
    hr_release(ours);
    hr_release(stored);
    return row;
}

static bool fail_as_damaged(struct reader *reader) {
    return hr_fail(reader->error, "is damaged: %s", reader->error->message);
}

/* One table as it is read. */
struct reading {
    enum hr_table_id id;
    hid_t type;
    struct hr_chunks *chunks; /* NULL unless the quick way suits it. */
    char *stored;             /* For the other way. */
    struct hr_profile *into;
};

/* Loads rows into their place, or for a streamed table to its front and hands them on. */
static bool read_step(struct reader *reader, const struct reading *reading, size_t first,
                      size_t count) {
    enum hr_table_id id = reading->id;
    const struct table *table = &reader->tables[id];
    bool is_quick = reading->chunks && hr_chunks_read(reading->chunks, first);
    if (!is_quick && !hr_read_rows(table->dataset, reading->type, first, count, reading->stored))
        return hr_fail(reader->error, "is damaged: the data of /%s fails its checksum",
                       hr_schema[id].name);
    size_t row_bytes = hr_layout_row_bytes(&table->layout);
    for (size_t done = 0; done < count; done += ROWS_IN_CACHE) {
        size_t part = count - done < ROWS_IN_CACHE ? count - done : ROWS_IN_CACHE;
        size_t place = reader->check ? 0 : first + done;
        char *rows = (char *)reading->into->tables[id].rows + place * hr_schema[id].row_size;
        if (is_quick)
            hr_chunks_load(reading->chunks, done, part, rows);
        else
            hr_layout_load(reading->into, id, &table->layout, place, part,
                           reading->stored + done * row_bytes);
        if (!reader->check)
            continue;
        if (!hr_check_rows(reader->check, id, rows, first + done, part, reader->error))
            return fail_as_damaged(reader);
        if (reader->left_out->take)
            reader->left_out->take(reader->left_out->context, id, rows, part);
    }
    return true;
}

static bool read_table(struct reader *reader, enum hr_table_id id, struct hr_profile *profile) {
    const struct table *table = &reader->tables[id];
    size_t rows = table->layout.rows;
    hid_t type = memory_type(table, id);
    struct reading reading = {id, type, hr_chunks_open(table->dataset, type, id, &table->layout),
                              calloc(table->step, hr_layout_row_bytes(&table->layout)), profile};
    if (!reading.stored || !hr_profile_add(profile, id, reader->check ? ROWS_IN_CACHE : rows))
        profile->out_of_memory = true;
    bool sound = true;
    for (size_t first = 0; sound && !profile->out_of_memory && first < rows; first += table->step)
        sound = read_step(reader, &reading, first,
                          rows - first < table->step ? rows - first : table->step);
    hr_chunks_close(reading.chunks);
    hr_release(type);
    free(reading.stored);
    if (profile->out_of_memory)
        return hr_fail(reader->error, "needs more memory than there is, for the %zu rows of /%s",
                       rows, hr_schema[id].name);
    return sound;
}

static bool stream_table(struct reader *reader, enum hr_table_id id) {
    struct hr_profile window = {0};
    bool sound = read_table(reader, id, &window);
    hr_profile_free(&window);
    return sound;
}

/* HDF5 keeps a chunk of each open dataset in memory. */
static void close_table(struct table *table) {
    hr_release(table->dataset);
    table->dataset = H5I_INVALID_HID;
}

/* Every table's size is checked before any is read, so that an absurd one is refused at once. */
static bool read_tables(struct reader *reader, struct hr_profile *profile) {
    uint64_t skipped = reader->left_out->skipped, streamed = reader->left_out->streamed & ~skipped;
    for (enum hr_table_id table = 0; table < HR_TABLE_COUNT; table++)
        if (!open_table(reader, table))
            return false;
    for (enum hr_table_id table = 0; table < HR_TABLE_COUNT; table++) {
        size_t rows = reader->tables[table].layout.rows;
        if (rows > 0 && (skipped | streamed) >> table & 1)
            profile->tables[table] = (struct hr_rows){.rows = HR_SKIPPED_ROWS, .count = rows};
        else if (rows > 0 && !read_table(reader, table, profile))
            return false;
    }
    if (!(reader->check = hr_check_begin(profile, reader->error)))
        return fail_as_damaged(reader);
    for (enum hr_table_id table = 0; table < HR_TABLE_COUNT; table++) {
        if (profile->tables[table].count > 0 && streamed >> table & 1 &&
            !stream_table(reader, table))
            return false;
        close_table(&reader->tables[table]);
    }
    return true;
}

bool hr_file_read_part(const char *path, const struct hr_left_out *left_out,
                       struct hr_profile *profile, struct hr_error *error) {
    struct reader reader = {.error = error, .left_out = left_out, .file = H5I_INVALID_HID};
    for (int table = 0; table < HR_TABLE_COUNT; table++)
        reader.tables[table].dataset = H5I_INVALID_HID;
    H5dont_atexit(); /* After a damaged file, its clean-up prints a page of complaints. */
    hr_start_hdf5();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    H5PLset_loading_state(0); /* A file must not make us load a filter's code. */
    bool done = open_file(&reader, path) && check_version(&reader) && read_tables(&reader, profile);
    hr_check_end(reader.check);
    for (int table = 0; table < HR_TABLE_COUNT; table++)
        close_table(&reader.tables[table]);
    hr_release(reader.file);
    return done || hr_fail(error, "%s %s", path, error->message);
}

bool hr_file_read(const char *path, struct hr_profile *profile, struct hr_error *error) {
    return hr_file_read_part(path, &(struct hr_left_out){0}, profile, error);
}
