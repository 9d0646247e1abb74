#include "postproc/launch/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/file.h>
#include <unistd.h>

#define NAME_START ".headroom-run-"

struct hr_ledger hr_ledger_open(const char *output) {
    g_autofree char *beside = g_path_get_dirname(output);
    const char *folders[] = {beside, g_get_tmp_dir()};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        char *path = g_build_filename(folders[i], NAME_START "XXXXXX", NULL);
        int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
        if (descriptor >= 0) {
            flock(descriptor, LOCK_EX | LOCK_NB);
            return (struct hr_ledger){path, descriptor};
        }
        g_free(path);
    }
    return (struct hr_ledger){NULL, -1};
}

GPtrArray *hr_ledger_texts(const char *path, char letter) {
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *records = NULL;
    gsize size = 0;
    if (!path || !g_file_get_contents(path, &records, &size, NULL))
        return texts;
    for (const char *record = records; record < records + size; record += strlen(record) + 1)
        if (record[0] == letter &&
            !g_ptr_array_find_with_equal_func(texts, record + 1, g_str_equal, NULL))
            g_ptr_array_add(texts, g_strdup(record + 1));
    return texts;
}

void hr_ledger_remove(struct hr_ledger *ledger) {
    if (!ledger->path)
        return;
    close(ledger->descriptor);
    unlink(ledger->path);
    g_clear_pointer(&ledger->path, g_free);
}

/* By the last part of the name, since the folder may have moved. */
static bool lists(const char *path, char letter, const char *spool) {
    g_autofree char *base = g_path_get_basename(spool);
    g_autoptr(GPtrArray) spools = hr_ledger_texts(path, letter);
    for (guint i = 0; i < spools->len; i++)
        if (g_str_has_suffix(spools->pdata[i], base))
            return true;
    return false;
}

void hr_ledger_remove_abandoned(const char *spool) {
    g_autofree char *folder = g_path_get_dirname(spool);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!g_str_has_prefix(name, NAME_START) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        int descriptor = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
        if (descriptor < 0)
            continue;
        bool in_use = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        close(descriptor);
        if (!in_use && (lists(path, 'P', spool) || lists(path, 'T', spool)))
            unlink(path);
    }
}
