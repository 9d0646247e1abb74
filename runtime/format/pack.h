/* A profile as one run of bytes, for the spool, for messages between ranks, and for helpers.
 *
 * After HR_PACK_MAGIC comes each table that has rows: its description, its number of rows, the rows
 * as they lie in memory, and their text column by column. An empty description ends the bytes.
 *
 * A description is a string such as "pus 24 machine u1@0 pu i1@8": the table, the size of a row,
 * and each column's name, type, number of elements and offset. Tables and columns are matched by
 * name, so any release reads what another has packed. */
#ifndef HR_FORMAT_PACK_H
#define HR_FORMAT_PACK_H

#include "runtime/format/profile.h"

#define HR_PACK_MAGIC "HRPACK2"
/* One for each enum hr_type. */
#define HR_PACK_TYPE_LETTERS "bilufdt"

/* The caller frees the result, which is NULL without memory. Tables of HR_SCOPE_RANK are left out
 * unless `with_rank_tables`. */
void *hr_pack(const struct hr_profile *profile, bool with_rank_tables, size_t *size);

/* The same in the caller's memory. Returns the size, and with NULL for `bytes` only measures. */
size_t hr_pack_into(void *bytes, const struct hr_profile *profile, bool with_rank_tables);

/* Fills an empty profile, which the caller frees even on failure. Trusts nothing in `bytes`. */
bool hr_unpack(const void *bytes, size_t size, struct hr_profile *profile, struct hr_error *error);

#endif
