#include "postproc/survey/walk.h"

#include "postproc/util/paths.h"
#include "runtime/format/profile.h"
#include "runtime/format/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LEVELS = 64 }; /* Each keeps a descriptor. */

struct walk {
    const struct hr_visitor *visitor;
    struct hr_found here;
    int level;
};

static void omit(struct walk *walk, enum hr_omission kind, const char *reason) {
    walk->visitor->omit(walk->visitor->context, &walk->here, kind, reason);
}

static void omit_unreadable(struct walk *walk) {
    g_autofree char *reason = g_strconcat("It cannot be read: ", g_strerror(errno), NULL);
    omit(walk, HR_UNREADABLE, reason);
}

/* Without the device, whose number differs between the hosts that mount a file system. */
static uint64_t stamp_of(const struct stat *status) {
    const int64_t facts[] = {(int64_t)status->st_ino, status->st_size,
                             status->st_uid,          status->st_mtim.tv_sec,
                             status->st_mtim.tv_nsec, status->st_ctim.tv_sec,
                             status->st_ctim.tv_nsec};
    return hr_hash(HR_HASH_START, facts, sizeof facts);
}

static void describe(struct hr_found *found, const struct stat *status) {
    found->device = status->st_dev;
    found->inode = status->st_ino;
    found->owner = status->st_uid;
    found->is_spool = S_ISDIR(status->st_mode);
    found->bytes = status->st_size;
    found->stamp = stamp_of(status);
}

static DIR *open_folder(int parent, const char *name) {
    int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (descriptor >= 0 && !folder)
        close(descriptor);
    return folder;
}

/* A job writes to the files of its spool without changing the folder. */
static void take_spool(struct walk *walk, DIR *spool, const struct stat *status) {
    describe(&walk->here, status);
    struct stat part;
    for (const struct dirent *entry; (entry = readdir(spool));)
        if (entry->d_name[0] != '.' &&
            fstatat(dirfd(spool), entry->d_name, &part, AT_SYMLINK_NOFOLLOW) == 0) {
            walk->here.stamp += stamp_of(&part);
            walk->here.bytes += part.st_size;
        }
    walk->visitor->take(walk->visitor->context, &walk->here);
}

static bool has_profiles_ending(const char *name) {
    const char *ending = strrchr(name, '.');
    return ending && (!g_ascii_strcasecmp(ending, ".h5") || !g_ascii_strcasecmp(ending, ".hdf5") ||
                      !g_ascii_strcasecmp(ending, ".hdf"));
}

static bool starts_as_hdf5(int parent, const char *name) {
    char start[sizeof HR_HDF5_SIGNATURE - 1];
    int file = openat(parent, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool found = pread(file, start, sizeof start, 0) == sizeof start &&
                 memcmp(start, HR_HDF5_SIGNATURE, sizeof start) == 0;
    close(file);
    return found;
}

static void visit(struct walk *walk, int parent, const char *name);

static bool extend(char path[PATH_MAX], const char *name) {
    if (!g_str_has_suffix(path, "/"))
        g_strlcat(path, "/", PATH_MAX);
    return g_strlcat(path, name, PATH_MAX) < PATH_MAX;
}

static void visit_entries(struct walk *walk, DIR *folder) {
    size_t name_length = strlen(walk->here.name), path_length = strlen(walk->here.path);
    const struct dirent *entry;
    for (errno = 0; (entry = readdir(folder)); errno = 0) {
        if (entry->d_name[0] == '.')
            continue;
        walk->level++;
        if (extend(walk->here.name, entry->d_name) && extend(walk->here.path, entry->d_name) &&
            walk->level <= MOST_LEVELS)
            visit(walk, dirfd(folder), entry->d_name);
        else
            omit(walk, HR_UNREADABLE, "It lies too deep in folders");
        walk->level--;
        walk->here.name[name_length] = walk->here.path[path_length] = '\0';
    }
    if (errno)
        omit_unreadable(walk);
}

static void visit(struct walk *walk, int parent, const char *name) {
    bool is_named = walk->level == 0, is_spool = strstr(hr_file_name(name), HR_SPOOL_INFIX);
    bool is_expected = is_named || is_spool || has_profiles_ending(name);
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        if (errno != ENOENT) /* Jobs end, and remove their spools. */
            omit_unreadable(walk);
    } else if (S_ISDIR(status.st_mode)) {
        DIR *folder = open_folder(parent, name);
        if (!folder) {
            if (errno != ENOENT)
                omit_unreadable(walk);
            return;
        }
        if (is_spool)
            take_spool(walk, folder, &status);
        else
            visit_entries(walk, folder);
        closedir(folder);
    } else if (S_ISLNK(status.st_mode)) {
        omit(walk, HR_NOT_A_JOB, "It is a symbolic link, and those are not followed");
    } else if (!S_ISREG(status.st_mode)) {
        if (is_expected)
            omit(walk, HR_NOT_A_JOB, "It is a pipe or device, not a profile");
    } else if (is_expected || starts_as_hdf5(parent, name)) {
        describe(&walk->here, &status);
        walk->visitor->take(walk->visitor->context, &walk->here);
    }
}

void hr_walk(const char *root, const struct hr_visitor *visitor) {
    g_autofree struct walk *walk = g_new0(struct walk, 1);
    walk->visitor = visitor;
    g_strlcpy(walk->here.name, root, PATH_MAX);
    /* A shell's pattern may have named a link that anybody made. A final slash would hide that. */
    g_autofree char *typed = g_canonicalize_filename(root, NULL);
    struct stat status;
    bool is_foreign_link = lstat(typed, &status) == 0 && S_ISLNK(status.st_mode) &&
                           status.st_uid != 0 && status.st_uid != geteuid();
    g_autofree char *path = is_foreign_link ? g_strdup(typed) : realpath(root, NULL);
    g_strlcpy(walk->here.path, path ? path : typed, PATH_MAX);
    if (path)
        visit(walk, AT_FDCWD, path);
    else
        omit_unreadable(walk);
}
