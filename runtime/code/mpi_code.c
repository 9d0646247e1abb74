#include "runtime/code/mpi_code.h"

#include "runtime/base/dynamic.h"
#include "runtime/base/loader.h"
#include "runtime/base/mpi_exports.h"
#include "runtime/code/constants.h"

#include <string.h>

enum { MOST_FUNCTIONS = 2048 };

/* Those of the first MPI. A process has no use for two. */
static const struct hr_loaded_module *library;
static struct function { uint32_t offset, size : 31, is_wrapped : 1; } functions[MOST_FUNCTIONS];
static size_t function_count;
static bool has_static_mpi;

/* The wrappers of MPI_Type_free and its kin only keep track of handles. */
static bool is_wrapped(const struct hr_dynamic *ours, const char *name) {
    return hr_definition(ours, name, NULL) && !strstr(name, "_Type_");
}

void hr_note_if_mpi_code(const struct dl_phdr_info *info, const struct hr_loaded_module *module) {
    if (library || module->is_own || !hr_defines(info, HR_MPI_LANDMARK))
        return;
    struct hr_dynamic dynamic = hr_dynamic_of(info), ours = hr_dynamic_in(hr_own_image());
    size_t symbol_count = hr_symbol_count(&dynamic);
    for (size_t i = 0; i < symbol_count && function_count < MOST_FUNCTIONS; i++) {
        const ElfW(Sym) *symbol = &dynamic.symbols[i];
        const char *name = dynamic.names + symbol->st_name;
        if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
            strncmp(name, "PMPI_", strlen("PMPI_")) == 0)
            functions[function_count++] = (struct function){
                (uint32_t)symbol->st_value, (uint32_t)symbol->st_size, is_wrapped(&ours, name)};
    }
    HR_PUBLISH(library, module);
}

bool hr_mpi_is_loaded(void) { return HR_ACQUIRE(library); }

enum hr_mpi_function_kind hr_mpi_function_at(uintptr_t address) {
    const struct hr_loaded_module *module = HR_ACQUIRE(library);
    if (!module || !hr_module_holds(module, address))
        return HR_NO_MPI_FUNCTION;
    uintptr_t offset = address - HR_LOAD(module->bias);
    for (const struct function *function = functions; function < functions + function_count;
         function++)
        if (offset - function->offset < function->size)
            return function->is_wrapped ? HR_WRAPPED_MPI_FUNCTION : HR_LOCAL_MPI_FUNCTION;
    return HR_NO_MPI_FUNCTION;
}

/* Texts that only MPICH and Open MPI hold. They survive stripping. */
static bool holds_mpi(const struct hr_loaded_module *module) {
    return hr_has_constant(module, "MPIR_CVAR_BCAST_MIN_PROCS") ||
           hr_has_constant(module, "MPI_ERR_TRUNCATE: message truncated");
}

void hr_search_for_static_mpi(void) {
    static uint16_t searched;
    while (searched < hr_module_count() && !hr_mpi_is_loaded()) {
        const struct hr_loaded_module *module = hr_numbered_module(++searched);
        if (module->loaded && module->category == HR_CATEGORY_USER && holds_mpi(module))
            HR_STORE(has_static_mpi, true);
    }
}

bool hr_has_static_mpi(void) { return HR_LOAD(has_static_mpi); }

bool hr_is_unlisted_mpi(uintptr_t address) {
    const struct link_map *map = hr_link_map_at(address);
    if (!map || hr_module_at(address))
        return false;
    struct hr_dynamic dynamic = hr_dynamic_in((struct hr_image){map->l_ld, map->l_addr});
    return hr_definition(&dynamic, HR_MPI_LANDMARK, NULL) && !hr_is_own_code((const void *)address);
}
