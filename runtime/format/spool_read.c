#include "runtime/format/spool.h"

#include "runtime/format/pack.h"
#include "runtime/format/spool_record.h"
#include "runtime/format/validate.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const off_t MAX_FILE_BYTES = (off_t)1 << 34;

/* A chain of records, which gives one snapshot. */
struct snapshot {
    uint64_t rank, sequence; /* Of its last record. */
    char *bytes;
    size_t size;
    size_t number; /* In the store, which then has the bytes. */
};

struct snapshots {
    struct snapshot *items;
    size_t count, capacity;
    const struct hr_spool_store *store; /* Or NULL. */
};

static bool add_snapshot(struct snapshots *list, struct snapshot snapshot) {
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 16;
        struct snapshot *grown = reallocarray(list->items, capacity, sizeof *grown);
        if (!grown)
            return false;
        list->items = grown;
        list->capacity = capacity;
    }
    list->items[list->count++] = snapshot;
    return true;
}

static int by_rank_then_newest(const void *left, const void *right) {
    const struct snapshot *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->sequence < b->sequence) - (a->sequence > b->sequence);
}

static void sort_snapshots(struct snapshots *list) {
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, by_rank_then_newest);
}

static bool is_newest(const struct snapshots *sorted, size_t i) {
    return i == 0 || sorted->items[i].rank != sorted->items[i - 1].rank;
}

struct scan {
    const char *end;
    size_t budget; /* Torn records overlap little, which bounds the bytes to check. */
};

static bool is_sound(struct scan *scan, const char *at, uint64_t checksum_start,
                     const struct hr_spool_record *record) {
    const char *bytes = at + sizeof *record;
    if (record->size > (size_t)(scan->end - bytes) || record->size > scan->budget)
        return false;
    scan->budget -= record->size;
    return record->checksum == hr_spool_checksum(checksum_start, record, bytes);
}

/* As far as it is whole. Its size is 0 if none starts here. */
static struct snapshot chain_at(struct scan *scan, char *start) {
    struct snapshot chain = {.bytes = start};
    uint64_t checksum = HR_HASH_START;
    struct hr_spool_record record;
    for (int records = 0; records < HR_LONGEST_CHAIN; records++) {
        const char *at = start + chain.size;
        if ((size_t)(scan->end - at) < sizeof record)
            break;
        memcpy(&record, at, sizeof record);
        bool belongs = records ? hr_record_is(&record, HR_SPOOL_CHANGES)
                               : hr_record_is(&record, HR_SPOOL_WHOLE) ||
                                     hr_record_is(&record, HR_SPOOL_PACKED);
        if (!belongs || !is_sound(scan, at, checksum, &record))
            break;
        checksum = record.checksum;
        chain = (struct snapshot){record.rank, record.sequence, start,
                                  .size = chain.size + sizeof record + record.size};
    }
    return chain;
}

/* Lists the chains, as pointers into `bytes`. It looks for them at any offset, because a full disk
 * can cut a region short. */
static bool find_chains(char *bytes, size_t size, struct snapshots *found) {
    struct scan scan = {bytes + size, 8 * size};
    for (char *at = bytes;
         (at = memmem(at, (size_t)(scan.end - at), HR_SPOOL_WHOLE, HR_SPOOL_MAGIC_BYTES - 1));) {
        struct snapshot chain = chain_at(&scan, at);
        if (chain.size && !add_snapshot(found, chain))
            return false;
        at += chain.size ? chain.size : 1;
    }
    return true;
}

static bool add_copy(struct snapshots *all, struct snapshot found) {
    struct snapshot copy = {found.rank, found.sequence, NULL, found.size, all->count};
    if (all->store)
        all->store->keep_chain(all->store->context, found.bytes, found.size);
    else if ((copy.bytes = malloc(found.size)))
        memcpy(copy.bytes, found.bytes, found.size);
    else
        return false;
    if (add_snapshot(all, copy))
        return true;
    free(copy.bytes);
    return false;
}

static bool copy_newest(char *bytes, size_t size, struct snapshots *all) {
    struct snapshots found = {0};
    bool copied = find_chains(bytes, size, &found);
    sort_snapshots(&found);
    for (size_t i = 0; copied && i < found.count; i++)
        copied = !is_newest(&found, i) || add_copy(all, found.items[i]);
    free(found.items);
    return copied;
}

