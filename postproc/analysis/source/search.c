#include "postproc/analysis/source/search.h"

#include "postproc/symbols/languages.h"
#include "postproc/symbols/source_fit.h"
#include "postproc/util/paths.h"

#include <dirent.h>

/* Bounds on the work for a tree such as /, and for a path of a thousand folders. */
enum { MAX_TREE_ENTRIES = 200000, MAX_FOLDERS_UP = 6, MAX_TAIL_PARTS = 16 };

struct hr_source_search {
    const struct hr_run_model *run;
    char *const *trees;
    bool is_forced;
    GHashTable *namesakes; /* From a file name to its paths in the trees. NULL until needed. */
};

struct hr_source_search *hr_source_search_new(const struct hr_run_model *run,
                                              const struct hr_source_wishes *wishes) {
    struct hr_source_search search = {run, wishes->trees, wishes->is_forced, NULL};
    return g_memdup2(&search, sizeof search);
}

void hr_source_search_free(struct hr_source_search *search) {
    g_clear_pointer(&search->namesakes, g_hash_table_unref);
    g_free(search);
}

static void add_namesake(GHashTable *namesakes, char *path) {
    GPtrArray *paths = g_hash_table_lookup(namesakes, hr_file_name(path));
    if (!paths) {
        paths = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(namesakes, g_strdup(hr_file_name(path)), paths);
    }
    g_ptr_array_add(paths, path);
}

/* Breadth first, past hidden folders and links to folders. */
static GHashTable *list_trees(char *const *trees) {
    GHashTable *namesakes =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    for (; *trees; trees++)
        g_ptr_array_add(folders, g_canonicalize_filename(*trees, NULL));
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal); /* Trees may nest. */
    size_t entries = 0;
    for (guint i = 0; i < folders->len && entries < MAX_TREE_ENTRIES; i++) {
        DIR *folder =
            g_hash_table_add(listed, folders->pdata[i]) ? opendir(folders->pdata[i]) : NULL;
        for (struct dirent *entry;
             folder && entries < MAX_TREE_ENTRIES && (entry = readdir(folder)); entries++) {
            if (*entry->d_name == '.')
                continue;
            char *path = g_build_filename(folders->pdata[i], entry->d_name, NULL);
            if (entry->d_type == DT_DIR ||
                (entry->d_type == DT_UNKNOWN && g_file_test(path, G_FILE_TEST_IS_DIR) &&
                 !g_file_test(path, G_FILE_TEST_IS_SYMLINK)))
                g_ptr_array_add(folders, path);
            else
                add_namesake(namesakes, path);
        }
        if (folder)
            closedir(folder);
    }
    return namesakes;
}

/* NULL if there are none. */
static const GPtrArray *namesakes_of(struct hr_source_search *search, const char *file) {
    if (search->trees && !search->namesakes)
        search->namesakes = list_trees(search->trees);
    return search->trees ? g_hash_table_lookup(search->namesakes, hr_file_name(file)) : NULL;
}

/* How many folders two paths of one file name share at their ends. */
static int shared_folders(const char *a, const char *b) {
    int folders = 0;
    for (size_t i = strlen(a), j = strlen(b); i-- > 0 && j-- > 0 && a[i] == b[j];)
        folders += a[i] == '/';
    return folders;
}

/* Whether the path is more like that of another file of the profile, as b/util.c is no candidate
 * for a/util.c in a program that has both. */
static bool is_another_file(const struct hr_profile *profile, const char *path, const char *file) {
    int own = shared_folders(path, file);
    HR_EACH(function, profile, functions)
        if (shared_folders(path, function->file) > own)
            return true;
    HR_EACH(other, profile, source_files)
        if (shared_folders(path, other->file) > own)
            return true;
    return false;
}

/* The namesakes that could be this file, or NULL. The caller frees the array. */
static GPtrArray *candidates_for(struct hr_source_search *search, const char *file) {
    const GPtrArray *namesakes = namesakes_of(search, file);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (guint i = 0; namesakes && i < namesakes->len; i++)
        if (!is_another_file(&search->run->profile, namesakes->pdata[i], file))
            g_ptr_array_add(paths, namesakes->pdata[i]);
    return paths->len > 0 ? g_steal_pointer(&paths) : NULL;
}

static bool try_path(const char *path, const char *md5, struct hr_found_source *found) {
    g_autoptr(hr_source_text) text = hr_source_text_read(path, NULL);
    if (!text || !hr_source_text_has_md5(text, md5))
        return false;
    *found =
        (struct hr_found_source){HR_SOURCE_VERIFIED, NULL, g_strdup(path), g_steal_pointer(&text)};
    return true;
}

/* Joins each tail of the recorded path to a folder and to those above it. */
static bool try_around(const char *start, const struct hr_source_file *recorded,
                       struct hr_found_source *found) {
    g_autofree char *folder = g_canonicalize_filename(start, NULL);
    for (int up = 0; up <= MAX_FOLDERS_UP; up++) {
        int parts = 0;
        for (size_t at = strlen(recorded->file); at-- > 0 && parts < MAX_TAIL_PARTS;) {
            if (at > 0 && recorded->file[at - 1] != '/')
                continue;
            parts++;
            g_autofree char *path = g_build_filename(folder, recorded->file + at, NULL);
            if (try_path(path, recorded->md5, found))
                return true;
        }
        char *slash = strrchr(folder, '/');
        if (slash == folder)
            break;
        *slash = '\0';
    }
    return false;
}

