#include "postproc/analysis/sets/collect.h"

#include "postproc/store/failure.h"
#include "postproc/util/command_line.h"
#include "postproc/util/paths.h"
#include "runtime/format/spool.h"

#include <string.h>

struct hr_collection *hr_collection_new(void) {
    struct hr_collection *collection = g_new0(struct hr_collection, 1);
    collection->digests = g_ptr_array_new_with_free_func(hr_digest_free);
    collection->skipped = g_array_new(false, false, sizeof(struct hr_skipped));
    return collection;
}

void hr_collection_free(struct hr_collection *collection) {
    g_ptr_array_unref(collection->digests);
    g_array_unref(collection->skipped);
    g_free(collection);
}

void hr_skip(struct hr_collection *collection, const char *path, const char *reason) {
    struct hr_skipped skipped = {g_intern_string(path), g_intern_string(reason)};
    g_array_append_val(collection->skipped, skipped);
}

static struct hr_digest *read_profile(const char *path, const char *counts,
                                      struct hr_error *error) {
    g_autoptr(hr_run_model) run = hr_load_with_counts(path, counts, false, error);
    if (!run)
        return NULL;
    if (!run->timed || !(run->elapsed_s > 0)) {
        hr_fail(error, "%s %s", path,
                run->timed ? "has no measured time"
                           : "is from `headroom count`, whose times mean nothing");
        return NULL;
    }
    struct hr_digest *digest = hr_digest_new(run);
    digest->counts = g_intern_string(counts);
    if (!run->complete) {
        digest->failure = HR_FAILED_TO_RUN;
        digest->reason = "the profile is incomplete";
    }
    return digest;
}

static struct hr_digest *digest_of_failure(const char *path, const struct hr_failure *failure) {
    g_auto(GStrv) words = NULL;
    char **launched =
        g_shell_parse_argv(failure->command, NULL, &words, NULL) ? hr_skip_launcher(words) : NULL;
    g_autofree char *command = launched ? hr_quote_command(launched) : NULL;
    struct hr_digest *digest = g_new0(struct hr_digest, 1);
    digest->path = g_intern_string(path);
    digest->program = g_intern_string(hr_file_name(launched ? *launched : failure->program));
    digest->command = g_intern_string(command ? command : "");
    digest->name = digest->build_id = g_intern_string("");
    return digest;
}

/* A failed run that still wrote a profile is one run, not two. */
static bool read_failure(struct hr_collection *collection, guint first, const char *path,
                         struct hr_error *error) {
    struct hr_failure failure;
    bool read = hr_failure_read(path, &failure, error);
    struct hr_digest *digest = NULL;
    for (guint i = first; read && failure.profile && i < collection->digests->len; i++)
        if (!strcmp(hr_file_name(((struct hr_digest *)collection->digests->pdata[i])->path),
                    failure.profile))
            digest = collection->digests->pdata[i];
    if (read && !digest)
        g_ptr_array_add(collection->digests, digest = digest_of_failure(path, &failure));
    if (read) {
        digest->failure = g_intern_string(failure.status);
        digest->reason = g_intern_string(failure.reason);
    }
    hr_failure_clear(&failure);
    return read;
}

static bool add_file(struct hr_collection *collection, guint first, const char *path,
                     struct hr_error *error) {
    if (g_str_has_suffix(path, HR_FAILURE_SUFFIX))
        return read_failure(collection, first, path, error);
    struct hr_digest *digest = read_profile(path, collection->counts, error);
    if (digest)
        g_ptr_array_add(collection->digests, digest);
    return digest != NULL;
}

static bool is_spool(const char *path) { return strstr(hr_file_name(path), HR_SPOOL_INFIX); }

/* By name, so that a damaged one is noticed, or by content, as the user can choose any name. */
static bool is_of_a_run(const char *path) {
    if (is_spool(path) || g_str_has_suffix(path, HR_FAILURE_SUFFIX))
        return true;
    if (g_regex_match_simple("[.](h5|hdf5?)$", path, G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return !g_file_test(path, G_FILE_TEST_IS_DIR);
    return hr_is_hdf5(path);
}

/* Records come after the profiles that they may speak of. */
static int in_reading_order(const void *left, const void *right) {
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    int order = g_str_has_suffix(a, HR_FAILURE_SUFFIX) - g_str_has_suffix(b, HR_FAILURE_SUFFIX);
    return order ? order : strverscmp(a, b);
}

/* Reads the files of one folder, and adds its subfolders to `pending`. */
static void add_folder(struct hr_collection *collection, const char *root, const char *subfolder,
                       GPtrArray *pending) {
    g_autofree char *folder = g_build_filename(root, subfolder, NULL);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, &failure);
    if (!listing)
        hr_skip(collection, folder, failure->message);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (name[0] != '.')
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, in_reading_order);

    guint first = collection->digests->len;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        struct hr_error error;
        if (!is_of_a_run(path)) {
            /* A link could lead in a circle. */
            if (g_file_test(path, G_FILE_TEST_IS_DIR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
                g_ptr_array_add(pending, g_build_filename(subfolder, names->pdata[i], NULL));
        } else if (!add_file(collection, first, path, &error))
            hr_skip(collection, path, error.message);
    }
    for (guint i = first; i < collection->digests->len; i++)
        ((struct hr_digest *)collection->digests->pdata[i])->subfolder = g_intern_string(subfolder);
}

static bool add_named_file(struct hr_collection *collection, const char *path,
                           struct hr_error *error) {
    guint first = collection->digests->len;
    g_autofree char *record = g_strconcat(path, HR_FAILURE_SUFFIX, NULL);
    bool has_record = g_file_test(record, G_FILE_TEST_IS_REGULAR);
    if ((!has_record || g_file_test(path, G_FILE_TEST_EXISTS)) &&
        !add_file(collection, first, path, error))
        return false;
    if (has_record && !add_file(collection, first, record, error))
        return false;
    /* A record that names no profile is of an earlier run under this name. */
    g_ptr_array_set_size(collection->digests, (int)first + 1);
    ((struct hr_digest *)collection->digests->pdata[first])->subfolder = "";
    return true;
}

bool hr_collect(struct hr_collection *collection, const char *path, struct hr_error *error) {
    if (!g_file_test(path, G_FILE_TEST_IS_DIR) || is_spool(path))
        return add_named_file(collection, path, error);
    guint digests = collection->digests->len, skipped = collection->skipped->len;
    g_autoptr(GPtrArray) pending = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(pending, g_strdup(""));
    for (guint i = 0; i < pending->len; i++)
        add_folder(collection, path, pending->pdata[i], pending);
    if (collection->digests->len > digests)
        return true;
    if (collection->skipped->len == skipped)
        return hr_fail(error, "%s holds no profiles", path);
    return hr_fail(error, "%s holds no profile that can be used: %s", path,
                   g_array_index(collection->skipped, struct hr_skipped, skipped).reason);
}
