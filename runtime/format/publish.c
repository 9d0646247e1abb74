#include "runtime/format/publish.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

bool hr_within_file_limit(off_t size) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || (rlim_t)size <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

int hr_above_standard_streams(int descriptor) {
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

bool hr_write_at(int descriptor, const void *bytes, size_t size, off_t offset) {
    if (!hr_within_file_limit(offset + (off_t)size))
        return false;
    for (size_t done = 0; done < size;) {
        ssize_t step =
            pwrite(descriptor, (const char *)bytes + done, size - done, offset + (off_t)done);
        if (step == 0)
            errno = ENOSPC;
        if (step > 0)
            done += (size_t)step;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static bool fits_path(int length) {
    if (length < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

/* Length of the folder in `path`, with its slash. */
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

enum { MARK_BYTES = 32 };

static void mark_of(const struct hr_profile *profile, char mark[MARK_BYTES]) {
    uint64_t hash = HR_HASH_START;
    const struct hr_rank *first = profile->ranks.rows;
    if (profile->ranks.count > 0)
        hash = hr_hash(hr_hash(hash, first->host, strlen(first->host)), &first->pid,
                       sizeof first->pid);
    snprintf(mark, MARK_BYTES, ".headroom-%016" PRIx64 "-", hash);
}

static bool cannot_write(const char *wanted, const char *draft, struct hr_error *error) {
    hr_fail(error, "cannot write %s: %m", wanted);
    if (draft)
        unlink(draft);
    return false;
}

bool hr_write_draft(const char *wanted, const struct hr_profile *profile, const void *bytes,
                    size_t size, char draft[PATH_MAX], struct hr_error *error) {
    char mark[MARK_BYTES];
    mark_of(profile, mark);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (!fits_path(snprintf(draft, PATH_MAX, "%.*s%s%x-%lx", folder_length(wanted), wanted, mark,
                            (unsigned)getpid(), (unsigned long)now.tv_nsec)))
        return cannot_write(wanted, NULL, error);
    int32_t given = profile->run.count ? profile->run.rows->file_mode : 0;
    mode_t mode = given > 0 ? 0600 | (given & 0044) : 0666;
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0)
        return cannot_write(wanted, NULL, error);
    if (given > 0)
        fchmod(descriptor, mode);
    if (!hr_write_at(descriptor, bytes, size, 0)) {
        cannot_write(wanted, draft, error);
        close(descriptor);
        return false;
    }
    return close(descriptor) == 0 || cannot_write(wanted, draft, error);
}

bool hr_numbered_name(const char *wanted, unsigned number, char name[PATH_MAX]) {
    if (number == 0)
        return fits_path(snprintf(name, PATH_MAX, "%s", wanted));
    const char *base = wanted + folder_length(wanted);
    const char *extension = strrchr(base, '.');
    if (!extension || extension == base)
        extension = base + strlen(base);
    return fits_path(snprintf(name, PATH_MAX, "%.*s-%u%s", (int)(extension - wanted), wanted,
                              number, extension));
}

/* Fails with EEXIST if `name` is taken. NFS and Lustre lack the first way, and some FUSE and SMB
 * mounts the second too. */
static bool move_without_replacing(const char *draft, const char *name) {
    if (renameat2(AT_FDCWD, draft, AT_FDCWD, name, RENAME_NOREPLACE) == 0)
        return true;
    if (errno != EEXIST && link(draft, name) == 0) {
        unlink(draft);
        return true;
    }
    int claim = errno == EEXIST ? -1 : open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (claim < 0)
        return false;
    close(claim);
    if (rename(draft, name) == 0)
        return true;
    int cause = errno;
    unlink(name);
    errno = cause;
    return false;
}

bool hr_publish_draft(const char *draft, const char *wanted, char written[PATH_MAX],
                      struct hr_error *error) {
    for (unsigned number = 0; hr_numbered_name(wanted, number, written); number++) {
        if (move_without_replacing(draft, written))
            return true;
        if (errno != EEXIST)
            break;
    }
    return cannot_write(wanted, draft, error);
}

void hr_remove_drafts(const char *wanted, const struct hr_profile *profile) {
    char mark[MARK_BYTES], path[PATH_MAX];
    mark_of(profile, mark);
    snprintf(path, sizeof path, "%.*s.", folder_length(wanted), wanted);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strncmp(entry->d_name, mark, strlen(mark)) == 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}
