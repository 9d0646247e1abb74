/* How tables lie in an HDF5 file. Shared by the reader, the writer and the parallel writer. */
#ifndef HR_FORMAT_FILE_LAYOUT_H
#define HR_FORMAT_FILE_LAYOUT_H

#include "runtime/format/hdf5/library.h"
#include "runtime/format/profile.h"

#define HR_VERSION_ATTRIBUTE "format_version"

enum { HR_MAX_COLUMNS = 64, HR_CHUNK_BYTES = 1 << 20 };

/* A dataset's size, and its rows: the columns in order, without padding. It holds nothing but
 * uint64_t, so that ranks can combine theirs in one reduction. */
struct hr_layout {
    uint64_t rows;
    uint64_t widths[HR_MAX_COLUMNS]; /* Bytes in each column; 0 for one that a file lacks. */
};

/* The layout that holds a table, with its text as wide as the longest. */
void hr_layout_measure(const struct hr_profile *profile, enum hr_table_id table,
                       struct hr_layout *layout);

size_t hr_layout_row_bytes(const struct hr_layout *layout);

/* Rows in one chunk of the dataset. */
size_t hr_layout_chunk_rows(const struct hr_layout *layout);

/* The compound type of a row, which the caller closes. Negative on failure. */
hid_t hr_layout_type(enum hr_table_id table, const struct hr_layout *layout);

/* A type for UTF-8 text whose `width` includes the terminator, which the caller closes. */
hid_t hr_text_type(size_t width);

/* Lays out `count` rows of a table from row `first` on. */
void hr_layout_store(const struct hr_profile *profile, enum hr_table_id table,
                     const struct hr_layout *layout, size_t first, size_t count, char *stored);

/* The reverse, into rows that exist. A column that the file lacks becomes unknown. */
void hr_layout_load(struct hr_profile *profile, enum hr_table_id table,
                    const struct hr_layout *layout, size_t first, size_t count, const char *stored);

/* Selects `count` rows from `first` on, and makes the matching space for memory. The caller closes
 * both with hr_release. */
bool hr_select_rows(hid_t dataset, size_t first, size_t count, hid_t *in_file, hid_t *in_memory);

/* Reads `count` rows from `first` on as `type`. */
bool hr_read_rows(hid_t dataset, hid_t type, size_t first, size_t count, void *stored);

/* Opens a file to read it from this process alone, without locks. */
hid_t hr_open_to_read(const char *path);

/* Closes an HDF5 object of any kind, unless `id` is negative. */
static inline bool hr_release(hid_t id) { return id < 0 || H5Idec_ref(id) >= 0; }

/* Makes the bytes of a file, which the caller frees. `layouts` has one entry for each table.
 * Datasets of HR_SCOPE_RANK are made but not filled unless `with_rank_tables`. */
void *hr_file_image(const struct hr_profile *profile, const struct hr_layout *layouts,
                    bool with_rank_tables, size_t *size);

#endif
