#include "runtime/base/scopes.h"

#include "runtime/base/dynamic.h"
#include "runtime/base/loader.h"
#include "runtime/base/module_list.h"
#include "runtime/base/sanitizers.h"

#include <string.h>

/* The loader orders its writes by locks that a sanitizer does not see. */
#define READS_LOADER_MEMORY __attribute__((no_sanitize("address", "thread")))

enum { MOST_DEPENDENCIES = 512 };

struct query {
    void *(*search)(const struct query *);
    const char *name, *version, *prefix;
    const void *address, *section;
    void *found;
};

static int run_search(struct dl_phdr_info *first, size_t size, void *argument) {
    (void)first, (void)size;
    struct query *query = argument;
    query->found = query->search(query);
    /* A runtime of another maker has the same function under a version of its own. */
    if (!query->found && query->version) {
        query->version = NULL;
        query->found = query->search(query);
    }
    return 1;
}

/* The search runs inside dl_iterate_phdr, so that no module is unloaded under it. */
static void *answer(struct query query) {
    hr_sanitizer_look_away(true);
    hr_each_module(run_search, &query);
    hr_sanitizer_look_away(false);
    return query.found;
}

static void *definition(struct hr_image image, const char *name, const char *version) {
    if (image.section == _DYNAMIC)
        return NULL;
    struct hr_dynamic dynamic = hr_dynamic_in(image);
    const ElfW(Sym) *symbol = hr_definition(&dynamic, name, version);
    if (!symbol)
        return NULL;
    uintptr_t address = image.bias + symbol->st_value;
    bool is_indirect = ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
    return is_indirect ? ((void *(*)(void))address)() : (void *)address;
}

struct module_search {
    bool (*matches)(const struct dl_phdr_info *, const void *wanted);
    const void *wanted;
    struct hr_image found;
};

static int match_module(struct dl_phdr_info *module, size_t size, void *argument) {
    (void)size;
    struct module_search *search = argument;
    if (!search->matches(module, search->wanted))
        return 0;
    search->found = hr_image_of(module);
    return 1;
}

/* The result has no section if no module matches. */
static struct hr_image first_module(bool (*matches)(const struct dl_phdr_info *, const void *),
                                    const void *wanted) {
    struct module_search search = {.matches = matches, .wanted = wanted};
    dl_iterate_phdr(match_module, &search);
    return search.found;
}

static bool holds(const struct dl_phdr_info *module, const void *address) {
    return hr_segment_at(module, (uintptr_t)address - module->dlpi_addr);
}

/* The program is left out: its own definitions stand in front of ours, and may call them. */
static bool is_library_holding(const struct dl_phdr_info *module, const void *address) {
    return *module->dlpi_name && holds(module, address);
}

static bool is_library_defining(const struct dl_phdr_info *module, const void *name) {
    return *module->dlpi_name && definition(hr_image_of(module), name, NULL);
}

static bool is_named(const struct dl_phdr_info *module, const void *needed) {
    const char *soname = hr_dynamic_of(module).soname;
    const char *file = strrchr(needed, '/');
    return (soname && strcmp(soname, needed) == 0) ||
           strcmp(basename(module->dlpi_name), file ? file + 1 : needed) == 0;
}

static void *search_anywhere(const struct query *query) {
    return definition(first_module(is_library_defining, query->name), query->name, NULL);
}

/* Breadth first, as the loader goes. */
static void *search_dependencies(const struct query *query,
                                 void *(*look)(struct hr_image, const struct query *)) {
    struct hr_image queue[MOST_DEPENDENCIES];
    queue[0] = first_module(is_library_holding, query->address);
    for (size_t next = 0, count = queue[0].section != NULL; next < count; next++) {
        void *found = look(queue[next], query);
        if (found)
            return found;
        const char *names = hr_dynamic_in(queue[next]).names;
        for (const ElfW(Dyn) *entry = queue[next].section; entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag != DT_NEEDED || count == HR_LENGTH(queue))
                continue;
            struct hr_image needed = first_module(is_named, names + entry->d_un.d_val);
            bool is_new = needed.section;
            for (size_t i = 0; is_new && i < count; i++)
                is_new = queue[i].section != needed.section;
            if (is_new)
                queue[count++] = needed;
        }
    }
    return NULL;
}

static void *definition_in(struct hr_image module, const struct query *query) {
    return definition(module, query->name, query->version);
}

static void *search_beside(const struct query *query) {
    return search_dependencies(query, definition_in);
}

static void *wanted_section(struct hr_image module, const struct query *query) {
    return module.section == query->section ? (void *)module.section : NULL;
}

static void *search_for_module(const struct query *query) {
    return search_dependencies(query, wanted_section);
}

bool hr_is_loaded_with(struct hr_image module, const void *address) {
    return answer((struct query){search_for_module, .address = address, .section = module.section});
}

