#include "postproc/survey/shelf.h"

#include <sqlite3.h>

enum statement { NOTE_PATH, FIND_PATH, PUT_JOB, LIST_JOBS, STATEMENT_COUNT };

struct hr_shelf {
    sqlite3 *database;
    sqlite3_stmt *statements[STATEMENT_COUNT];
    struct hr_error failure; /* The first. */
};

static void note_failure(struct hr_shelf *shelf) {
    if (!*shelf->failure.message)
        hr_fail(&shelf->failure, "cannot keep a temporary file (TMPDIR says where): %s",
                sqlite3_errmsg(shelf->database));
}

struct hr_shelf *hr_shelf_new(void) {
    static const char *const texts[STATEMENT_COUNT] = {
        [NOTE_PATH] = "INSERT OR IGNORE INTO paths VALUES (?)",
        [FIND_PATH] = "SELECT 1 FROM paths WHERE path = ?",
        [PUT_JOB] = "INSERT INTO jobs VALUES (?, ?)",
        [LIST_JOBS] = "SELECT file, job FROM jobs"};
    struct hr_shelf *shelf = g_new0(struct hr_shelf, 1);
    bool ready = sqlite3_open("", &shelf->database) == SQLITE_OK &&
                 sqlite3_exec(shelf->database,
                              "PRAGMA journal_mode = OFF; BEGIN;"
                              "CREATE TABLE paths (path BLOB PRIMARY KEY) WITHOUT ROWID;"
                              "CREATE TABLE jobs (file BLOB, job BLOB)",
                              NULL, NULL, NULL) == SQLITE_OK;
    for (int i = 0; ready && i < STATEMENT_COUNT; i++)
        ready = sqlite3_prepare_v2(shelf->database, texts[i], -1, &shelf->statements[i], NULL) ==
                SQLITE_OK;
    if (!ready)
        note_failure(shelf);
    return shelf;
}

/* Returns whether there is a row. */
static bool step(struct hr_shelf *shelf, sqlite3_stmt *statement) {
    int result = *shelf->failure.message ? SQLITE_DONE : sqlite3_step(statement);
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        note_failure(shelf);
    return result == SQLITE_ROW;
}

static bool run_with_path(struct hr_shelf *shelf, enum statement which, const char *path) {
    sqlite3_stmt *statement = shelf->statements[which];
    sqlite3_bind_blob(statement, 1, path, (int)strlen(path), SQLITE_STATIC);
    bool has_row = step(shelf, statement);
    sqlite3_reset(statement);
    return has_row;
}

bool hr_shelf_note_path(struct hr_shelf *shelf, const char *path) {
    run_with_path(shelf, NOTE_PATH, path);
    return !*shelf->failure.message && sqlite3_changes(shelf->database) > 0;
}

/* After a failure, nothing can be ruled out. */
bool hr_shelf_has_path(struct hr_shelf *shelf, const char *path) {
    return run_with_path(shelf, FIND_PATH, path) || *shelf->failure.message;
}

void hr_shelf_put_job(struct hr_shelf *shelf, const struct hr_job *job, const char *file) {
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    hr_job_pack(job, bytes);
    sqlite3_bind_blob(shelf->statements[PUT_JOB], 2, bytes->data, (int)bytes->len, SQLITE_STATIC);
    run_with_path(shelf, PUT_JOB, file);
}

static void add_related_jobs(struct hr_shelf *shelf, struct hr_job_set *set) {
    g_autoptr(GHashTable) ids = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < set->jobs->len && set->unselected > 0; i++) {
        struct hr_job_figures *has = &((struct hr_job *)set->jobs->pdata[i])->has;
        g_hash_table_add(ids, &has->like_id);
        if (has->allocation_id)
            g_hash_table_add(ids, &has->allocation_id);
        if (has->run_id)
            g_hash_table_add(ids, &has->run_id);
    }
    for (sqlite3_stmt *list = shelf->statements[LIST_JOBS]; step(shelf, list);) {
        const char *bytes = sqlite3_column_blob(list, 1);
        g_autofree struct hr_job *job = hr_job_unpack(bytes, (size_t)sqlite3_column_bytes(list, 1));
        if (job && (g_hash_table_contains(ids, &job->has.like_id) ||
                    g_hash_table_contains(ids, &job->has.allocation_id) ||
                    g_hash_table_contains(ids, &job->has.run_id)))
            hr_add_job(set, g_steal_pointer(&job), (const char *)sqlite3_column_text(list, 0));
    }
}

bool hr_shelf_finish(struct hr_shelf *shelf, struct hr_job_set *set, struct hr_error *error) {
    add_related_jobs(shelf, set);
    for (int i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(shelf->statements[i]);
    sqlite3_close(shelf->database);
    bool done = !*shelf->failure.message || hr_fail(error, "%s", shelf->failure.message);
    g_free(shelf);
    return done;
}
