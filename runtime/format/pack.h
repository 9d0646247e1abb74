/* A profile as one run of bytes, for messages between ranks and for helpers. Spools of earlier
 * releases hold it too.
 *
 * After HR_PACK_MAGIC comes each table that has rows: its description (see description.h), its
 * number of rows, the rows as they lie in memory, and their text column by column. An empty
 * description ends the bytes. */
#ifndef HR_FORMAT_PACK_H
#define HR_FORMAT_PACK_H

#include "runtime/format/profile.h"

#define HR_PACK_MAGIC "HRPACK2"

/* The caller frees the result, which is NULL without memory. Tables of HR_SCOPE_RANK are left out
 * unless `with_rank_tables`. */
void *hr_pack(const struct hr_profile *profile, bool with_rank_tables, size_t *size);

/* Fills an empty profile, which the caller frees even on failure. Trusts nothing in `bytes`. */
bool hr_unpack(const void *bytes, size_t size, struct hr_profile *profile, struct hr_error *error);

#endif
