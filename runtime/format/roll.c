#include "runtime/format/roll.h"

#include "runtime/format/publish.h"

#include "runtime/format/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#define ROLL "roll-"
/* Says that a node's ranks had all left, so that the rolls are seldom read in vain. */
#define DONE "done-"
#define UNDECIDED "undecided"
#define TOGETHER "together"
#define UNCLAIMED "unclaimed"

enum { FLAGS = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC };

struct record {
    int32_t rank;
    int32_t leaves;
    struct hr_terms terms;
};

static bool starts_with(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

bool hr_is_roll_file(const char *name) {
    return starts_with(name, ROLL) || starts_with(name, DONE) || strcmp(name, UNDECIDED) == 0 ||
           strcmp(name, TOGETHER) == 0 || strcmp(name, UNCLAIMED) == 0;
}

struct path {
    char text[PATH_MAX + NAME_MAX];
};

static struct path path_in(const char *folder, const char *name, const char *node) {
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s%s", folder, name, node);
    return path;
}

static bool create(const struct hr_spool *spool, const char *name, const char *node) {
    int file = open(path_in(spool->folder, name, node).text, O_WRONLY | O_CREAT | FLAGS, 0600);
    return file >= 0 && close(file) == 0;
}

/* One appending write is atomic among the processes of a node. Closing lets other nodes see it. */
static bool append(const struct hr_spool *spool, struct record record) {
    int file = open(path_in(spool->folder, ROLL, spool->node).text,
                    O_WRONLY | O_APPEND | O_CREAT | FLAGS, 0600);
    if (file < 0)
        return false;
    ssize_t written = write(file, &record, sizeof record);
    int cause = written < 0 ? errno : ENOSPC;
    if (close(file) != 0)
        return false;
    errno = cause;
    return written == sizeof record;
}

bool hr_roll_open(const struct hr_spool *spool) {
    return create(spool, UNCLAIMED, "") && create(spool, UNDECIDED, "");
}

bool hr_roll_join(const struct hr_spool *spool, int rank) {
    return append(spool, (struct record){.rank = rank});
}

bool hr_roll_leave(const struct hr_spool *spool, int rank, struct hr_terms terms) {
    return append(spool, (struct record){rank, true, terms});
}

static void add_record(const struct record *record, struct hr_attendance *sum) {
    if (!record->leaves) {
        sum->joined++;
    } else if (sum->left++ == 0) {
        sum->terms = record->terms;
    } else {
        sum->terms.willing &=
            record->terms.willing && record->terms.collectives == sum->terms.collectives;
        sum->terms.message_balance += record->terms.message_balance;
    }
}

/* Adds a node's records, or only those of one rank unless that is negative. */
static bool count_node(const char *folder, const char *node, int rank, struct hr_attendance *sum) {
    int file = open(path_in(folder, ROLL, node).text, O_RDONLY | FLAGS);
    if (file < 0)
        return false;
    struct record records[256];
    ssize_t size;
    while ((size = read(file, records, sizeof records)) > 0) {
        for (size_t i = 0; i < (size_t)size / sizeof *records; i++)
            if (rank < 0 || records[i].rank == rank)
                add_record(&records[i], sum);
    }
    close(file);
    return size == 0;
}

/* Counts the nodes that are not done, and does as count_node for each unless `sum` is NULL. Returns
 * -1 if something cannot be read. */
static int64_t count_folder(const char *folder, int rank, struct hr_attendance *sum) {
    struct hr_listing listing = {.folder = open(folder, O_RDONLY | O_DIRECTORY | FLAGS)};
    if (listing.folder < 0)
        return -1;
    int64_t not_done = 0;
    bool readable = true;
    for (const char *name; (name = hr_next_name(&listing));) {
        not_done += starts_with(name, ROLL) - starts_with(name, DONE);
        if (sum && starts_with(name, ROLL))
            readable &= count_node(folder, name + strlen(ROLL), rank, sum);
    }
    close(listing.folder);
    return listing.size == 0 && readable ? not_done : -1;
}

/* By the token or, until that is made, by any node's roll. Ranks that start together must not each
 * read every node's. */
static bool is_newer_than(const char *folder, double start_unix_s) {
    struct hr_listing listing = {.folder = open(folder, O_RDONLY | O_DIRECTORY | FLAGS)};
    if (listing.folder < 0)
        return true;
    struct stat status;
    bool found = fstatat(listing.folder, UNCLAIMED, &status, 0) == 0;
    for (const char *name; !found && (name = hr_next_name(&listing));)
        found = starts_with(name, ROLL) && fstatat(listing.folder, name, &status, 0) == 0;
    close(listing.folder);
    return !found ||
           (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec > start_unix_s;
}

bool hr_roll_lists(const char *folder, const char *node, int rank, double start_unix_s) {
    struct hr_attendance own = {0};
    if (is_newer_than(folder, start_unix_s))
        count_node(folder, node, rank, &own);
    else
        count_folder(folder, rank, &own);
    return own.joined > 0;
}

static bool unreadable(struct hr_attendance *all) {
    all->failure = errno;
    return false;
}

bool hr_roll_all_left(const struct hr_spool *spool, struct hr_attendance *all) {
    struct hr_attendance node = {0};
    *all = node;
    if (!count_node(spool->folder, spool->node, -1, &node))
        return unreadable(all);
    if (node.left < node.joined ||
        (create(spool, DONE, spool->node) && count_folder(spool->folder, -1, NULL) > 0))
        return false;
    return count_folder(spool->folder, -1, all) < 0 ? unreadable(all) : all->left == all->joined;
}

void hr_roll_decide(const struct hr_spool *spool, enum hr_verdict verdict) {
    struct path undecided = path_in(spool->folder, UNDECIDED, "");
    int token = open(undecided.text, O_WRONLY | FLAGS);
    if (verdict != HR_TOGETHER || rename(undecided.text, path_in(spool->folder, TOGETHER, "").text))
        verdict = unlink(undecided.text) == 0 ? HR_APART : HR_UNDECIDED;
    if (token < 0)
        return;
    if (verdict != HR_UNDECIDED && hr_within_file_limit(verdict))
        (void)!ftruncate(token, verdict);
    close(token);
}

int hr_roll_watch(const struct hr_spool *spool) {
    /* NFS keeps no deleted file for other nodes, and cannot remove a folder with an open one. */
    struct statfs system;
    if (statfs(spool->folder, &system) == 0 && system.f_type == NFS_SUPER_MAGIC)
        return -1;
    return open(path_in(spool->folder, UNDECIDED, "").text, O_RDONLY | FLAGS);
}

static enum hr_verdict verdict_by_names(const struct hr_spool *spool) {
    /* Opening the folder makes NFS ask its server, rather than answer from its cache. */
    int folder = open(spool->folder, O_RDONLY | O_DIRECTORY | FLAGS);
    if (folder >= 0)
        close(folder);
    if (access(path_in(spool->folder, UNDECIDED, "").text, F_OK) == 0 || errno != ENOENT)
        return HR_UNDECIDED;
    if (access(path_in(spool->folder, TOGETHER, "").text, F_OK) == 0)
        return HR_TOGETHER;
    return errno == ENOENT ? HR_APART : HR_UNDECIDED;
}

enum hr_verdict hr_roll_verdict(const struct hr_spool *spool, int token) {
    enum hr_verdict named = verdict_by_names(spool);
    struct stat status;
    if (token < 0 || fstat(token, &status) != 0 || status.st_nlink > 0)
        return named;
    if (status.st_size == HR_TOGETHER || status.st_size == HR_APART)
        return (enum hr_verdict)status.st_size;
    return HR_SPOOL_DELETED;
}

bool hr_roll_claim(const struct hr_spool *spool) {
    return unlink(path_in(spool->folder, UNCLAIMED, "").text) == 0;
}
