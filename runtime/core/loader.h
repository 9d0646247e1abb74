/* Finds the functions that we stand in front of, and our own plugins. */
#ifndef HR_LOADER_H
#define HR_LOADER_H

#include "runtime/core/base.h"
#include "runtime/profile/error.h"

#include <limits.h>

/* The next definition in the global scope, or NULL. Allocates nothing when there is one. */
void *hr_next_symbol(const char *name);

/* The same, looked up once for each place where it is written. */
#define HR_NEXT(function)                                                                          \
    __extension__({                                                                                \
        static void *cached;                                                                       \
        void *found = HR_LOAD(cached);                                                             \
        if (HR_UNLIKELY(!found)) {                                                                 \
            found = hr_next_symbol(#function);                                                     \
            HR_STORE(cached, found);                                                               \
        }                                                                                          \
        (__typeof__(&function))found;                                                              \
    })

/* The definition in the module that holds `address` or in its dependencies, or NULL. This reaches
 * libraries that were loaded privately, as Python's extensions are. */
void *hr_symbol_beside(const char *name, const void *address);

/* The definition that `caller` would have reached without us; failing that, any; or NULL. */
void *hr_symbol_for_caller(const char *name, const void *caller);

/* Whether an address is in libheadroom.so. */
bool hr_is_own_code(const void *address);

/* Counts calls of dlclose, in every process: after one, an address may be another module's. */
extern uint64_t hr_unload_calls;

/* The path of a file given relative to the folder of libheadroom.so. */
const char *hr_own_file(const char *relative, char path[PATH_MAX]);

/* Loads lib/headroom/<file> out of the program's symbol scope, and returns its `symbol`. */
HR_EXPORT void *hr_load_plugin(const char *file, const char *symbol, struct hr_error *error);

/* Remembers where libheadroom.so is, before the program can change folder. */
void hr_loader_start(void);

#endif
