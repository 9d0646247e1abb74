/* Finds the functions that we stand in front of, and our own plugins. */
#ifndef HR_LOADER_H
#define HR_LOADER_H

#include "runtime/base/base.h"
#include "runtime/format/error.h"

#include <limits.h>

/* The next definition in the global scope, or NULL. Allocates nothing when there is one. It uses
 * dlsym, so a wrapper asks scopes.h instead. */
void *hr_next_symbol(const char *name);

/* The same, as a reference to one version of the name would find it. NULL asks for no version. */
void *hr_next_version(const char *name, const char *version);

struct hr_next {
    _Alignas(32) void *function;
    const char *name, *version;
};

/* Sets `function` and returns it. */
void *hr_look_up_next(struct hr_next *next);

/* Declares a struct hr_next that is looked up at load. Later, dlsym would not be safe in a signal
 * handler, and would wait for any constructor that another thread's dlopen is running. */
#define HR_DECLARE_NEXT(variable, name, version)                                                   \
    static struct hr_next variable                                                                 \
        __attribute__((section("hr_next_functions"))) = {NULL, name, version}

/* The next definition of a function of the C library's. */
#define HR_NEXT_VERSION(name, version)                                                             \
    __extension__({                                                                                \
        HR_DECLARE_NEXT(next_one, #name, version);                                                 \
        void *found = HR_LOAD(next_one.function);                                                  \
        (__typeof__(&name))(HR_UNLIKELY(!found) ? hr_look_up_next(&next_one) : found);             \
    })
#define HR_NEXT(name) HR_NEXT_VERSION(name, NULL)

/* Begins the definition of a wrapper that only references to one version of `name` reach. Callers
 * of another version, whose arguments may differ, pass us by. versions.map lists the versions. */
#define HR_EXPORT_VERSION(wrapper, name, version)                                                  \
    __asm__(".symver " #wrapper ", " #name "@" version);                                           \
    HR_EXPORT

enum { HR_MOST_KEPT_LIBRARIES = 64 };

/* Keeps the library that holds `address` loaded for good. Pinning it takes the loader's lock, so
 * that is left to hr_pin_kept_libraries, which dlclose calls first. */
void hr_keep_loaded(const void *address);
void hr_pin_kept_libraries(void);

/* Whether an address is in libheadroom.so. */
bool hr_is_own_code(const void *address);

/* Says where libheadroom.so is, in a program of ours that has not loaded it. */
void hr_set_library_path(const char *path);

/* The path of a file given relative to the folder of libheadroom.so. */
const char *hr_own_file(const char *relative, char path[PATH_MAX]);

/* Whether a library that was loaded by this path is in lib/headroom. */
bool hr_is_own_plugin(const char *path);

/* Loads lib/headroom/<file> out of the program's symbol scope, and returns its `symbol`. */
HR_EXPORT void *hr_load_plugin(const char *file, const char *symbol, struct hr_error *error);

/* The same, but its libraries bind each function at its first call, which halves the look-ups for
 * HDF5. Not for code that runs in a signal handler or in our own thread. */
HR_EXPORT void *hr_load_plugin_lazily(const char *file, const char *symbol, struct hr_error *error);

/* Remembers where libheadroom.so is, before the program can change folder, and looks up the C
 * library's functions. */
void hr_loader_start(void);

#endif
