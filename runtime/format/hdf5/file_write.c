/* The file is built in memory, because HDF5 cannot be closed safely after one of its own writes
 * has failed. */
#include "runtime/format/hdf5/file.h"

#include "runtime/format/hdf5/file_layout.h"
#include "runtime/format/publish.h"

#include <stdlib.h>
#include <string.h>

/* What each column means. Only the file needs that, so it is no part of hr_schema. */
/* clang-format off */
static const char *const *const column_help[HR_TABLE_COUNT] = {
#define HR_TABLE(table, row, scope, help) (const char *const[]){
#define HR_COLUMN(row, type, name, unit, help) help,
#define HR_ARRAY(row, type, name, length, unit, help) help,
#define STATE(row, name, state) "Time in the state " name,
#define HR_STATES(row) HR_EACH_STATE_COLUMN(STATE, row)
#define HR_END(row) },
#include "runtime/format/expand_tables.def"
};
/* clang-format on */

/* Takes over `type` and `space`. */
static bool add_attribute(hid_t object, const char *name, hid_t type, hid_t space,
                          const void *value) {
    hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool added = H5Awrite(attribute, type, value) >= 0;
    hr_release(space);
    hr_release(type);
    return hr_release(attribute) && added;
}

/* An attribute with one text for each column. */
static bool describe_columns(hid_t dataset, const char *name, const char *const *texts,
                             size_t count) {
    size_t width = 1;
    for (size_t i = 0; i < count; i++)
        width = strlen(texts[i]) >= width ? strlen(texts[i]) + 1 : width;
    char *value = calloc(HR_MAX_COLUMNS, width);
    if (!value)
        return false;
    for (size_t i = 0; i < count; i++)
        memcpy(value + i * width, texts[i], strlen(texts[i]));
    bool added = add_attribute(dataset, name, hr_text_type(width),
                               H5Screate_simple(1, &(hsize_t){count}, NULL), value);
    free(value);
    return added;
}

static bool describe_table(hid_t dataset, enum hr_table_id table) {
    const struct hr_table_schema *schema = &hr_schema[table];
    const char *units[HR_MAX_COLUMNS];
    size_t count = schema->column_count;
    for (size_t i = 0; i < count; i++)
        units[i] = schema->columns[i].unit;
    return add_attribute(dataset, "help", hr_text_type(strlen(schema->help) + 1),
                         H5Screate(H5S_SCALAR), schema->help) &&
           describe_columns(dataset, "units", units, count) &&
           describe_columns(dataset, "column_help", column_help[table], count);
}

/* One that is filled later gets its chunks now, so that parallel HDF5 has less to write. */
static hid_t create_dataset(hid_t file, const char *name, hid_t type,
                            const struct hr_layout *layout, bool filled_later) {
    enum { WORTH_COMPRESSING_BYTES = 4096 }; /* Setting up deflate takes longer than it saves. */
    bool small = layout->rows * hr_layout_row_bytes(layout) < WORTH_COMPRESSING_BYTES;
    hid_t space = H5Screate_simple(1, &(hsize_t){layout->rows}, NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    hid_t dataset = H5I_INVALID_HID;
    if (H5Pset_chunk(creation, 1, &(hsize_t){hr_layout_chunk_rows(layout)}) >= 0 &&
        (small || (H5Pset_shuffle(creation) >= 0 && H5Pset_deflate(creation, 1) >= 0)) &&
        H5Pset_fletcher32(creation) >= 0 && H5Pset_obj_track_times(creation, false) >= 0 &&
        (!filled_later || H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY) >= 0))
        dataset = H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    hr_release(creation);
    hr_release(space);
    return dataset;
}

/* What goes into a file. */
struct contents {
    const struct hr_profile *profile;
    const struct hr_row_source *source; /* NULL if the profile has all its rows. */
    const struct hr_layout *layouts;
    bool with_rank_tables;
};

static void store_rows(const struct contents *contents, enum hr_table_id table, size_t first,
                       size_t count, char *stored) {
    const struct hr_layout *layout = &contents->layouts[table];
    const struct hr_row_source *source = contents->source;
    if (source && contents->profile->tables[table].rows == HR_SKIPPED_ROWS) {
        struct hr_profile window = {0};
        window.tables[table].rows = source->rows(source->context, table, first, count);
        hr_layout_store(&window, table, layout, 0, count, stored);
    } else {
        hr_layout_store(contents->profile, table, layout, first, count, stored);
    }
}

static bool fill_dataset(hid_t dataset, hid_t type, const struct contents *contents,
                         enum hr_table_id table) {
    const struct hr_layout *layout = &contents->layouts[table];
    size_t step = hr_layout_chunk_rows(layout);
    char *stored = malloc(step * hr_layout_row_bytes(layout));
    bool filled = stored != NULL;
    for (size_t first = 0; filled && first < layout->rows; first += step) {
        size_t count = layout->rows - first < step ? layout->rows - first : step;
        store_rows(contents, table, first, count, stored);
        hid_t in_file, in_memory;
        filled = hr_select_rows(dataset, first, count, &in_file, &in_memory) &&
                 H5Dwrite(dataset, type, in_memory, in_file, H5P_DEFAULT, stored) >= 0;
        hr_release(in_file);
        hr_release(in_memory);
    }
    free(stored);
    return filled;
}