static struct hr_found_source not_shown(enum hr_source_status status, const char *reason) {
    return (struct hr_found_source){status, reason, NULL, NULL};
}

static struct hr_found_source find_by_checksum(struct hr_source_search *search,
                                               const struct hr_source_file *recorded) {
    struct hr_found_source found;
    g_autofree char *beside_profile = g_path_get_dirname(search->run->path);
    for (char *const *tree = search->trees; tree && *tree; tree++)
        if (try_around(*tree, recorded, &found))
            return found;
    if (try_path(recorded->file, recorded->md5, &found) ||
        try_around(beside_profile, recorded, &found))
        return found;
    const GPtrArray *namesakes = namesakes_of(search, recorded->file);
    for (guint i = 0; namesakes && i < namesakes->len; i++)
        if (try_path(namesakes->pdata[i], recorded->md5, &found))
            return found;
    g_autoptr(GPtrArray) candidates = candidates_for(search, recorded->file);
    const char *why = NULL;
    g_autoptr(hr_source_text) other =
        hr_source_text_read(candidates ? candidates->pdata[0] : recorded->file, &why);
    if (why && !(candidates && candidates->len > 1))
        return not_shown(HR_SOURCE_UNREADABLE, why);
    if (candidates)
        return not_shown(HR_SOURCE_CHANGED, "has changed since the build: no file of its name "
                                            "under --source has the text that was built");
    if (other)
        return not_shown(HR_SOURCE_CHANGED, "has changed since the build");
    return not_shown(HR_SOURCE_MISSING,
                     search->trees
                         ? "is neither where it was built nor under --source"
                         : "is no longer where it was built. Name its tree with --source DIR");
}

/* The namesake whose path is most like the recorded one; NULL if two are as good. */
static const char *nearest_namesake(const GPtrArray *namesakes, const char *file) {
    const char *nearest = NULL;
    int most = -1;
    for (guint i = 0; i < namesakes->len; i++) {
        int folders = shared_folders(namesakes->pdata[i], file);
        if (folders >= most)
            nearest = folders > most ? namesakes->pdata[i] : NULL;
        most = MAX(most, folders);
    }
    return nearest;
}

static struct hr_source_text *read_code(const char *path, const char **why) {
    *why = "has no checksum in this profile, and is not named like source code";
    return hr_language_of(path) == HR_NO_KNOWN_LANGUAGE ? NULL : hr_source_text_read(path, why);
}

static struct hr_found_source refuse(enum hr_source_evidence evidence) {
    if (evidence == HR_SOURCE_NEWER)
        return not_shown(HR_SOURCE_CHANGED, "has changed since the build, or was at least touched: "
                                            "it is newer than the code that ran");
    return not_shown(HR_SOURCE_CHANGED,
                     "has changed since the build: it does not fit the lines of the code that ran");
}

/* Makes the judgement that the job could not make, on a file that the user has pointed to. */
static struct hr_found_source find_without_checksum(struct hr_source_search *search,
                                                    const struct hr_source_file *recorded) {
    if (recorded->evidence == HR_SOURCE_NEWER || recorded->evidence == HR_SOURCE_MISFIT)
        return refuse(recorded->evidence);
    if (!search->trees)
        return not_shown(
            HR_SOURCE_UNVERIFIED,
            "has no checksum in this profile. To vouch for it, name its tree with --source DIR");
    g_autoptr(GPtrArray) candidates = candidates_for(search, recorded->file);
    if (!candidates)
        return not_shown(HR_SOURCE_MISSING, "is not under --source");
    const char *path = nearest_namesake(candidates, recorded->file);
    if (!path)
        return not_shown(
            HR_SOURCE_UNVERIFIED,
            "has no checksum in this profile, and several files under --source could be it");
    const char *why = NULL;
    g_autoptr(hr_source_text) text = read_code(path, &why);
    if (!text)
        return not_shown(HR_SOURCE_UNREADABLE, why ? why : "is a link to nothing");
    bool confirmed = false;
    enum hr_source_evidence evidence = hr_judge_source(&search->run->profile, recorded->module,
                                                       recorded->file, text, NULL, &confirmed);
    if (evidence == HR_SOURCE_NEWER || evidence == HR_SOURCE_MISFIT)
        return refuse(evidence);
    if (!confirmed)
        return not_shown(HR_SOURCE_UNVERIFIED, "has no checksum in this profile, and nothing shows "
                                               "that the file of its name under --source is it");
    return (struct hr_found_source){
        HR_SOURCE_PLAUSIBLE,
        "has no checksum in this profile. It is shown because it is older than the code that ran "
        "and has its functions on the right lines",
        g_strdup(path), g_steal_pointer(&text)};
}

struct hr_found_source hr_find_source(struct hr_source_search *search,
                                      const struct hr_source_file *recorded) {
    struct hr_found_source found = *recorded->md5 ? find_by_checksum(search, recorded)
                                                  : find_without_checksum(search, recorded);
    g_autoptr(GPtrArray) candidates =
        search->is_forced && !found.text ? candidates_for(search, recorded->file) : NULL;
    const char *path = candidates ? nearest_namesake(candidates, recorded->file) : NULL,
               *why = NULL;
    if (path && (found.text = read_code(path, &why)))
        found.path = g_strdup(path);
    return found;
}
