#include "postproc/symbols/allocations.h"

#include "postproc/symbols/instructions.h"

/* A function that is no longer than this, and allocates without freeing, is the program's own
 * allocator. */
enum { MOST_WRAPPER_BYTES = 256, MOST_CALLS = 4096, STUB_BYTES = 16 };

enum hr_allocator_role hr_allocator_role_of(const char *symbol) {
    static const struct {
        const char *name;
        enum hr_allocator_role role;
    } known[] = {{"malloc", HR_ALLOCATES},
                 {"calloc", HR_ALLOCATES},
                 {"realloc", HR_ALLOCATES},
                 {"posix_memalign", HR_ALLOCATES},
                 {"memalign", HR_ALLOCATES},
                 {"aligned_alloc", HR_ALLOCATES},
                 {"valloc", HR_ALLOCATES},
                 {"fftw_malloc", HR_ALLOCATES},
                 {"for_allocate", HR_ALLOCATES},
                 {"for_alloc_allocatable", HR_ALLOCATES},
                 {"free", HR_FREES},
                 {"cfree", HR_FREES},
                 {"malloc_trim", HR_FREES},
                 {"fftw_free", HR_FREES},
                 {"for_deallocate", HR_FREES},
                 {"for_dealloc_allocatable", HR_FREES}};
    if (g_str_has_prefix(symbol, "_Znw") || g_str_has_prefix(symbol, "_Zna"))
        return HR_ALLOCATES;
    if (g_str_has_prefix(symbol, "_Zdl") || g_str_has_prefix(symbol, "_Zda"))
        return HR_FREES;
    symbol += g_str_has_prefix(symbol, "__libc_") ? strlen("__libc_") : 0;
    size_t length = strcspn(symbol, "@");
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (strlen(known[i].name) == length && strncmp(symbol, known[i].name, length) == 0)
            return known[i].role;
    return HR_NO_ALLOCATOR;
}

/* Those, and functions that give new memory but whose time is not the allocator's. */
static enum hr_allocator_role role_of_import(const char *symbol) {
    static const char *const others[] = {
        "mmap",           "MPI_Alloc_mem",    "_gfortran_internal_pack", "_gfortran_spread",
        "_gfortran_pack", "_gfortran_cshift", "_gfortran_eoshift",       "_gfortran_reshape"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (g_str_has_prefix(symbol, others[i]))
            return HR_ALLOCATES;
    return g_str_equal(symbol, "munmap") ? HR_FREES : hr_allocator_role_of(symbol);
}

struct search {
    const struct hr_image *image;
    struct hr_extents *extents;
    GHashTable *slots; /* Of the GOT, to the role of the function there. */
};

static GHashTable *find_slots(Elf *elf) {
    GHashTable *slots = g_hash_table_new(NULL, NULL);
    GElf_Shdr header, table_header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA ||
            !gelf_getshdr(elf_getscn(elf, header.sh_link), &table_header))
            continue;
        Elf_Data *relocations = elf_getdata(section, NULL);
        Elf_Data *symbols = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
        GElf_Rela relocation;
        GElf_Sym symbol;
        for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
            int index = (int)GELF_R_SYM(relocation.r_info);
            const char *name = index && gelf_getsym(symbols, index, &symbol)
                                   ? elf_strptr(elf, table_header.sh_link, symbol.st_name)
                                   : NULL;
            enum hr_allocator_role role = name ? role_of_import(name) : HR_NO_ALLOCATOR;
            if (role != HR_NO_ALLOCATOR)
                g_hash_table_insert(slots, GSIZE_TO_POINTER(relocation.r_offset),
                                    GINT_TO_POINTER(role));
        }
    }
    return slots;
}

static uint64_t slot_of(const struct search *search, const struct hr_branch *branch) {
    return branch->slot ? branch->slot : hr_stub_slot(search->image, branch->target, STUB_BYTES);
}

static enum hr_allocator_role role_at(const struct search *search, uint64_t slot) {
    return GPOINTER_TO_INT(g_hash_table_lookup(search->slots, GSIZE_TO_POINTER(slot)));
}

static bool is_wrapper(const struct search *search, uint64_t start) {
    struct hr_extent extent;
    if (!hr_image_bytes(search->image, start, 1) ||
        !hr_extent_at(search->extents, start, &extent) || extent.start != start ||
        extent.size > MOST_WRAPPER_BYTES)
        return false;
    bool allocates = false;
    struct hr_branch branch;
    for (uint64_t at = start; hr_next_branch(search->image, &at, start + extent.size, &branch);) {
        enum hr_allocator_role role = role_at(search, slot_of(search, &branch));
        if (role == HR_FREES)
            return false;
        allocates |= role == HR_ALLOCATES;
    }
    return allocates;
}

static void find_in(const struct search *search, const struct hr_function *function, int32_t row,
                    GArray *calls) {
    uint64_t at = function->offset, end = at + (uint64_t)function->size_bytes;
    struct hr_branch branch;
    while (calls->len < MOST_CALLS && hr_next_branch(search->image, &at, end, &branch)) {
        uint64_t slot = slot_of(search, &branch);
        if (slot ? role_at(search, slot) == HR_ALLOCATES : is_wrapper(search, branch.target))
            g_array_append_vals(calls, &(struct hr_allocator_call){row, at}, 1);
    }
}

GArray *hr_find_allocator_calls(const struct hr_image *image, struct hr_extents *extents,
                                const struct hr_profile *profile) {
    GArray *calls = g_array_new(false, false, sizeof(struct hr_allocator_call));
    g_autoptr(GHashTable) slots = find_slots(image->elf);
    struct search search = {image, extents, slots};
    HR_EACH(function, profile, functions)
        if (function->module == image->module->module && function->line > 0)
            find_in(&search, function, (int32_t)(function - profile->functions.rows), calls);
    return calls;
}
