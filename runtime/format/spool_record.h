/* What the writer and the reader of a spool agree on. A node's file is a row of regions, each
 * claimed by one process, and a region starts with this header and a packed profile. */
#ifndef HR_FORMAT_SPOOL_RECORD_H
#define HR_FORMAT_SPOOL_RECORD_H

#include "runtime/format/profile.h"

#include <string.h>

#define HR_SPOOL_MAGIC "\x89HRSPOOL"
#define HR_SPOOL_FILE_PREFIX "node-"
#define HR_SPOOL_NAME_LINK "profile"

struct hr_spool_record {
    char magic[8];
    uint64_t checksum; /* Of the rest of the header and the packed profile. */
    uint64_t rank;
    uint64_t sequence; /* Higher is newer. */
    uint64_t size;     /* Of the packed profile. */
};

static inline uint64_t hr_spool_checksum(const struct hr_spool_record *record, const void *packed) {
    const uint64_t fields[] = {record->rank, record->sequence, record->size};
    return hr_hash(hr_hash(HR_HASH_START, fields, sizeof fields), packed, record->size);
}

static inline bool hr_is_spool_file(const char *name) {
    return strncmp(name, HR_SPOOL_FILE_PREFIX, strlen(HR_SPOOL_FILE_PREFIX)) == 0;
}

#endif
