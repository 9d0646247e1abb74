/* A library that is loaded with RTLD_DEEPBIND finds MPI and libgomp ahead of our forwarders. Where
 * those lead to the very same functions, its references are bound to them instead. A library that
 * has a copy of its own keeps it, and probes/unseen tells of its calls. */
#include "runtime/base/arch/arch.h"
#include "runtime/base/loader.h"
#include "runtime/base/module_list.h"
#include "runtime/base/own_stack.h"
#include "runtime/base/references.h"
#include "runtime/base/scopes.h"
#include "runtime/process/start.h"
#include "runtime/threads/stage.h"

#include <dlfcn.h>
#include <string.h>

struct load {
    size_t older_modules; /* New ones come after them in the loader's list. */
    const void *library;  /* An address in the one that was asked for. */
};

static void *forwarder_of(const char *name) {
    if (strncmp(name + (*name == 'P'), "MPI", strlen("MPI")) != 0 &&
        strncmp(name, "GOMP_", strlen("GOMP_")) != 0)
        return NULL;
    struct hr_dynamic ours = hr_dynamic_in(hr_own_image());
    const ElfW(Sym) *symbol = hr_definition(&ours, name, NULL);
    return symbol ? (void *)(hr_own_image().bias + symbol->st_value) : NULL;
}

/* In a build with AddressSanitizer, some relocations lie in what it takes for padding. */
static __attribute__((no_sanitize_address)) void
rebind_if_same(const struct load *load, const struct dl_phdr_info *module,
               const struct hr_dynamic *dynamic, const ElfW(Rela) * relocation, bool is_call) {
    const ElfW(Sym) *symbol = &dynamic->symbols[ELF64_R_SYM(relocation->r_info)];
    const char *name = dynamic->names + symbol->st_name;
    void *forwarder = symbol->st_shndx == SHN_UNDEF ? forwarder_of(name) : NULL;
    if (!forwarder || relocation->r_offset % sizeof(void *) != 0)
        return;
    void *target = *(void **)(module->dlpi_addr + relocation->r_offset);
    /* A lazy reference that is not bound yet points into its own module. */
    if (is_call && hr_segment_at(module, (uintptr_t)target - module->dlpi_addr))
        target = hr_symbol_beside(name, load->library);
    if (target && target == hr_global_symbol(name, NULL))
        hr_rebind(module, relocation->r_offset, forwarder);
}

static int rebind_module(struct dl_phdr_info *module, size_t size, void *argument) {
    (void)size;
    struct load *load = argument;
    if (load->older_modules > 0) {
        load->older_modules--;
        return 0;
    }
    /* Any other is from another thread's dlopen, which may still be relocating it. */
    if (!hr_is_loaded_with(hr_image_of(module), load->library))
        return 0;
    struct hr_dynamic dynamic = hr_dynamic_of(module);
    for (size_t i = 0; i < dynamic.call_count; i++)
        rebind_if_same(load, module, &dynamic, &dynamic.calls[i], true);
    for (size_t i = dynamic.relative_count; i < dynamic.relocation_count; i++)
        if (hr_relocates_address(&dynamic.relocations[i]))
            rebind_if_same(load, module, &dynamic, &dynamic.relocations[i], false);
    return 0;
}

static void rebind_new_modules(void *load) { hr_each_module(rebind_module, load); }

static int count_module(struct dl_phdr_info *module, size_t size, void *load) {
    (void)module, (void)size;
    ((struct load *)load)->older_modules++;
    return 0;
}

static void count_older_modules(void *load) { hr_each_module(count_module, load); }

static void *open_and_rebind(const char *path, int flags) {
    struct load load = {0};
    hr_call_uninterrupted(count_older_modules, &load);
    struct link_map *library = HR_NEXT(dlopen)(path, flags); /* That is what glibc's handles are. */
    if (library) {
        load.library = library->l_ld;
        hr_call_uninterrupted(rebind_new_modules, &load);
    }
    return library;
}

/* Where the loader looks for a bare name, or for one with $ORIGIN, depends on who calls it. */
static bool is_plain_path(const char *path) {
    return path && strchr(path, '/') && !strchr(path, '$');
}

/* Our dlopen jumps to what this returns, so the C library's still sees the program as its caller.
 */
__typeof__(&dlopen) hr_choose_dlopen(const char *path, int flags);
__typeof__(&dlopen) hr_choose_dlopen(const char *path, int flags) {
    if (!(flags & RTLD_DEEPBIND) || !is_plain_path(path))
        return HR_NEXT(dlopen);
    hr_begin_process();
    return hr_may_measure() ? open_and_rebind : HR_NEXT(dlopen);
}
