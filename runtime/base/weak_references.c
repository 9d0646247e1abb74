#include "runtime/base/weak_references.h"

#include "runtime/base/arch/arch.h"
#include "runtime/base/loader.h"
#include "runtime/base/module_list.h"
#include "runtime/base/references.h"
#include "runtime/base/scopes.h"

#include <errno.h>
#include <string.h>

static bool names_a_forwarder(const char *name) {
    static const char *const prefixes[] = {"MPI_",  "PMPI_", "MPIX_",  "PMPIX_",
                                           "GOMP_", "omp_",  "__kmpc_"};
    for (size_t i = 0; i < HR_LENGTH(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

/* dlsym would take the loader's two locks in the wrong order here. */
static int defines(struct dl_phdr_info *module, size_t size, void *name) {
    (void)size;
    return !hr_is_own_code(module->dlpi_phdr) && hr_defines(module, name);
}

/* In a build with AddressSanitizer, some relocations lie in what it takes for padding. */
static __attribute__((no_sanitize_address)) int clear_in_module(struct dl_phdr_info *module,
                                                                size_t size, void *unused) {
    (void)size, (void)unused;
    struct hr_dynamic dynamic = hr_dynamic_of(module);
    for (size_t i = dynamic.relative_count; i < dynamic.relocation_count; i++) {
        const ElfW(Rela) *relocation = &dynamic.relocations[i];
        if (!hr_relocates_address(relocation))
            continue;
        typedef const void *__attribute__((aligned(1))) unaligned_pointer;
        if (!hr_is_own_code(*(const unaligned_pointer *)(module->dlpi_addr + relocation->r_offset)))
            continue;
        const ElfW(Sym) *symbol = &dynamic.symbols[ELF64_R_SYM(relocation->r_info)];
        const char *name = dynamic.names + symbol->st_name;
        if (ELF64_ST_BIND(symbol->st_info) == STB_WEAK && symbol->st_shndx == SHN_UNDEF &&
            names_a_forwarder(name) && !dl_iterate_phdr(defines, (void *)name))
            hr_rebind(module, relocation->r_offset, NULL);
    }
    return 0;
}

void hr_clear_weak_references(void) { dl_iterate_phdr(clear_in_module, NULL); }

static __attribute__((constructor)) void on_load(void) {
    int saved = errno;
    hr_clear_weak_references();
    errno = saved;
}

struct binding {
    const void *inside, *library;
    bool (*is_required)(const char *name);
    const char *missing;
};

static __attribute__((no_sanitize_address)) void bind_each(struct binding *binding,
                                                           const struct dl_phdr_info *module,
                                                           const ElfW(Rela) * all, size_t count) {
    struct hr_dynamic dynamic = hr_dynamic_of(module);
    for (const ElfW(Rela) *relocation = all; relocation < all + count; relocation++) {
        const ElfW(Sym) *symbol = &dynamic.symbols[ELF64_R_SYM(relocation->r_info)];
        const char *name = dynamic.names + symbol->st_name;
        if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF ||
            *(const int64_t *)(module->dlpi_addr + relocation->r_offset) != relocation->r_addend ||
            !strcasestr(name, "mpi_"))
            continue;
        const char *found = hr_symbol_beside(name, binding->library);
        if (found)
            hr_rebind(module, relocation->r_offset, found + relocation->r_addend);
        else if (binding->is_required(name))
            binding->missing = name;
    }
}

static int bind_in_module(struct dl_phdr_info *module, size_t size, void *argument) {
    (void)size;
    struct binding *binding = argument;
    if (!hr_segment_at(module, (uintptr_t)binding->inside - module->dlpi_addr))
        return 0;
    struct hr_dynamic dynamic = hr_dynamic_of(module);
    bind_each(binding, module, dynamic.relocations, dynamic.relocation_count);
    if (dynamic.calls)
        bind_each(binding, module, dynamic.calls, dynamic.call_count);
    return 1;
}

const char *hr_bind_to_mpi(const void *inside, const void *library,
                           bool (*is_required)(const char *name)) {
    struct binding binding = {inside, library, is_required, NULL};
    hr_each_module(bind_in_module, &binding);
    return binding.missing;
}
