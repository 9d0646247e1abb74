#include "runtime/core/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The linker's names for the start of our library, and for a table that follows its code. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));

uint64_t hr_unload_calls;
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

static void *symbol_in(const char *path, const char *name) {
    void *module = *path ? without_error(dlopen(path, RTLD_LAZY | RTLD_NOLOAD)) : NULL;
    if (!module)
        return NULL;
    void *symbol = without_error(dlsym(module, name));
    __typeof__(&dlclose) release = HR_NEXT(dlclose);
    if (release)
        release(module);
    return hr_is_own_code(symbol) ? NULL : symbol;
}

void *hr_symbol_beside(const char *name, const void *address) {
    Dl_info module;
    return dladdr(address, &module) ? symbol_in(module.dli_fname, name) : NULL;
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
        if (!dl_iterate_phdr(copy_nth_path, &module))
            break;
        symbol = symbol_in(module.path, name);
    }
    return symbol;
}

void hr_loader_start(void) {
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
