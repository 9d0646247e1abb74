#include "runtime/format/roll.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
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
    uint64_t terms;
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
    return append(spool, (struct record){rank, false, HR_UNWILLING});
}

bool hr_roll_leave(const struct hr_spool *spool, int rank, uint64_t terms) {
    return append(spool, (struct record){rank, true, terms});
}

/* Adds a node's records, or only those of one rank unless that is negative. */
static bool count_node(const char *folder, const char *node, int rank, struct hr_attendance *sum) {
    int file = open(path_in(folder, ROLL, node).text, O_RDONLY | FLAGS);
    if (file < 0)
        return false;
    struct record records[256];
    ssize_t size;
    while ((size = read(file, records, sizeof records)) > 0) {
        for (size_t i = 0; i < (size_t)size / sizeof *records; i++) {
            if (rank >= 0 && records[i].rank != rank)
                continue;
            if (!records[i].leaves)
                sum->joined++;
            else if (sum->left++ == 0)
                sum->terms = records[i].terms;
            else if (sum->terms != records[i].terms)
                sum->terms = HR_UNWILLING;
        }
    }
    close(file);
    return size == 0;
}

bool hr_roll_lists(const char *folder, const char *node, int rank) {
    struct hr_attendance own = {0};
    return count_node(folder, node, rank, &own) && own.joined > 0;
}

/* Counts the nodes that are not done, and adds their records to `sum` unless that is NULL. Returns
 * -1 if something cannot be read. */
static int64_t count_folder(const char *folder, struct hr_attendance *sum) {
    int entries = open(folder, O_RDONLY | O_DIRECTORY | FLAGS);
    if (entries < 0)
        return -1;
    _Alignas(struct dirent64) char bytes[1 << 15];
    int64_t not_done = 0;
    bool readable = true;
    long size;
    while ((size = syscall(SYS_getdents64, entries, bytes, sizeof bytes)) > 0) {
        for (long at = 0; at < size; at += ((const struct dirent64 *)(bytes + at))->d_reclen) {
            const char *name = bytes + at + offsetof(struct dirent64, d_name);
            not_done += starts_with(name, ROLL) - starts_with(name, DONE);
            if (sum && starts_with(name, ROLL))
                readable &= count_node(folder, name + strlen(ROLL), -1, sum);
        }
    }
    close(entries);
    return size == 0 && readable ? not_done : -1;
}

bool hr_roll_all_left(const struct hr_spool *spool, struct hr_attendance *all) {
    struct hr_attendance node = {0};
    *all = node;
    if (!count_node(spool->folder, spool->node, -1, &node) || node.left < node.joined)
        return false;
    if (create(spool, DONE, spool->node) && count_folder(spool->folder, NULL) > 0)
        return false;
    return count_folder(spool->folder, all) >= 0 && all->left == all->joined;
}

void hr_roll_decide(const struct hr_spool *spool, enum hr_verdict verdict) {
    struct path undecided = path_in(spool->folder, UNDECIDED, "");
    if (verdict != HR_TOGETHER || rename(undecided.text, path_in(spool->folder, TOGETHER, "").text))
        unlink(undecided.text);
}

enum hr_verdict hr_roll_verdict(const struct hr_spool *spool) {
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

bool hr_roll_claim(const struct hr_spool *spool) {
    return unlink(path_in(spool->folder, UNCLAIMED, "").text) == 0;
}
