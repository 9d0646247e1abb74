#include "runtime/base/loader.h"

#include "runtime/base/dynamic.h"
#include "runtime/base/module_list.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The linker's names for the start of our library, and for a table that follows its code. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));

/* And for the ends of the section that HR_DECLARE_NEXT fills. */
extern struct hr_next __start_hr_next_functions[] __attribute__((visibility("hidden")));
extern struct hr_next __stop_hr_next_functions[] __attribute__((visibility("hidden")));

static char own_path[PATH_MAX];

bool hr_is_own_code(const void *address) {
    return (uintptr_t)address >= (uintptr_t)__ehdr_start &&
           (uintptr_t)address < (uintptr_t)_DYNAMIC;
}

/* A failed look-up of ours must not show in the program's dlerror. */
static void *without_error(void *result) {
    if (!result)
        dlerror();
    return result;
}

void *hr_next_symbol(const char *name) { return without_error(dlsym(RTLD_NEXT, name)); }

/* dlsym may give an old version, and dlvsym passes over another tool that has no versions. */
static void *version_in(void *scope, const char *name, const char *version) {
    void *first = without_error(dlsym(scope, name));
    void *exact = version ? without_error(dlvsym(scope, name, version)) : NULL;
    return !exact || exact == first || (first && !hr_has_version(first)) ? first : exact;
}

void *hr_next_version(const char *name, const char *version) {
    return version_in(RTLD_NEXT, name, version);
}

void *hr_look_up_next(struct hr_next *next) {
    void *function = hr_next_version(next->name, next->version);
    HR_STORE(next->function, function);
    return function;
}

static void *symbol_in(const char *path, const char *name, const char *version) {
    void *module = *path ? without_error(dlopen(path, RTLD_LAZY | RTLD_NOLOAD)) : NULL;
    if (!module)
        return NULL;
    void *symbol = version_in(module, name, version);
    __typeof__(&dlclose) release = HR_NEXT(dlclose);
    if (release)
        release(module);
    return hr_is_own_code(symbol) ? NULL : symbol;
}

void *hr_version_beside(const char *name, const char *version, const void *address) {
    Dl_info module;
    return dladdr(address, &module) ? symbol_in(module.dli_fname, name, version) : NULL;
}

void *hr_symbol_beside(const char *name, const void *address) {
    return hr_version_beside(name, NULL, address);
}

struct nth_module {
    int to_skip;
    char path[PATH_MAX];
};

static int copy_nth_path(struct dl_phdr_info *module, size_t size, void *argument) {
    (void)size;
    struct nth_module *wanted = argument;
    if (wanted->to_skip-- > 0)
        return 0;
    snprintf(wanted->path, sizeof wanted->path, "%s", module->dlpi_name);
    return 1;
}

void *hr_symbol_for_caller(const char *name, const void *caller) {
    void *symbol = hr_next_symbol(name);
    if (!symbol)
        symbol = hr_symbol_beside(name, caller);
    /* A tail call hides its caller. dlopen may not be called from inside the iteration. */
    for (int position = 1; !symbol; position++) {
        struct nth_module module = {.to_skip = position};
        if (!hr_each_module(copy_nth_path, &module))
            break;
        symbol = symbol_in(module.path, name, NULL);
    }
    return symbol;
}

void hr_loader_start(void) {
    for (struct hr_next *next = __start_hr_next_functions; next < __stop_hr_next_functions; next++)
        hr_look_up_next(next);
    Dl_info own_library;
    if (dladdr(own_path, &own_library) && !realpath(own_library.dli_fname, own_path))
        snprintf(own_path, sizeof own_path, "%s", own_library.dli_fname);
}

const char *hr_own_file(const char *relative, char path[PATH_MAX]) {
    const char *slash = strrchr(own_path, '/');
    snprintf(path, PATH_MAX, "%.*s%s", slash ? (int)(slash + 1 - own_path) : 0, own_path, relative);
    return path;
}

void *hr_load_plugin(const char *file, const char *symbol, struct hr_error *error) {
    char relative[64], path[PATH_MAX];
    snprintf(relative, sizeof relative, "headroom/%s", file);
    void *plugin = dlopen(hr_own_file(relative, path), RTLD_NOW | RTLD_LOCAL);
    void *entry = plugin ? dlsym(plugin, symbol) : NULL;
    if (!entry)
        hr_fail(error, "%s", dlerror());
    return entry;
}
