#include "postproc/analysis/system/file_names.h"

#include "postproc/util/paths.h"
#include "runtime/format/name_patterns.h"

#include <string.h>

struct entry {
    char *path;
    bool folded;
    struct entry *merged_into;
    struct hr_file_name *name;
};

/* Entries with one key. */
struct likeness {
    uint64_t key;
    size_t count;
    bool has_pattern;
    struct entry *first;
};

/* Each way of being alike gives a key, or 0 for a name that it does not apply to. */
static uint64_t by_shape(const struct entry *entry) { return hr_name_shape(entry->path); }

static uint64_t by_length(const struct entry *entry) {
    return entry->folded || *entry->path != '/' ? 0
                                                : hr_name_folder(entry->path) + strlen(entry->path);
}

static uint64_t by_text(const struct entry *entry) {
    return hr_hash(HR_HASH_START, entry->path, strlen(entry->path));
}

static void merge(struct entry *into, struct entry *entry) {
    entry->merged_into = into;
    if (strcmp(into->path, entry->path) == 0)
        return;
    size_t size = strlen(into->path) + sizeof "*";
    into->path = g_realloc(into->path, size);
    hr_widen_pattern(into->path, size, entry->path);
    into->folded = true;
}

/* Merges the entries of each key that has more than `most`, or a pattern already. */
static void fold(const GPtrArray *entries, uint64_t (*key_of)(const struct entry *), size_t most) {
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autofree struct likeness **likes = g_new0(struct likeness *, entries->len);
    for (size_t i = 0; i < entries->len; i++) {
        struct entry *entry = entries->pdata[i];
        struct likeness like = {entry->merged_into ? 0 : key_of(entry), .first = entry};
        if (!like.key)
            continue;
        if (!(likes[i] = g_hash_table_lookup(keys, &like)))
            g_hash_table_add(keys, likes[i] = g_memdup2(&like, sizeof like));
        likes[i]->count++;
        likes[i]->has_pattern |= entry->folded;
    }
    for (size_t i = 0; i < entries->len; i++)
        if (likes[i] && likes[i]->first != entries->pdata[i] &&
            (likes[i]->count > most || likes[i]->has_pattern))
            merge(likes[i]->first, entries->pdata[i]);
}

static void free_entry(void *entry) {
    g_free(((struct entry *)entry)->path);
    g_free(entry);
}

static void free_name(void *name) {
    g_free(((struct hr_file_name *)name)->path);
    g_free(name);
}

static const struct hr_file_name *name_of(struct entry *entry, GPtrArray *names) {
    while (entry->merged_into)
        entry = entry->merged_into;
    if (!entry->name) {
        struct hr_file_name name = {g_strdup(entry->path), entry->folded, names->len};
        g_ptr_array_add(names, entry->name = g_memdup2(&name, sizeof name));
    }
    return entry->name;
}

static size_t *find_first_rows(const struct hr_run_model *run) {
    size_t *first_rows = g_new0(size_t, run->rank_count + 1);
    HR_EACH(file, &run->profile, files)
        first_rows[hr_run_rank(run, file->rank) - run->ranks + 1]++;
    for (size_t i = 0; i < run->rank_count; i++)
        first_rows[i + 1] += first_rows[i];
    return first_rows;
}

static void *name_all(const struct hr_run_model *run) {
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(free_entry);
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
    HR_EACH(file, &run->profile, files) {
        struct entry *entry = g_hash_table_lookup(by_path, file->path);
        if (!entry) {
            g_ptr_array_add(entries, entry = g_new0(struct entry, 1));
            entry->path = g_strdup(file->path);
            g_hash_table_insert(by_path, (void *)file->path, entry);
        }
        entry->folded |= file->folded > 0;
    }
    fold(entries, by_shape, HR_MOST_LIKE_NAMES);
    /* A rank that has made a pattern by length has this many such names beside it. */
    fold(entries, by_length, HR_MOST_NAMES_OF_ONE_LENGTH - 1);
    fold(entries, by_text, 1);
    struct hr_file_names *names = g_new(struct hr_file_names, 1);
    *names = (struct hr_file_names){g_ptr_array_new_with_free_func(free_name),
                                    g_new(const struct hr_file_name *, run->profile.files.count),
                                    find_first_rows(run)};
    HR_EACH(file, &run->profile, files)
        names->of_row[file - run->profile.files.rows] =
            name_of(g_hash_table_lookup(by_path, file->path), names->all);
    return names;
}

static void free_names(void *pointer) {
    struct hr_file_names *names = pointer;
    g_ptr_array_unref(names->all);
    g_free(names->of_row);
    g_free(names->first_rows);
    g_free(names);
}

const struct hr_file_names *hr_file_names_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "file names", name_all, free_names);
}

const struct hr_file *hr_file_of_rank(const struct hr_run_model *run,
                                      const struct hr_run_rank *rank, int32_t file) {
    const size_t *rows = &hr_file_names_of(run)->first_rows[rank - run->ranks];
    return file >= 0 && (size_t)file < rows[1] - rows[0] ? &run->profile.files.rows[rows[0] + file]
                                                         : NULL;
}

const char *hr_file_path_text(const struct hr_file_name *name) {
    return *name->path ? name->path : "(other files)";
}

const char *hr_file_name_text(const struct hr_file_name *name) {
    const char *last = hr_file_name(name->path);
    /* A launcher gives each rank a terminal such as /dev/pts/3, and "3" says nothing. */
    bool is_device =
        g_str_has_prefix(name->path, "/dev/") && !g_str_has_prefix(name->path, "/dev/shm/");
    return *last && strcmp(last, "*") != 0 && !is_device ? last : hr_file_path_text(name);
}
