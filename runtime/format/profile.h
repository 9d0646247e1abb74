/* A profile in memory: the tables of one rank, of some, or of a whole run. */
#ifndef HR_FORMAT_PROFILE_H
#define HR_FORMAT_PROFILE_H

#include "runtime/format/error.h"
#include "runtime/format/schema.h"

/* Longer text is cut, between characters. */
enum { HR_MAX_TEXT = 4096 };

struct hr_rows {
    void *rows;
    size_t count, capacity;
};

/* The `rows` of a table that a reader was told to skip; its `count` is right. Nothing lies at this
 * address, so code that uses them all the same crashes, and cannot take the table for empty. */
#define HR_SKIPPED_ROWS ((void *)sizeof(max_align_t))

/* All zeros is an empty profile. It owns its rows and the text from hr_profile_text. */
struct hr_profile {
    union {
        struct hr_rows tables[HR_TABLE_COUNT];
        struct {
#define HR_TABLE(table, row, scope, help)                                                          \
    struct {                                                                                       \
        struct hr_##row *rows;                                                                     \
        size_t count, capacity;                                                                    \
    } table;
#include "runtime/format/expand_tables.def"
        };
    };
    struct hr_text_block *text;
    bool out_of_memory;      /* Some addition failed, so the profile must not be saved. */
    double heartbeat_unix_s; /* If read from a spool: when its job last showed that it runs. */
};

void hr_profile_free(struct hr_profile *profile);

/* Appends `count` rows of zeros and empty text and returns the first, or NULL without memory.
 * Earlier rows of that table may move. */
void *hr_profile_add(struct hr_profile *profile, enum hr_table_id table, size_t count);
#define HR_ADD(profile, table)                                                                     \
    ((__typeof__((profile)->table.rows))hr_profile_add(profile, HR_TABLE_##table, 1))

/* Loops with `row` as a pointer to each row of a table. */
#define HR_EACH(row, profile, table)                                                               \
    for (__typeof__(*(profile)->table.rows) *row = (profile)->table.rows;                          \
         row && row < (profile)->table.rows + (profile)->table.count; row++)

/* A copy of `text` that lives as long as the profile; "" for NULL or without memory. */
const char *hr_profile_text(struct hr_profile *profile, const char *text);

/* Adds a row to /notes. */
void hr_profile_note(struct hr_profile *profile, enum hr_note_effect effect, const char *topic,
                     const char *text);

/* Copies in the tables of higher ranks, each as its scope says, but leaves shared tables for
 * hr_profile_distinct. Tables of HR_SCOPE_RANK are skipped unless `with_rank_tables`. */
bool hr_profile_merge(struct hr_profile *into, const struct hr_profile *from,
                      bool with_rank_tables);

/* Sorts the shared tables and drops their repeated rows. */
void hr_profile_distinct(struct hr_profile *profile);

/* Makes /locations list every address in the other tables, not yet resolved. */
bool hr_profile_list_locations(struct hr_profile *profile);

/* The row of the sorted /locations for an address, or NULL. */
const struct hr_location *hr_profile_location(const struct hr_profile *profile, uint64_t module,
                                              uint64_t offset);

/* The hash behind the ids of modules and machines. Start with HR_HASH_START. */
#define HR_HASH_START UINT64_C(0xcbf29ce484222325)
uint64_t hr_hash(uint64_t hash, const void *bytes, size_t size);

#endif