/* Only glibc's private data says which libraries were loaded with RTLD_GLOBAL. These mirror its
 * r_scope_elem and the start of its _rtld_global, and are checked before they are trusted. */
struct scope {
    struct link_map *volatile *volatile modules;
    volatile unsigned count;
};

struct first_namespace {
    struct link_map *program;
    unsigned module_count;
    const struct scope *global_scope; /* A member of the program's link map. */
};

static READS_LOADER_MEMORY void *find_global_scope(const struct query *unused) {
    enum { MOST_LINK_MAP_BYTES = 2048 };
    (void)unused;
    const struct first_namespace *loader = search_anywhere(&(struct query){.name = "_rtld_global"});
    if (!loader || !loader->program ||
        (uintptr_t)loader->global_scope - (uintptr_t)loader->program > MOST_LINK_MAP_BYTES)
        return NULL;
    const struct scope *scope = loader->global_scope;
    return scope->count && scope->modules && scope->modules[0] == loader->program ? (void *)scope
                                                                                  : NULL;
}

/* Another thread's dlopen may move the array, so an entry counts only if it has not moved. */
static READS_LOADER_MEMORY struct hr_image member_of(const struct scope *scope, unsigned position) {
    while (position < scope->count) {
        struct link_map *volatile *modules = scope->modules;
        const struct link_map *module = modules[position];
        if (modules == scope->modules)
            return (struct hr_image){module->l_ld, module->l_addr};
    }
    return (struct hr_image){0};
}

static void *search_global_scope(const struct query *query) {
    bool is_after_us = false;
    struct hr_image module;
    for (unsigned i = 0; (module = member_of(query->address, i)).section; i++) {
        void *found = is_after_us ? definition(module, query->name, query->version) : NULL;
        if (found)
            return found;
        is_after_us |= module.section == _DYNAMIC;
    }
    return NULL;
}

void *hr_global_symbol(const char *name, const char *version) {
    static const void *scope;
    if (!HR_LOAD(scope))
        HR_STORE(scope, answer((struct query){.search = find_global_scope}));
    if (!HR_LOAD(scope))
        return hr_next_version(name, version);
    return answer((struct query){search_global_scope, name, version, .address = HR_LOAD(scope)});
}

void *hr_version_beside(const char *name, const char *version, const void *address) {
    return answer((struct query){search_beside, name, version, .address = address});
}

void *hr_symbol_beside(const char *name, const void *address) {
    return hr_version_beside(name, NULL, address);
}

void *hr_symbol_for_caller(const char *name, const void *caller) {
    void *symbol = hr_global_symbol(name, NULL);
    if (!symbol)
        symbol = hr_symbol_beside(name, caller);
    /* A tail call hides its caller. */
    return symbol ? symbol : answer((struct query){.search = search_anywhere, .name = name});
}

static READS_LOADER_MEMORY void *search_relocations(const struct query *query,
                                                    struct hr_image caller, const ElfW(Rela) * all,
                                                    size_t first, size_t end) {
    struct hr_dynamic dynamic = hr_dynamic_in(caller);
    size_t prefix_length = strlen(query->prefix);
    for (size_t i = first; i < end; i++) {
        const ElfW(Sym) *symbol = &dynamic.symbols[ELF64_R_SYM(all[i].r_info)];
        uintptr_t slot = caller.bias + all[i].r_offset;
        if (symbol->st_shndx != SHN_UNDEF || slot % sizeof(void *) != 0 ||
            strncmp(dynamic.names + symbol->st_name, query->prefix, prefix_length) != 0)
            continue;
        /* A lazy reference that is not bound yet points into the caller itself. */
        struct hr_image target = first_module(is_library_holding, *(void *volatile *)slot);
        void *found =
            target.section != caller.section ? definition(target, query->name, NULL) : NULL;
        if (found)
            return found;
    }
    return NULL;
}

static void *search_bound_libraries(const struct query *query) {
    struct hr_image caller = first_module(holds, query->address);
    struct hr_dynamic dynamic = hr_dynamic_in(caller);
    void *found = search_relocations(query, caller, dynamic.calls, 0, dynamic.call_count);
    return found ? found
                 : search_relocations(query, caller, dynamic.relocations, dynamic.relative_count,
                                      dynamic.relocation_count);
}

void *hr_symbol_in_bound_library(const char *name, const char *prefix, const void *caller) {
    return answer(
        (struct query){search_bound_libraries, name, .prefix = prefix, .address = caller});
}

static void *search_versioned(const struct query *query) {
    struct hr_dynamic dynamic = hr_dynamic_in(first_module(holds, query->address));
    const ElfW(Sym) *symbol = hr_definition(&dynamic, query->name, NULL);
    return symbol && hr_version_of(&dynamic, symbol) ? (void *)symbol : NULL;
}

bool hr_has_version(const char *name, const void *address) {
    return answer((struct query){search_versioned, name, .address = address});
}
