#include "runtime/format/hdf5/library.h"

#include <string.h>
#include <unistd.h>

/* Returns the entry that it replaced, or NULL. Unlike setenv, this is safe while other threads of
 * the program read the environment. */
static char *replace_variable(const char *prefix, char *entry) {
    for (char **at = environ; at && *at; at++)
        if (strncmp(*at, prefix, strlen(prefix)) == 0)
            return __atomic_exchange_n(at, entry, __ATOMIC_RELAXED);
    return NULL;
}

/* As it starts, the library loads the plugins that these name, and fails if one is missing. */
void hr_start_hdf5(void) {
    static char no_connector[] = "HDF5_VOL_CONNECTOR=", no_driver[] = "HDF5_DRIVER=";
    char *connector = replace_variable(no_connector, no_connector);
    char *driver = replace_variable(no_driver, no_driver);
    H5open();
    if (connector)
        replace_variable(no_connector, connector);
    if (driver)
        replace_variable(no_driver, driver);
}

/* The program may have started the same library, with other defaults. */
hid_t hr_native_access(void) {
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 12, 0)
    H5Pset_vol(access, H5VL_NATIVE, NULL);
#endif
    H5Pset_fapl_sec2(access);
    return access;
}
