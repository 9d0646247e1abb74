#include "postproc/survey/index.h"

#include "postproc/survey/index_file.h"
#include "postproc/survey/version.h"
#include "postproc/util/complain.h"
#include "runtime/format/profile.h"

#include <unistd.h>

/* No lock is held for longer than this, or than writing a batch takes. */
enum { BATCH = 2000, BATCH_US = 2000000, READING_US = 100000 };

struct change {
    char *path;
    int64_t seal;
    GBytes *answer; /* NULL to delete it. */
};

struct hr_index {
    char *path;
    sqlite3 *database;
    sqlite3_stmt *find;
    uint64_t version;
    GByteArray *found;
    GArray *changes;
    int64_t locked_at_us, written_at_us;
    bool is_unwritable, is_damaged;
};

/* Ties an answer to the file's state and to the analysis, and shows damage to the answer itself. */
static int64_t seal_of(const struct hr_index *index, const struct hr_found *found,
                       const GByteArray *answer) {
    return (int64_t)hr_hash(hr_hash(index->version, &found->stamp, sizeof found->stamp),
                            answer->data, answer->len);
}

static void clear_change(void *pointer) {
    struct change *change = pointer;
    g_free(change->path);
    g_bytes_unref(change->answer);
}

static bool run(struct hr_index *index, const char *statement) {
    return sqlite3_exec(index->database, statement, NULL, NULL, NULL) == SQLITE_OK;
}

static sqlite3_stmt *prepared(struct hr_index *index, const char *text) {
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(index->database, text, -1, &statement, NULL);
    return statement;
}

/* As a blob, since a path need not be UTF-8. */
static void bind_path(sqlite3_stmt *statement, int place, const char *path) {
    sqlite3_bind_blob(statement, place, path, (int)strlen(path), SQLITE_STATIC);
}

static void note_failure(struct hr_index *index) {
    index->is_damaged |= hr_index_file_is_damaged(index->database);
    if (!index->is_unwritable)
        hr_complain("the index %s is not kept up: %s", index->path,
                    sqlite3_errmsg(index->database));
    index->is_unwritable = true;
}

struct hr_index *hr_index_open(const char *path) {
    struct hr_error error;
    sqlite3 *database = hr_open_index_file(path, &error);
    if (!database) {
        hr_complain("every profile is read, as the index %s cannot be used: %s", path,
                    error.message);
        return NULL;
    }
    struct hr_index *index = g_new(struct hr_index, 1);
    *index = (struct hr_index){.path = g_strdup(path),
                               .database = database,
                               .version = hr_analysis_version(),
                               .found = g_byte_array_new(),
                               .changes = g_array_new(FALSE, FALSE, sizeof(struct change)),
                               .written_at_us = g_get_monotonic_time()};
    g_array_set_clear_func(index->changes, clear_change);
    index->find = prepared(index, "SELECT seal, answer FROM answers WHERE path = ?");
    return index;
}

void hr_index_unlock(struct hr_index *index) {
    if (index && !sqlite3_get_autocommit(index->database))
        run(index, "ROLLBACK");
}

/* Many look-ups share a transaction, as each lock may be a trip to a file server. */
const GByteArray *hr_index_find(struct hr_index *index, const struct hr_found *found) {
    if (!index || !index->find)
        return NULL;
    if (g_get_monotonic_time() - index->locked_at_us > READING_US)
        hr_index_unlock(index);
    if (sqlite3_get_autocommit(index->database) && run(index, "BEGIN"))
        index->locked_at_us = g_get_monotonic_time();
    bind_path(index->find, 1, found->path);
    int result = sqlite3_step(index->find);
    bool holds = false;
    if (result == SQLITE_ROW) {
        const void *bytes = sqlite3_column_blob(index->find, 1);
        g_byte_array_append(g_byte_array_set_size(index->found, 0), bytes,
                            (guint)sqlite3_column_bytes(index->find, 1));
        holds = sqlite3_column_int64(index->find, 0) == seal_of(index, found, index->found);
    } else if (result != SQLITE_DONE) {
        note_failure(index);
        sqlite3_finalize(g_steal_pointer(&index->find));
    }
    sqlite3_reset(index->find);
    return holds ? index->found : NULL;
}

static bool apply(sqlite3_stmt *statement, const struct change *change) {
    bind_path(statement, 1, change->path);
    if (change->answer) {
        sqlite3_bind_int64(statement, 2, change->seal);
        sqlite3_bind_blob(statement, 3, g_bytes_get_data(change->answer, NULL),
                          (int)g_bytes_get_size(change->answer), SQLITE_STATIC);
    }
    return sqlite3_step(statement) == SQLITE_DONE && sqlite3_reset(statement) == SQLITE_OK;
}

static void write_changes(struct hr_index *index) {
    hr_index_unlock(index);
    if (index->changes->len > 0 && !index->is_unwritable) {
        sqlite3_stmt *put = prepared(index, "INSERT OR REPLACE INTO answers VALUES (?, ?, ?)");
        sqlite3_stmt *drop = prepared(index, "DELETE FROM answers WHERE path = ?");
        bool done = put && drop && run(index, "BEGIN IMMEDIATE");
        for (guint i = 0; done && i < index->changes->len; i++) {
            const struct change *change = &g_array_index(index->changes, struct change, i);
            done = apply(change->answer ? put : drop, change);
        }
        if (!done || !run(index, "COMMIT"))
            note_failure(index);
        sqlite3_finalize(put);
        sqlite3_finalize(drop);
        hr_index_unlock(index);
    }
    g_array_set_size(index->changes, 0);
    index->written_at_us = g_get_monotonic_time();
}

void hr_index_add(struct hr_index *index, const struct hr_found *found, const GByteArray *answer) {
    if (!index)
        return;
    struct change change = {g_strdup(found->path), seal_of(index, found, answer),
                            g_bytes_new(answer->data, answer->len)};
    g_array_append_val(index->changes, change);
    if (index->changes->len >= BATCH || g_get_monotonic_time() - index->written_at_us > BATCH_US)
        write_changes(index);
}

void hr_index_prune(struct hr_index *index, const char *folder,
                    bool (*exists)(void *context, const char *path), void *context) {
    if (!index || index->is_unwritable)
        return;
    /* "0" comes just after "/". */
    g_autofree char *first = g_strconcat(folder, "/", NULL), *end = g_strconcat(folder, "0", NULL);
    sqlite3_stmt *below = prepared(index, "SELECT path FROM answers WHERE path > ? AND path < ?");
    if (!below)
        return;
    bind_path(below, 1, first);
    bind_path(below, 2, end);
    while (sqlite3_step(below) == SQLITE_ROW) {
        const char *path = (const char *)sqlite3_column_text(below, 0);
        if (path && !exists(context, path))
            g_array_append_vals(index->changes, &(struct change){.path = g_strdup(path)}, 1);
    }
    sqlite3_finalize(below);
}

void hr_index_close(struct hr_index *index) {
    if (!index)
        return;
    write_changes(index);
    sqlite3_finalize(index->find);
    sqlite3_close(index->database);
    if (index->is_damaged)
        unlink(index->path);
    g_array_unref(index->changes);
    g_byte_array_unref(index->found);
    g_free(index->path);
    g_free(index);
}
