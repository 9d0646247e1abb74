/* A spool's folder and a node's file in it, as a rank opens, keeps and removes them. */
#include "runtime/format/spool.h"

#include "runtime/format/folder.h"
#include "runtime/format/heap.h"
#include "runtime/format/publish.h"
#include "runtime/format/roll.h"
#include "runtime/format/spool_record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC };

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

/* Out of the way of the program's dup2, and of the numbers that it can pass to select. */
static void use_high_copy(struct hr_spool *spool, int file) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    int high = limit.rlim_cur > FD_SETSIZE ? FD_SETSIZE : (int)limit.rlim_cur - 1;
    int copy = fcntl(file, F_DUPFD_CLOEXEC, high);
    spool->descriptor = copy < 0 ? file : copy;
    spool->reserve = copy < 0 ? -1 : file;
}

static bool open_node_file(struct hr_spool *spool, int folder) {
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, HR_SPOOL_FILE_PREFIX "%s", spool->node);
    int flags = O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int file = openat(folder, name, flags | O_CREAT | O_EXCL, 0600);
    spool->made_file = file >= 0;
    if (file < 0 && errno == EEXIST)
        file = openat(folder, name, flags);
    file = hr_above_standard_streams(file);
    if (file < 0)
        return false;
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(file);
        errno = EINVAL;
        return false;
    }
    use_high_copy(spool, file);
    spool->device = status.st_dev;
    spool->inode = status.st_ino;
    return true;
}

bool hr_spool_folder(const char *output, const char *run_id, char folder[PATH_MAX]) {
    return snprintf(folder, PATH_MAX, "%s" HR_SPOOL_INFIX "%s", output, run_id) < PATH_MAX;
}

bool hr_spool_open(struct hr_spool *spool, const char *output, const char *run_id, const char *node,
                   struct hr_error *error) {
    *spool = (struct hr_spool){.descriptor = -1, .reserve = -1};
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
            spool->descriptor = hr_above_standard_streams(
                openat(listing.folder, name, O_WRONLY | O_NOFOLLOW | O_CLOEXEC));
    }
    close(listing.folder);
    errno = EBADF;
    return spool->descriptor >= 0;
}

bool hr_spool_find_file(struct hr_spool *spool) {
    return is_our_file(spool, spool->descriptor) || reopen(spool);
}

/* By this node's clock, like the times of saves. */
void hr_spool_beat(const struct hr_spool *spool) {
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
    clock_gettime(CLOCK_REALTIME, &times[1]);
    utimensat(AT_FDCWD, spool->folder, times, AT_SYMLINK_NOFOLLOW);
}

void hr_spool_close(struct hr_spool *spool) {
    if (is_our_file(spool, spool->descriptor))
        close(spool->descriptor);
    if (is_our_file(spool, spool->reserve))
        close(spool->reserve);
    spool->descriptor = spool->reserve = -1;
    spool->inode = 0;
    hr_heap_free(spool->saved.hashes);
    hr_heap_free(spool->prepared.rows.hashes);
    hr_heap_free(spool->prepared.record.bytes);
    memset(&spool->saved, 0, sizeof spool->saved);
    memset(&spool->prepared, 0, sizeof spool->prepared);
    spool->region.records = 0;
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
