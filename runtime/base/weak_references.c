/* A program may ask through a weak reference whether there is an MPI or an OpenMP runtime, and the
 * loader binds that to our entry point. Where there is no function behind ours, the reference is
 * set to null here, as the loader would have left it. */
#include "runtime/base/arch/arch.h"
#include "runtime/base/dynamic.h"
#include "runtime/base/loader.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool names_a_forwarder(const char *name) {
    static const char *const prefixes[] = {"MPI_",  "PMPI_", "MPIX_",  "PMPIX_",
                                           "GOMP_", "omp_",  "__kmpc_"};
    for (size_t i = 0; i < HR_LENGTH(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static bool is_in_writable_segment(const struct dl_phdr_info *module, uintptr_t offset) {
    const ElfW(Phdr) *segment = hr_segment_at(module, offset);
    return segment && segment->p_flags & PF_W;
}

static void clear(const struct dl_phdr_info *module, uintptr_t offset) {
    uintptr_t page_bytes = (uintptr_t)getpagesize(), page = offset & -page_bytes;
    /* The loader has made this segment read-only, but for its last, partial page. */
    const ElfW(Phdr) *sealed = hr_segment_of_type(module, PT_GNU_RELRO);
    bool is_sealed = sealed && page >= (sealed->p_vaddr & -page_bytes) &&
                     page + page_bytes <= sealed->p_vaddr + sealed->p_memsz;
    void *page_address = (void *)(module->dlpi_addr + page);
    if (!is_in_writable_segment(module, offset) ||
        (is_sealed && mprotect(page_address, page_bytes, PROT_READ | PROT_WRITE) != 0))
        return;
    memset((void *)(module->dlpi_addr + offset), 0, sizeof(void *));
    if (is_sealed)
        mprotect(page_address, page_bytes, PROT_READ);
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
            clear(module, relocation->r_offset);
    }
    return 0;
}

static __attribute__((constructor)) void clear_weak_references(void) {
    int saved = errno;
    dl_iterate_phdr(clear_in_module, NULL);
    errno = saved;
}
