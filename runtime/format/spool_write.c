#include "runtime/format/spool.h"

#include "runtime/format/folder.h"
#include "runtime/format/heap.h"
#include "runtime/format/pack.h"
#include "runtime/format/publish.h"
#include "runtime/format/roll.h"
#include "runtime/format/spool_record.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

static int open_private_folder(struct hr_spool *spool, const char *output, struct hr_error *error) {
    spool->made_folder = mkdir(spool->folder, 0700) == 0;
    int folder = spool->made_folder || errno == EEXIST ? open(spool->folder, FOLDER_FLAGS) : -1;
    if (folder < 0) {
        hr_fail(error, "cannot write beside %s: %m", output);
        return -1;
    }
    /* One that we made is ours, whatever owner a file system that maps users shows. */
    struct stat status;
    if (spool->made_folder || (fstat(folder, &status) == 0 && status.st_uid == geteuid()))
        return folder;
    close(folder);
    hr_fail(error, "%s belongs to another user", spool->folder);
    return -1;
}

/* A program that started with a standard stream closed must not print into the spool. */
static int above_standard_streams(int descriptor) {
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

static bool open_node_file(struct hr_spool *spool, int folder) {
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, HR_SPOOL_FILE_PREFIX "%s", spool->node);
    int flags = O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int file = openat(folder, name, flags | O_CREAT | O_EXCL, 0600);
    spool->made_file = file >= 0;
    if (file < 0 && errno == EEXIST)
        file = openat(folder, name, flags);
    file = above_standard_streams(file);
    if (file < 0)
        return false;
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(file);
        errno = EINVAL;
        return false;
    }
    spool->descriptor = file;
    spool->device = status.st_dev;
    spool->inode = status.st_ino;
    return true;
}

bool hr_spool_folder(const char *output, const char *run_id, char folder[PATH_MAX]) {
    return snprintf(folder, PATH_MAX, "%s" HR_SPOOL_INFIX "%s", output, run_id) < PATH_MAX;
}

bool hr_spool_open(struct hr_spool *spool, const char *output, const char *run_id, const char *node,
                   struct hr_error *error) {
    *spool = (struct hr_spool){.descriptor = -1};
    snprintf(spool->node, sizeof spool->node, "%s", node);
    for (char *slash = spool->node; (slash = strchr(slash, '/'));)
        *slash = '_';
    if (!hr_spool_folder(output, run_id, spool->folder))
        return hr_fail(error, "the profile's name is too long: %s", output);
    int folder = open_private_folder(spool, output, error);
    if (folder < 0)
        return false;
    bool opened =
        open_node_file(spool, folder) || hr_fail(error, "cannot write beside %s: %m", output);
    close(folder);
    if (!opened && spool->made_folder)
        rmdir(spool->folder);
    return opened;
}

bool hr_spool_is_gone(const struct hr_spool *spool) {
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/" HR_SPOOL_FILE_PREFIX "%s", spool->folder, spool->node);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino != spool->inode : errno == ENOENT;
}

/* A symbolic link appears with its content in one step. */
void hr_spool_name_profile(const struct hr_spool *spool, const char *output, bool overrides) {
    char link[PATH_MAX + NAME_MAX];
    snprintf(link, sizeof link, "%s/" HR_SPOOL_NAME_LINK, spool->folder);
    while (symlink(basename(output), link) != 0 && errno == EEXIST && overrides &&
           unlink(link) == 0) {
    }
}

static bool is_our_file(const struct hr_spool *spool, int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 && status.st_dev == spool->device &&
           status.st_ino == spool->inode;
}

/* Finds the node's file again after the program has closed our descriptor. */
static bool reopen(struct hr_spool *spool) {
    spool->descriptor = -1;
    struct hr_listing listing = {.folder = open(spool->folder, FOLDER_FLAGS)};
    if (listing.folder < 0)
        return false;
    for (const char *name; spool->descriptor < 0 && (name = hr_next_name(&listing));) {
        struct stat status;
        if (fstatat(listing.folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            status.st_dev == spool->device && status.st_ino == spool->inode)
            spool->descriptor = above_standard_streams(
                openat(listing.folder, name, O_WRONLY | O_NOFOLLOW | O_CLOEXEC));
    }
    close(listing.folder);
    errno = EBADF;
    return spool->descriptor >= 0;
}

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
    uint64_t least = clock > spool->sequence ? clock : spool->sequence + 1;
    return least + (least % 2 == spool->sequence % 2); /* Its parity chooses the copy. */
}

/* Writes over the older copy or, if the snapshot does not fit there, in a new region. */
static bool store(struct hr_spool *spool, struct hr_spool_record *record,
                  const struct hr_profile *snapshot) {
    __typeof__(*spool->copies) *copy = &spool->copies[record->sequence % 2];
    size_t size = sizeof *record + record->size;
    bool fits = size <= copy->capacity;
    size_t padded = fits ? size : (size + size / 2 + PAGE_BYTES) / PAGE_BYTES * PAGE_BYTES;
    char *bytes = hr_heap_resize(NULL, padded, 1);
    if (!bytes)
        return false;
    hr_pack_into(bytes + sizeof *record, snapshot, true);
    record->checksum = hr_spool_checksum(record, bytes + sizeof *record);
    memcpy(bytes, record, sizeof *record);
    memset(bytes + size, 0, padded - size);
    bool stored;
    if (fits) {
        stored = fcntl(spool->descriptor, F_SETFL, 0) == 0 &&
                 hr_write_at(spool->descriptor, bytes, size, copy->start);
    } else {
        off_t start = append(spool->descriptor, bytes, padded);
        stored = start >= 0;
        if (stored)
            *copy = (__typeof__(*copy)){start, padded};
    }
    hr_heap_free(bytes);
    return stored;
}

bool hr_spool_save(struct hr_spool *spool, const struct hr_profile *snapshot,
                   struct hr_error *error) {
    if (snapshot->ranks.count != 1 && !snapshot->out_of_memory)
        return hr_fail(error, "a snapshot must hold one rank");
    if (!is_our_file(spool, spool->descriptor) && !reopen(spool))
        return hr_fail(error, "cannot write to %s: %m", spool->folder);
    if (snapshot->out_of_memory)
        return hr_fail(error, "cannot write to %s: out of memory", spool->folder);
    struct hr_spool_record record = {.rank = (uint64_t)snapshot->ranks.rows->rank,
                                     .sequence = next_sequence(spool),
                                     .size = hr_pack_into(NULL, snapshot, true)};
    memcpy(record.magic, HR_SPOOL_MAGIC, sizeof record.magic);
    if (!store(spool, &record, snapshot))
        return hr_fail(error, "cannot write to %s: %m", spool->folder);
    /* Lets other nodes see a job that goes on, without waiting for the disk. */
    if (spool->sequence && !snapshot->ranks.rows->complete)
        sync_file_range(spool->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    spool->sequence = record.sequence;
    return true;
}

void hr_spool_close(struct hr_spool *spool) {
    if (is_our_file(spool, spool->descriptor))
        close(spool->descriptor);
    spool->descriptor = -1;
    spool->inode = 0;
}

void hr_spool_remove(const char *folder) {
    struct hr_listing listing = {.folder = open(folder, FOLDER_FLAGS)};
    if (listing.folder < 0)
        return;
    for (const char *name; (name = hr_next_name(&listing));)
        if (hr_is_spool_file(name) || hr_is_roll_file(name))
            unlinkat(listing.folder, name, 0);
    unlinkat(listing.folder, HR_SPOOL_NAME_LINK, 0);
    close(listing.folder);
    rmdir(folder);
}