static bool add_table(hid_t file, const struct contents *contents, enum hr_table_id table) {
    const struct hr_layout *layout = &contents->layouts[table];
    bool with_rows = contents->with_rank_tables || hr_schema[table].scope != HR_SCOPE_RANK;
    hid_t type = hr_layout_type(table, layout);
    hid_t dataset = create_dataset(file, hr_schema[table].name, type, layout, !with_rows);
    bool added = dataset >= 0 && describe_table(dataset, table) &&
                 (!with_rows || fill_dataset(dataset, type, contents, table));
    hr_release(type);
    return hr_release(dataset) && added;
}

/* These keep the memory of HDF5's core driver when the file closes. H5Fget_file_image will not do:
 * before HDF5 1.14 it spoils the superblock's checksum. */
struct image {
    void *bytes;
    size_t size, capacity;
};

/* HDF5 cannot close a file that it has no room to flush, so room is taken ahead of need. */
static bool has_room(struct image *image, size_t size) {
    const size_t ahead = (size_t)4 << 20;
    void *grown = size + ahead > image->capacity ? realloc(image->bytes, size + 2 * ahead) : NULL;
    if (grown)
        *image = (struct image){grown, image->size, size + 2 * ahead};
    return image->bytes && size <= image->capacity;
}

static void *resize_image(void *bytes, size_t size, H5FD_file_image_op_t operation, void *kept) {
    (void)bytes, (void)operation;
    struct image *image = kept;
    if (!has_room(image, size))
        return NULL;
    image->size = size;
    return image->bytes;
}

static herr_t keep_image(void *bytes, H5FD_file_image_op_t operation, void *image) {
    (void)bytes, (void)operation, (void)image;
    return 0;
}

static void *share_image(void *image) { return image; }

static herr_t unshare_image(void *image) {
    (void)image;
    return 0;
}

static hid_t create_in_memory(struct image *image) {
    H5FD_file_image_callbacks_t callbacks = {.image_realloc = resize_image,
                                             .image_free = keep_image,
                                             .udata_copy = share_image,
                                             .udata_free = unshare_image,
                                             .udata = image};
    hid_t access = hr_native_access(), file = H5I_INVALID_HID;
    /* The format of HDF5 1.10 is the first with checksums on all metadata. HDF5 would read a file
     * that had the name, so it is one that cannot exist. */
    if (has_room(image, 0) && H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110) >= 0 &&
        H5Pset_fapl_core(access, 1 << 16, false) >= 0 &&
        H5Pset_file_image_callbacks(access, &callbacks) >= 0)
        file = H5Fcreate("/dev/null/headroom", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hr_release(access);
    return file;
}

static bool fill_file(hid_t file, const struct contents *contents) {
    bool filled = add_attribute(file, HR_VERSION_ATTRIBUTE, H5Tcopy(H5T_NATIVE_INT32),
                                H5Screate(H5S_SCALAR), &(int32_t){HR_FORMAT_VERSION});
    for (enum hr_table_id table = 0; filled && table < HR_TABLE_COUNT; table++)
        if (contents->layouts[table].rows > 0)
            filled = add_table(file, contents, table);
    return filled && H5Fflush(file, H5F_SCOPE_LOCAL) >= 0;
}

static void *make_image(const struct contents *contents, size_t *size) {
    struct image image = {0};
    hid_t file = contents->profile->out_of_memory ? H5I_INVALID_HID : create_in_memory(&image);
    ssize_t used = file >= 0 && fill_file(file, contents) ? H5Fget_file_image(file, NULL, 0) : -1;
    if (!hr_release(file) || used <= 0 || (size_t)used > image.size) {
        free(image.bytes);
        return NULL;
    }
    *size = (size_t)used;
    return image.bytes;
}

void *hr_file_image(const struct hr_profile *profile, const struct hr_layout *layouts,
                    bool with_rank_tables, size_t *size) {
    return make_image(&(struct contents){profile, NULL, layouts, with_rank_tables}, size);
}

bool hr_file_write(const char *wanted, const struct hr_profile *profile, char written[PATH_MAX],
                   struct hr_error *error) {
    return hr_file_write_from(wanted, profile, NULL, written, error);
}

bool hr_file_write_from(const char *wanted, const struct hr_profile *profile,
                        const struct hr_row_source *source, char written[PATH_MAX],
                        struct hr_error *error) {
    struct hr_layout layouts[HR_TABLE_COUNT];
    for (enum hr_table_id table = 0; table < HR_TABLE_COUNT; table++)
        hr_layout_measure(profile, table, &layouts[table]);
    hr_start_hdf5();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    size_t size;
    void *image = make_image(&(struct contents){profile, source, layouts, true}, &size);
    if (!image)
        return hr_fail(error, "cannot write %s: out of memory, or HDF5 lacks deflate", wanted);
    char draft[PATH_MAX];
    bool drafted = hr_write_draft(wanted, profile, image, size, draft, error);
    free(image);
    return drafted && hr_publish_draft(draft, wanted, written, error);
}
