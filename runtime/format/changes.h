/* A snapshot as what has changed since the one before, for the spool. The first of a chain has
 * none before it, and so holds everything.
 *
 * Each table that has rows is stored as follows, and a zero ends them. Numbers are LEB128.
 *
 *   its number + 1      which is the writer's own, and holds within a chain
 *   its description     as in description.h, or "" if the snapshot before had this table
 *   its count of rows   and then, until they are all there, pairs of runs:
 *     a count, and that many new rows
 *     a count of rows to copy from the snapshot before and, unless it is 0, the first of them
 *
 * A *cell* is a column, or one element of an array. A new row starts with a bit for each cell, set
 * where it differs from the table's last new row, or at first from 0 and "". Those cells follow.
 * Text ends with a zero. Any other cell starts with a tag:
 *
 *   0 to 7     1 to 8 bytes follow, lowest first, to be XORed with the cell above
 *   8 to 255   the value is in that place of a cache of the table's earlier values
 *
 * /locations is left out, since the reader can list it from the other tables. */
#ifndef HR_FORMAT_CHANGES_H
#define HR_FORMAT_CHANGES_H

#include "runtime/format/profile.h"

enum { HR_MOST_CELLS = 256, HR_MOST_TABLES = 256, HR_XOR_TAGS = 8, HR_TAGS = 256 };

/* Each value that was stored by XOR enters the cache under this tag. */
static inline unsigned hr_cache_tag(uint64_t value) {
    uint64_t mixed = value * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return HR_XOR_TAGS + (unsigned)(mixed * (HR_TAGS - HR_XOR_TAGS) >> 32);
}

/* All that a writer keeps of a snapshot: a hash of each row. All zeros stands for none. */
struct hr_row_hashes {
    uint64_t *hashes;                 /* To be freed with hr_heap_free. */
    size_t first[HR_TABLE_COUNT + 1]; /* Where each table's start. */
};

/* False without memory. */
bool hr_hash_rows(const struct hr_profile *snapshot, struct hr_row_hashes *rows);

struct hr_bytes {
    unsigned char *bytes; /* To be freed with hr_heap_free. */
    size_t size;
};

/* Leaves the first `out->size` bytes for the caller's header. False without memory. */
bool hr_write_changes(const struct hr_profile *snapshot, const struct hr_row_hashes *now,
                      const struct hr_row_hashes *before, struct hr_bytes *out);

/* Follows a chain, from all zeros. The caller frees `profile`, even on failure. */
struct hr_chain_reader {
    struct hr_profile profile;
    struct hr_chain_table {
        const char *description; /* In the bytes of an earlier call, which must still be there. */
        size_t count;
    } tables[HR_MOST_TABLES];
};

/* Turns the profile into the chain's next snapshot. Trusts nothing in `bytes`. */
bool hr_read_changes(struct hr_chain_reader *reader, const void *bytes, size_t size,
                     struct hr_error *error);

#endif
