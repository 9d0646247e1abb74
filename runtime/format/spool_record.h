/* What the writer and the reader of a spool agree on. A node's file is a row of regions, each
 * claimed by one process. A region holds a *chain* of records, one after another: first a whole
 * snapshot, and then what changed in each save. A record is this header and the bytes of changes.h.
 */
#ifndef HR_FORMAT_SPOOL_RECORD_H
#define HR_FORMAT_SPOOL_RECORD_H

#include "runtime/format/profile.h"

#include <string.h>

/* A record starts with one of these. They differ only in their last byte. */
#define HR_SPOOL_WHOLE "\x89HRSPOOW"
#define HR_SPOOL_CHANGES "\x89HRSPOOC"
#define HR_SPOOL_PACKED "\x89HRSPOOL" /* From earlier releases: a whole snapshot, as in pack.h. */
enum { HR_SPOOL_MAGIC_BYTES = 8, HR_LONGEST_CHAIN = 32 };

#define HR_SPOOL_FILE_PREFIX "node-"
#define HR_SPOOL_NAME_LINK "profile"

struct hr_spool_record {
    char magic[HR_SPOOL_MAGIC_BYTES];
    uint64_t checksum; /* Of the rest of the header and what follows it. */
    uint64_t rank;
    uint64_t sequence; /* Higher is newer. */
    uint64_t size;     /* Of what follows. */
};

/* The checksum of changes starts from that of the record before, so that what an older chain has
 * left in a region cannot pass for part of this one. A whole snapshot's starts from HR_HASH_START.
 */
static inline uint64_t hr_spool_checksum(uint64_t start, const struct hr_spool_record *record,
                                         const void *bytes) {
    const uint64_t fields[] = {record->rank, record->sequence, record->size};
    return hr_hash(hr_hash(start, fields, sizeof fields), bytes, record->size);
}

static inline bool hr_record_is(const struct hr_spool_record *record, const char *magic) {
    return memcmp(record->magic, magic, sizeof record->magic) == 0;
}

static inline bool hr_is_spool_file(const char *name) {
    return strncmp(name, HR_SPOOL_FILE_PREFIX, strlen(HR_SPOOL_FILE_PREFIX)) == 0;
}

#endif
