#include "runtime/process/regions_ahead.h"

#include "runtime/base/dynamic.h"
#include "runtime/base/module_list.h"
#include "runtime/base/scopes.h"

#include <string.h>

/* Every OpenMP runtime that we measure defines it, and so do we. */
static const char LANDMARK[] = "GOMP_parallel";

/* Compilers start regions with the first three. The rest can bring in more code. */
static bool may_lead_to_a_region(const char *name) {
    static const char *const starts[] = {
        "GOMP_parallel", "__kmpc_fork", "__kmpc_serialized_parallel", "dlopen", "dlmopen",
        "dlsym",         "dlvsym"};
    for (size_t i = 0; i < HR_LENGTH(starts); i++)
        if (*name == *starts[i] && strncmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static int imports_a_way_in(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    struct hr_dynamic dynamic = hr_dynamic_of(module);
    if (!dynamic.symbols || (*module->dlpi_name && hr_definition(&dynamic, LANDMARK, NULL)))
        return false;
    /* The relocations name all that it imports, which a hash table does not always count. */
    for (size_t i = dynamic.relative_count; i < dynamic.relocation_count + dynamic.call_count;
         i++) {
        const ElfW(Rela) *relocation = i < dynamic.relocation_count
                                           ? &dynamic.relocations[i]
                                           : &dynamic.calls[i - dynamic.relocation_count];
        const ElfW(Sym) *symbol = &dynamic.symbols[ELF64_R_SYM(relocation->r_info)];
        if (symbol->st_shndx == SHN_UNDEF && may_lead_to_a_region(dynamic.names + symbol->st_name))
            return true;
    }
    return false;
}

bool hr_may_reach_a_region(void) {
    return hr_global_symbol(LANDMARK, NULL) && hr_each_module(imports_a_way_in, NULL);
}
