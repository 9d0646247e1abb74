#include "postproc/util/paths.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

const char *hr_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool hr_is_python_file(const char *path) { return g_str_has_suffix(path, ".py"); }

/* By the signature, since a profile too damaged to open may still be worth keeping. */
bool hr_is_hdf5(const char *path) {
    char start[sizeof HR_HDF5_SIGNATURE - 1];
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rb") : NULL;
    if (!file)
        return false;
    bool found = fread(start, sizeof start, 1, file) == 1 &&
                 memcmp(start, HR_HDF5_SIGNATURE, sizeof start) == 0;
    fclose(file);
    return found;
}

char *hr_installed_path(const char *relative) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *path = g_build_filename(self ? self : "/", "..", "..", relative, NULL);
    return g_canonicalize_filename(path, NULL);
}