/* Reads a copy, because a running job changes the file. Sets errno. */
static bool read_node_file(int file, struct snapshots *all) {
    struct stat status;
    if (fstat(file, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    errno = EFBIG;
    char *bytes = status.st_size <= MAX_FILE_BYTES ? malloc((size_t)status.st_size) : NULL;
    if (!bytes)
        return false;
    size_t size = 0;
    ssize_t step;
    while ((step = read(file, bytes + size, (size_t)status.st_size - size)) > 0)
        size += (size_t)step;
    bool done = step == 0 && copy_newest(bytes, size, all);
    free(bytes);
    return done;
}

static bool read_folder(const char *folder, struct snapshots *all, struct hr_error *error) {
    DIR *entries = opendir(folder);
    if (!entries)
        return hr_fail(error, "cannot read %s: %m", folder);
    bool done = true;
    for (const struct dirent *entry; done && (entry = readdir(entries));) {
        if (!hr_is_spool_file(entry->d_name))
            continue;
        int file =
            openat(dirfd(entries), entry->d_name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
        done = (file >= 0 && read_node_file(file, all)) ||
               hr_fail(error, "cannot read %s/%s: %m", folder, entry->d_name);
        if (file >= 0)
            close(file);
    }
    closedir(entries);
    return done;
}

static bool merge_snapshot(const struct snapshot *snapshot, const struct hr_spool_store *store,
                           struct hr_profile *profile, struct hr_error *error) {
    const char *chain = store ? store->chain(store->context, snapshot->number) : snapshot->bytes;
    struct hr_chain_reader reader = {0};
    bool merged = true;
    for (size_t done = 0; merged && done < snapshot->size;) {
        struct hr_spool_record record;
        memcpy(&record, chain + done, sizeof record);
        const char *bytes = chain + done + sizeof record;
        merged = hr_record_is(&record, HR_SPOOL_PACKED)
                     ? hr_unpack(bytes, record.size, &reader.profile, error)
                     : hr_read_changes(&reader, bytes, record.size, error);
        done += sizeof record + record.size;
    }
    merged = merged &&
             (hr_profile_merge(profile, &reader.profile, true) || hr_fail(error, "out of memory"));
    hr_profile_free(&reader.profile);
    return merged;
}

/* Every rank repeats the rows of the shared tables, so those are thinned out with each batch. */
static bool merge_batch(struct hr_profile *batch, const struct hr_spool_store *store,
                        struct hr_profile *profile, struct hr_error *error) {
    bool merged = hr_profile_list_locations(batch);
    hr_profile_distinct(batch);
    if (merged && store)
        store->take_tables(store->context, batch);
    merged = merged && hr_profile_merge(profile, batch, true);
    hr_profile_distinct(profile);
    return merged || hr_fail(error, "out of memory");
}

static bool merge_newest(struct snapshots *all, struct hr_profile *profile,
                         struct hr_error *error) {
    enum { BATCH_BYTES = 1 << 20 }; /* Of chains. Their rows take several times as much. */
    sort_snapshots(all);
    bool merged = true;
    for (size_t next = 0; merged && next < all->count;) {
        struct hr_profile batch = {0};
        for (size_t bytes = 0; merged && next < all->count && bytes < BATCH_BYTES; next++) {
            merged = !is_newest(all, next) ||
                     merge_snapshot(&all->items[next], all->store, &batch, error);
            bytes += all->items[next].size;
        }
        merged = merged && merge_batch(&batch, all->store, profile, error);
        hr_profile_free(&batch);
    }
    return merged;
}

double hr_spool_last_beat(const char *folder) {
    /* Opening the folder makes NFS ask its server, rather than answer from its cache. */
    int opened = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (opened < 0)
        return 0;
    struct stat status = {0};
    fstat(opened, &status);
    close(opened);
    return (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec;
}

bool hr_spool_merge(const char *folder, const struct hr_spool_store *store,
                    struct hr_profile *profile, struct hr_error *error) {
    struct snapshots all = {.store = store};
    bool done = read_folder(folder, &all, error);
    if (done && all.count == 0)
        done = hr_fail(error,
                       "%s holds no whole snapshot: the job had hardly started, or the disk "
                       "was full",
                       folder);
    if (done && !merge_newest(&all, profile, error))
        done = hr_fail(error, "cannot use %s: %s", folder, error->message);
    for (size_t i = 0; i < all.count; i++)
        free(all.items[i].bytes);
    free(all.items);
    profile->heartbeat_unix_s = hr_spool_last_beat(folder);
    return done;
}

bool hr_spool_read(const char *folder, struct hr_profile *profile, struct hr_error *error) {
    return hr_spool_merge(folder, NULL, profile, error) &&
           (hr_profile_validate(profile, error) ||
            hr_fail(error, "cannot use %s: %s", folder, error->message));
}

bool hr_spool_profile_name(const char *folder, char name[NAME_MAX + 1]) {
    char link[PATH_MAX + NAME_MAX];
    snprintf(link, sizeof link, "%s/" HR_SPOOL_NAME_LINK, folder);
    ssize_t length = readlink(link, name, NAME_MAX + 1);
    name[length > 0 && length <= NAME_MAX ? length : 0] = '\0';
    return *name && !strchr(name, '/');
}
