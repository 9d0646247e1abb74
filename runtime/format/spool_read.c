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

struct snapshot {
    struct hr_spool_record record;
    char *packed;
};

struct snapshots {
    struct snapshot *items;
    size_t count, capacity;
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
    const struct hr_spool_record *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->sequence < b->sequence) - (a->sequence > b->sequence);
}

static void sort_snapshots(struct snapshots *list) {
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, by_rank_then_newest);
}

static bool is_newest(const struct snapshots *sorted, size_t i) {
    return i == 0 || sorted->items[i].record.rank != sorted->items[i - 1].record.rank;
}

/* Lists the whole records, as pointers into `bytes`. It looks for them at any offset, because a
 * full disk can cut a region short. Torn records overlap little, which bounds the checksums. */
static bool find_records(char *bytes, size_t size, struct snapshots *found) {
    char *end = bytes + size;
    size_t budget = 8 * size;
    struct hr_spool_record record;
    for (char *at = bytes;
         (at = memmem(at, (size_t)(end - at), HR_SPOOL_MAGIC, sizeof record.magic)) &&
         (size_t)(end - at) >= sizeof record;) {
        memcpy(&record, at, sizeof record);
        char *packed = at + sizeof record;
        at++;
        if (record.size > (size_t)(end - packed) || record.size > budget)
            continue;
        budget -= record.size;
        if (record.checksum != hr_spool_checksum(&record, packed))
            continue;
        if (!add_snapshot(found, (struct snapshot){record, packed}))
            return false;
        at = packed + record.size;
    }
    return true;
}

static bool copy_newest(char *bytes, size_t size, struct snapshots *all) {
    struct snapshots found = {0};
    bool copied = find_records(bytes, size, &found);
    sort_snapshots(&found);
    for (size_t i = 0; copied && i < found.count; i++) {
        if (!is_newest(&found, i))
            continue;
        struct snapshot copy = {found.items[i].record, malloc(found.items[i].record.size + 1)};
        copied = copy.packed && add_snapshot(all, copy);
        if (copied)
            memcpy(copy.packed, found.items[i].packed, copy.record.size);
        else
            free(copy.packed);
    }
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

static bool merge_snapshot(const struct snapshot *snapshot, struct hr_profile *profile,
                           struct hr_error *error) {
    struct hr_profile one = {0};
    bool merged = hr_unpack(snapshot->packed, snapshot->record.size, &one, error) &&
                  (hr_profile_merge(profile, &one, true) || hr_fail(error, "out of memory"));
    hr_profile_free(&one);
    return merged;
}

static bool merge_newest(struct snapshots *all, struct hr_profile *profile,
                         struct hr_error *error) {
    enum { RANKS_BETWEEN_SORTS = 256 }; /* Every rank repeats the rows of the shared tables. */
    sort_snapshots(all);
    for (size_t i = 0; i < all->count; i++) {
        if (is_newest(all, i) && !merge_snapshot(&all->items[i], profile, error))
            return false;
        free(all->items[i].packed);
        all->items[i].packed = NULL;
        if (i % RANKS_BETWEEN_SORTS == RANKS_BETWEEN_SORTS - 1)
            hr_profile_distinct(profile);
    }
    return hr_profile_validate(profile, error) &&
           (hr_profile_list_locations(profile) || hr_fail(error, "out of memory"));
}

bool hr_spool_read(const char *folder, struct hr_profile *profile, struct hr_error *error) {
    struct snapshots all = {0};
    bool done = read_folder(folder, &all, error);
    if (done && all.count == 0)
        done = hr_fail(error,
                       "%s holds no whole snapshot: the job had hardly started, or the disk "
                       "was full",
                       folder);
    if (done && !merge_newest(&all, profile, error))
        done = hr_fail(error, "cannot use %s: %s", folder, error->message);
    for (size_t i = 0; i < all.count; i++)
        free(all.items[i].packed);
    free(all.items);
    return done;
}

bool hr_spool_profile_name(const char *folder, char name[NAME_MAX + 1]) {
    char link[PATH_MAX + NAME_MAX];
    snprintf(link, sizeof link, "%s/" HR_SPOOL_NAME_LINK, folder);
    ssize_t length = readlink(link, name, NAME_MAX + 1);
    name[length > 0 && length <= NAME_MAX ? length : 0] = '\0';
    return *name && !strchr(name, '/');
}
