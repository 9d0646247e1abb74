#include "postproc/survey/index_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

/* SQLite keeps an application's id at this place in a file's header. */
#define APPLICATION_ID "0x48526a31" /* "HRj1" */
enum { ID_OFFSET = 68, BUSY_MS = 10000 };

char *hr_default_index_path(void) {
    return g_build_filename(g_get_user_cache_dir(), "headroom", "jobs.sqlite", NULL);
}

/* Under sudo, the cache folder may be that of somebody else. */
static bool make_folder(const char *folder, struct hr_error *error) {
    g_autofree char *nearest = g_strdup(folder);
    struct stat status = {0};
    while (stat(nearest, &status) != 0 && strlen(nearest) > 1) {
        g_autofree char *missing = nearest;
        nearest = g_path_get_dirname(missing);
    }
    if (status.st_uid != geteuid() && status.st_uid != 0)
        return hr_fail(error, "%s belongs to another user", nearest);
    return g_mkdir_with_parents(folder, 0700) == 0 || hr_fail(error, "%s", g_strerror(errno));
}

/* Whatever is at the default path is ours to replace. */
static bool check_file(int file, const char *path, struct hr_error *error) {
    struct stat status;
    char id[4] = "";
    g_autofree char *usual = hr_default_index_path();
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return hr_fail(error, "it is not a file");
    if (status.st_uid != geteuid())
        return hr_fail(error, "it belongs to another user");
    if (status.st_size > 0 && strcmp(path, usual) != 0 &&
        (pread(file, id, sizeof id, ID_OFFSET) != sizeof id || memcmp(id, "HRj1", sizeof id) != 0))
        return hr_fail(error, "it is some other file");
    return !(status.st_mode & 077) || fchmod(file, 0600) == 0 ||
           hr_fail(error, "others can read it");
}

static bool claim_file(const char *path, struct hr_error *error) {
    int file = open(path, O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (file < 0)
        return hr_fail(error, "%s", errno == ELOOP ? "it is a symbolic link" : g_strerror(errno));
    bool is_ours = check_file(file, path, error);
    close(file);
    return is_ours;
}

bool hr_index_file_is_damaged(sqlite3 *database) {
    int code = sqlite3_errcode(database);
    return code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
}

/* It keeps SQLite's usual journal, as a write-ahead log does not work on a network file system. */
static bool prepare(sqlite3 *database) {
    sqlite3_busy_timeout(database, BUSY_MS);
    if (sqlite3_exec(database, "SELECT path, seal, answer FROM answers LIMIT 0", NULL, NULL,
                     NULL) == SQLITE_OK)
        return true;
    return sqlite3_errcode(database) == SQLITE_ERROR &&
           sqlite3_exec(database,
                        "BEGIN IMMEDIATE; PRAGMA application_id = " APPLICATION_ID ";"
                        "CREATE TABLE IF NOT EXISTS answers (path BLOB PRIMARY KEY, seal INTEGER,"
                        " answer BLOB); COMMIT",
                        NULL, NULL, NULL) == SQLITE_OK;
}

sqlite3 *hr_open_index_file(const char *path, struct hr_error *error) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL); /* And so no ":memory:". */
    g_autofree char *folder = g_path_get_dirname(absolute);
    if (!make_folder(folder, error))
        return NULL;
    for (int tries = 0; tries < 2 && claim_file(absolute, error); tries++) {
        sqlite3 *database = NULL;
        if (sqlite3_open_v2(absolute, &database, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
            prepare(database))
            return database;
        hr_fail(error, "%s", sqlite3_errmsg(database));
        bool is_damaged = hr_index_file_is_damaged(database);
        sqlite3_close(database);
        if (!is_damaged || unlink(absolute) != 0)
            break;
    }
    return NULL;
}
