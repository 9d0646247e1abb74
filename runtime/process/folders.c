#include "runtime/process/folders.h"

#include "runtime/base/options.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct walk {
    const struct hr_naming *naming;
    bool makes;          /* Or it only finds what is there. */
    char path[PATH_MAX]; /* The folder that it has reached, with a slash at the end. */
    struct stat here;
    bool is_tree;
    uid_t keeper;   /* The owner of the tree's top. */
    bool is_closed; /* A folder of ours on the way keeps other users out. */
};

static bool is_shared(const struct stat *folder) { return folder->st_mode & (S_IWOTH | S_ISVTX); }

static void arrive(struct walk *walk, const struct stat *folder, bool is_ours) {
    walk->here = *folder;
    walk->is_closed |= is_ours && !is_shared(folder) && !(folder->st_mode & S_IRWXO);
}

/* Cuts `path` back to the deepest folder that can be entered, with its slash. */
static size_t go_back_to_folder(char *path, size_t length) {
    for (; length > 1; length--) {
        path[length] = '\0';
        if (path[length - 1] == '/' && access(path, X_OK) == 0)
            return length;
    }
    path[length] = '\0';
    return length;
}

static bool make(const struct walk *walk, const char *path) {
    if (!walk->is_tree)
        return mkdir(path, 0777) == 0;
    mode_t mode = walk->is_closed ? 0755 : walk->here.st_mode & S_ISGID ? 0750 : 0700;
    struct stat made;
    if (mkdir(path, mode) != 0)
        return false;
    /* This loses the set-group-id bit, which nothing further down needs. */
    if (stat(path, &made) == 0 && (made.st_mode & 0777) != mode)
        chmod(path, mode);
    return true;
}

/* Whoever can write in a folder of ours elsewhere can move it here, and then reach what we put in
 * it. Without the sticky bit, no name is safe anyway. */
static bool may_be_planted(const struct walk *walk, const struct stat *entry) {
    return hr_options()->is_sites_tree && walk->here.st_mode & S_ISVTX &&
           (entry->st_mode & S_IWOTH ||
            (entry->st_mode & S_IWGRP && entry->st_gid != walk->here.st_gid));
}

/* In a shared folder, another user may have been first with any name. Whoever owns a folder can
 * rename what is in it, so of others' folders only the site's own shared ones will do. */
static bool is_safe(const struct walk *walk, const struct stat *entry, bool is_ours) {
    bool is_sites = (entry->st_uid == 0 || entry->st_uid == walk->keeper) &&
                    entry->st_mode & S_IWOTH && entry->st_mode & S_ISVTX;
    return S_ISDIR(entry->st_mode) && ((is_ours && !may_be_planted(walk, entry)) || is_sites);
}

/* NAME, then NAME.USER, then names that are hard to take beforehand. */
static bool name_candidate(const struct walk *walk, const char *name, int attempt,
                           char path[PATH_MAX]) {
    const struct hr_naming *naming = walk->naming;
    int length = attempt == 0 ? snprintf(path, PATH_MAX, "%s%s", walk->path, name)
                 : attempt == 1
                     ? snprintf(path, PATH_MAX, "%s%s.%s", walk->path, name, naming->user)
                     : snprintf(path, PATH_MAX, "%s%s.%s.%.8s-%d", walk->path, name, naming->user,
                                naming->run_id, attempt - 1);
    errno = ENAMETOOLONG;
    return length < PATH_MAX - 1;
}

static bool enter(struct walk *walk, const char *name, struct hr_error *error) {
    enum { MOST_ATTEMPTS = 1000 };
    bool is_contested = walk->is_tree && is_shared(&walk->here);
    char path[PATH_MAX];
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (!name_candidate(walk, name, attempt, path))
            break;
        int flags = is_contested ? AT_SYMLINK_NOFOLLOW : 0;
        struct stat entry;
        bool made = false;
        if (fstatat(AT_FDCWD, path, &entry, flags) != 0) {
            made = walk->makes && make(walk, path);
            if ((!made && errno != EEXIST) || fstatat(AT_FDCWD, path, &entry, flags) != 0)
                break;
        }
        /* One that we made is ours, whatever owner a file system that maps users shows. */
        bool is_ours = made || entry.st_uid == geteuid();
        if (is_contested ? is_safe(walk, &entry, is_ours) : S_ISDIR(entry.st_mode)) {
            arrive(walk, &entry, is_ours);
            memcpy(stpcpy(walk->path, path), "/", sizeof "/");
            return true;
        }
        errno = is_contested ? EEXIST : ENOTDIR;
        if (!is_contested)
            break;
    }
    return hr_fail(error, "cannot write in %s%s: %m", walk->path, name);
}

