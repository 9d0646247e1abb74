/* Looks up symbols as the loader does, but without dlsym. That waits for any dlopen in progress,
 * whose constructors may be waiting for this thread, and it clears the program's dlerror.
 *
 * All of these hold the loader's list of modules for a moment, so the caller is as for
 * hr_each_module. None finds a definition of our own. A NULL version asks for the default one. */
#ifndef HR_SCOPES_H
#define HR_SCOPES_H

#include "runtime/base/dynamic.h"

/* The first definition after ours in the global scope, or NULL. */
void *hr_global_symbol(const char *name, const char *version);

/* The definition in the library that holds `address` or in its dependencies, or NULL. This reaches
 * libraries that were loaded privately, as Python's extensions are. */
void *hr_version_beside(const char *name, const char *version, const void *address);
void *hr_symbol_beside(const char *name, const void *address);

/* Whether a module is the library that holds `address`, or one of its dependencies. */
bool hr_is_loaded_with(struct hr_image module, const void *address);

/* The definition that `caller` would have reached without us; failing that, any; or NULL. */
void *hr_symbol_for_caller(const char *name, const void *caller);

/* Looks at what the loader has already bound for the module that holds `caller`. If a name that
 * starts with `prefix` leads to a library that defines `name`, returns that definition. */
void *hr_symbol_in_bound_library(const char *name, const char *prefix, const void *caller);

/* Whether the module that holds `address` defines `name` with a version. */
bool hr_has_version(const char *name, const void *address);

#endif
