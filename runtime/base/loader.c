#include "runtime/base/loader.h"

#include "runtime/base/own_stack.h"
#include "runtime/base/scopes.h"
#include "runtime/base/small_file.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The linker's names for the start of our library, and for a table that follows its code. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));

/* And for the ends of the section that HR_DECLARE_NEXT fills, which this layer alone lacks. */
extern struct hr_next __start_hr_next_functions[] __attribute__((weak, visibility("hidden")));
extern struct hr_next __stop_hr_next_functions[] __attribute__((weak, visibility("hidden")));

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

extern __typeof__(malloc) __libc_malloc;
extern __typeof__(calloc) __libc_calloc;
extern __typeof__(realloc) __libc_realloc;
extern __typeof__(free) __libc_free;

static bool has_plain_allocator(void) {
    return malloc == __libc_malloc && calloc == __libc_calloc && realloc == __libc_realloc &&
           free == __libc_free;
}

/* A tool that wraps the allocator may look each function up at its first call. A look-up frees the
 * message of a failed one, so if that first call came from a failure of ours, it would never end.
 */
static __attribute__((constructor(101))) void wake_allocator(void) {
    if (has_plain_allocator())
        return;
    int saved = errno;
    void *volatile blocks[] = {malloc(1), calloc(1, 1)};
    void *larger = realloc(blocks[0], 2);
    free(larger ? larger : blocks[0]);
    free(blocks[1]);
    errno = saved;
}

void *hr_next_symbol(const char *name) { return without_error(dlsym(RTLD_NEXT, name)); }

/* dlsym may give an old version, and dlvsym passes over another tool that has no versions. */
void *hr_next_version(const char *name, const char *version) {
    void *first = hr_next_symbol(name);
    void *exact = version ? without_error(dlvsym(RTLD_NEXT, name, version)) : NULL;
    return !exact || exact == first || (first && !hr_has_version(name, first)) ? first : exact;
}

void *hr_look_up_next(struct hr_next *next) {
    void *function = hr_next_version(next->name, next->version);
    HR_STORE(next->function, function);
    return function;
}

/* An address in each library that hr_keep_loaded was asked for and that is not yet pinned. */
static const void *to_pin[HR_MOST_KEPT_LIBRARIES];

void hr_keep_loaded(const void *address) {
    for (size_t i = 0; i < HR_LENGTH(to_pin); i++)
        if (__atomic_compare_exchange_n(&to_pin[i], &(const void *){NULL}, address, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return;
}

static void pin(void *entry) {
    const void **kept = entry, *address = HR_LOAD(*kept);
    Dl_info library;
    if (address && dladdr(address, &library))
        without_error(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE));
    /* Only now, so that another thread's dlclose cannot overtake the pinning. */
    __atomic_compare_exchange_n(kept, &address, NULL, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

void hr_pin_kept_libraries(void) {
    for (size_t i = 0; i < HR_LENGTH(to_pin); i++)
        if (HR_LOAD(to_pin[i]))
            hr_call_uninterrupted(pin, (void *)&to_pin[i]);
}

/* dladdr would go through all of our symbols. */
static int note_own_path(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    if (module->dlpi_addr != (uintptr_t)__ehdr_start)
        return 0;
    if (!realpath(module->dlpi_name, own_path))
        snprintf(own_path, sizeof own_path, "%s", module->dlpi_name);
    return 1;
}

void hr_loader_start(void) {
    for (struct hr_next *next = __start_hr_next_functions; next < __stop_hr_next_functions; next++)
        hr_look_up_next(next);
    dl_iterate_phdr(note_own_path, NULL);
}

void hr_set_library_path(const char *path) { snprintf(own_path, sizeof own_path, "%s", path); }

const char *hr_own_file(const char *relative, char path[PATH_MAX]) {
    const char *slash = strrchr(own_path, '/');
    snprintf(path, PATH_MAX, "%.*s%s", slash ? (int)(slash + 1 - own_path) : 0, own_path, relative);
    return path;
}

bool hr_is_own_plugin(const char *path) {
    char folder[PATH_MAX];
    hr_own_file("headroom/", folder);
    return strncmp(path, folder, strlen(folder)) == 0;
}

/* As while it is being installed, or on a disk that was full. The loader would map the missing part
 * all the same, and die of SIGBUS. It refuses a file that lacks even its headers. */
static bool is_cut_short(const char *path) {
    enum { MOST_SEGMENTS = 24 };
    struct {
        ElfW(Ehdr) header;
        ElfW(Phdr) segments[MOST_SEGMENTS];
    } start = {0};
    struct stat file;
    hr_read_file(path, (char *)&start, sizeof start);
    if (start.header.e_phoff != sizeof start.header || stat(path, &file) != 0)
        return false;
    for (int i = 0; i < start.header.e_phnum && i < MOST_SEGMENTS; i++)
        if (start.segments[i].p_offset + start.segments[i].p_filesz > (uint64_t)file.st_size)
            return true;
    return false;
}

static void *load_plugin(const char *file, int binding, const char *symbol,
                         struct hr_error *error) {
    char relative[2 * NAME_MAX], path[PATH_MAX];
    snprintf(relative, sizeof relative, "headroom/%s", file);
    if (is_cut_short(hr_own_file(relative, path))) {
        hr_fail(error, "%s: file too short", path);
        return NULL;
    }
    void *plugin = dlopen(path, binding | RTLD_LOCAL);
    void *entry = plugin ? dlsym(plugin, symbol) : NULL;
    if (!entry)
        hr_fail(error, "%s", dlerror());
    return entry;
}

void *hr_load_plugin(const char *file, const char *symbol, struct hr_error *error) {
    return load_plugin(file, RTLD_NOW, symbol, error);
}

void *hr_load_plugin_lazily(const char *file, const char *symbol, struct hr_error *error) {
    return load_plugin(file, RTLD_LAZY, symbol, error);
}