static size_t folder_length(const char *output) { return (size_t)(basename(output) - output); }

static bool walk_to_folder_of(const char *output, struct walk *walk, struct hr_error *error) {
    size_t end = folder_length(output), fixed = walk->naming->fixed_bytes;
    memcpy(walk->path, output, end);
    size_t at = go_back_to_folder(walk->path, fixed < end ? fixed : end);
    struct stat top;
    if (stat(walk->path, &top) != 0)
        return hr_fail(error, "cannot write in %s: %m", walk->path);
    walk->is_tree = hr_options()->is_sites_tree || (fixed < end && is_shared(&top));
    walk->keeper = top.st_uid;
    arrive(walk, &top, top.st_uid == geteuid());
    for (size_t length; at < end; at += length + 1) {
        char name[PATH_MAX];
        length = strcspn(output + at, "/");
        snprintf(name, sizeof name, "%.*s", (int)length, output + at);
        if (length > 0 && !enter(walk, name, error))
            return false;
    }
    return !walk->is_tree || !is_shared(&walk->here) || enter(walk, walk->naming->user, error);
}

static bool move_to(const char *folder, char output[PATH_MAX]) {
    char moved[PATH_MAX];
    int length = snprintf(moved, sizeof moved, "%s%s", folder, basename(output));
    if (length < PATH_MAX)
        memcpy(output, moved, (size_t)length + 1);
    return length < PATH_MAX;
}

static bool has_spool_of_the_eve(const struct hr_naming *naming) {
    struct walk walk = {.naming = naming};
    struct hr_error ignored;
    char output[PATH_MAX], spool[PATH_MAX];
    memcpy(output, naming->shared_output, sizeof output);
    return walk_to_folder_of(naming->eve, &walk, &ignored) && move_to(walk.path, output) &&
           hr_spool_folder(output, naming->run_id, spool) && access(spool, F_OK) == 0;
}

/* Ranks that came just before midnight are in the day before, or are about to be. */
static bool belongs_to_the_eve(const struct hr_naming *naming) {
    for (bool is_settled = !*naming->eve; !is_settled;) {
        is_settled = time(NULL) >= naming->eve_ends;
        if (has_spool_of_the_eve(naming))
            return true;
        if (!is_settled)
            nanosleep(&(struct timespec){0, 50000000}, NULL);
    }
    return false;
}

bool hr_make_folders(struct hr_naming *naming, struct hr_error *error) {
    struct walk walk = {.naming = naming, .makes = true};
    if (!walk_to_folder_of(belongs_to_the_eve(naming) ? naming->eve : naming->shared_output, &walk,
                           error))
        return false;
    *naming->eve = '\0';
    if (walk.is_tree)
        naming->file_mode = walk.is_closed ? 0644 : walk.here.st_mode & S_ISGID ? 0640 : 0600;
    return (move_to(walk.path, naming->output) && move_to(walk.path, naming->shared_output)) ||
           hr_fail(error, "the profile's name is too long: %s", naming->output);
}

bool hr_check_folders(const struct hr_naming *naming, struct hr_error *error) {
    char path[PATH_MAX];
    int length = (int)folder_length(naming->output);
    snprintf(path, sizeof path, "%.*s", length, naming->output);
    if (access(path, F_OK) != 0 && errno == ENOENT)
        go_back_to_folder(path, (size_t)length);
    return access(path, W_OK | X_OK) == 0 ||
           hr_fail(error, "cannot write in %.*s: %m", length - (length > 1), naming->output);
}

void hr_share_spool(const struct hr_naming *naming, const struct hr_spool *spool) {
    if (!(naming->file_mode & S_IRGRP))
        return;
    if (spool->made_folder)
        chmod(spool->folder, naming->file_mode & S_IROTH ? 0755 : 0750);
    if (spool->made_file)
        fchmod(spool->descriptor, 0644);
}
