/* A preload that makes any HDF5 start as those from 1.14 on do: it complains if the variables name
 * a connector or a driver for which there is no plugin. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static int is_set(const char *name) {
    const char *value = getenv(name);
    return value && *value;
}

int H5open(void) {
    static int has_started;
    if (!has_started++ && (is_set("HDF5_VOL_CONNECTOR") || is_set("HDF5_DRIVER")))
        fputs("HDF5 looked for a plugin\n", stderr);
    /* The library may be private to the caller. */
    Dl_info caller;
    dladdr(__builtin_return_address(0), &caller);
    int (*real)(void) = (int (*)(void))dlsym(RTLD_NEXT, "H5open");
    if (!real)
        real = (int (*)(void))dlsym(dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD), "H5open");
    return real();
}
