/* A profile as one run of bytes, for the spool, for messages between ranks, and for helpers. */
#ifndef HR_PROFILE_PACK_H
#define HR_PROFILE_PACK_H

#include "runtime/profile/profile.h"

/* The caller frees the result, which is NULL without memory. Tables of HR_SCOPE_RANK are left out
 * unless `with_rank_tables`. */
void *hr_pack(const struct hr_profile *profile, bool with_rank_tables, size_t *size);

/* Fills an empty profile, which the caller frees even on failure. Trusts nothing in `bytes`. */
bool hr_unpack(const void *bytes, size_t size, struct hr_profile *profile, struct hr_error *error);

#endif
