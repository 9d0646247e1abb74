/* Puts a rank's records into its regions of the node's file. See spool_record.h. */
#include "runtime/format/spool.h"

#include "runtime/format/heap.h"
#include "runtime/format/publish.h"
#include "runtime/format/spool_record.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096 };

/* Other ranks move the end of the file, so no check beforehand can rule out SIGXFSZ. */
static ssize_t write_without_signal(int descriptor, const void *bytes, size_t size) {
    sigset_t too_large, before;
    sigemptyset(&too_large);
    sigaddset(&too_large, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &too_large, &before);
    ssize_t written = write(descriptor, bytes, size);
    int cause = errno;
    if (written < 0 && cause == EFBIG)
        sigtimedwait(&too_large, NULL, &(struct timespec){0});
    if (!sigismember(&before, SIGXFSZ))
        pthread_sigmask(SIG_UNBLOCK, &too_large, NULL);
    errno = cause;
    return written;
}

/* One appending write is atomic among the processes of a node, on NFS too. Returns its start. */
static off_t append(int descriptor, const void *bytes, size_t size) {
    if (fcntl(descriptor, F_SETFL, O_APPEND) != 0)
        return -1;
    ssize_t written = write_without_signal(descriptor, bytes, size);
    if (written < 0)
        return -1;
    off_t end = lseek(descriptor, 0, SEEK_CUR);
    if ((size_t)written == size)
        return end < 0 ? -1 : end - written;
    if (hr_within_file_limit(end + 1))
        errno = ENOSPC;
    return -1;
}

/* The clock orders the snapshots of a process that has called exec after those from before. */
static uint64_t next_sequence(const struct hr_spool *spool) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t clock = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    return clock > spool->sequence ? clock : spool->sequence + 1;
}

static void drop_prepared(struct hr_spool *spool) {
    hr_heap_free(spool->prepared.record.bytes);
    hr_heap_free(spool->prepared.rows.hashes);
    memset(&spool->prepared, 0, sizeof spool->prepared);
}

static bool encode(struct hr_spool *spool, const struct hr_profile *snapshot,
                   const struct hr_row_hashes *before) {
    spool->prepared.record.size = sizeof(struct hr_spool_record);
    return hr_write_changes(snapshot, &spool->prepared.rows, before, &spool->prepared.record);
}

static void add_header(struct hr_spool *spool, int rank) {
    struct hr_bytes *record = &spool->prepared.record;
    bool continues = spool->prepared.way == HR_CONTINUES_CHAIN;
    struct hr_spool_record header = {.rank = (uint64_t)rank,
                                     .sequence = next_sequence(spool),
                                     .size = record->size - sizeof header};
    memcpy(header.magic, continues ? HR_SPOOL_CHANGES : HR_SPOOL_WHOLE, sizeof header.magic);
    header.checksum = hr_spool_checksum(continues ? spool->checksum : HR_HASH_START, &header,
                                        record->bytes + sizeof header);
    memcpy(record->bytes, &header, sizeof header);
}

/* A region is claimed by writing all of it, and none is ever given back. So each is at least twice
 * the one that it replaces, and the file stays within ten times the largest whole snapshot. */
static bool add_room_for_changes(struct hr_bytes *record) {
    size_t padded = (5 * record->size / 2 + PAGE_BYTES) / PAGE_BYTES * PAGE_BYTES;
    unsigned char *grown = hr_heap_resize(record->bytes, padded, 1);
    if (!grown)
        return false;
    memset(grown + record->size, 0, padded - record->size);
    *record = (struct hr_bytes){grown, padded};
    return true;
}

static bool prepare(struct hr_spool *spool, const struct hr_profile *snapshot) {
    const struct hr_spool_region *region = &spool->region;
    const struct hr_rank *rank = snapshot->ranks.rows;
    struct hr_bytes *record = &spool->prepared.record;
    bool continues = region->records > 0 && region->records < HR_LONGEST_CHAIN;
    spool->prepared.is_midway = spool->sequence && !rank->complete;
    if (!hr_hash_rows(snapshot, &spool->prepared.rows) ||
        (continues && !encode(spool, snapshot, &spool->saved)))
        return false;
    if (!continues || record->size > region->capacity - region->used) {
        if (!encode(spool, snapshot, &(struct hr_row_hashes){0}))
            return false;
        size_t needed = rank->complete ? record->size : record->size + record->size / 4;
        spool->prepared.way = needed <= spool->spare.capacity ? HR_REUSES_SPARE : HR_CLAIMS_REGION;
    }
    add_header(spool, rank->rank);
    return spool->prepared.way != HR_CLAIMS_REGION || !spool->prepared.is_midway ||
           add_room_for_changes(record);
}

size_t hr_spool_prepare(struct hr_spool *spool, const struct hr_profile *snapshot,
                        struct hr_error *error) {
    drop_prepared(spool);
    if (snapshot->ranks.count != 1 && !snapshot->out_of_memory) {
        hr_fail(error, "a snapshot must hold one rank");
    } else if (snapshot->out_of_memory || !prepare(spool, snapshot)) {
        hr_fail(error, "cannot write to %s: out of memory", spool->folder);
        drop_prepared(spool);
    }
    return spool->prepared.record.size;
}

static bool write_at(const struct hr_spool *spool, off_t offset) {
    const struct hr_bytes *record = &spool->prepared.record;
    return fcntl(spool->descriptor, F_SETFL, 0) == 0 &&
           hr_write_at(spool->descriptor, record->bytes, record->size, offset);
}

/* On success, `region` is the one that the record is in. */
static bool store(struct hr_spool *spool) {
    const struct hr_bytes *record = &spool->prepared.record;
    if (spool->prepared.way == HR_CONTINUES_CHAIN)
        return write_at(spool, spool->region.start + (off_t)spool->region.used);
    struct hr_spool_region next = {.start = spool->spare.start, .capacity = spool->spare.capacity};
    if (spool->prepared.way == HR_CLAIMS_REGION)
        next = (struct hr_spool_region){.start =
                                            append(spool->descriptor, record->bytes, record->size),
                                        .capacity = record->size};
    if (spool->prepared.way == HR_CLAIMS_REGION ? next.start < 0 : !write_at(spool, next.start))
        return false;
    spool->spare = spool->region;
    spool->region = next;
    return true;
}

static void book_record(struct hr_spool *spool) {
    struct hr_spool_record header;
    memcpy(&header, spool->prepared.record.bytes, sizeof header);
    spool->region.used += sizeof header + header.size;
    spool->region.records++;
    spool->sequence = header.sequence;
    spool->checksum = header.checksum;
    struct hr_row_hashes older = spool->saved;
    spool->saved = spool->prepared.rows;
    spool->prepared.rows = older;
}

bool hr_spool_write(struct hr_spool *spool, struct hr_error *error) {
    bool stored = (hr_spool_find_file(spool) && store(spool)) ||
                  hr_fail(error, "cannot write to %s: %m", spool->folder);
    if (stored)
        book_record(spool);
    /* Sends it on its way to a file server, in case this node is lost, without waiting for that. */
    if (stored && spool->prepared.is_midway)
        sync_file_range(spool->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    drop_prepared(spool);
    return stored;
}

bool hr_spool_save(struct hr_spool *spool, const struct hr_profile *snapshot,
                   struct hr_error *error) {
    return hr_spool_prepare(spool, snapshot, error) && hr_spool_write(spool, error);
}
