#include "runtime/base/references.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool is_in_writable_segment(const struct dl_phdr_info *module, uintptr_t offset) {
    const ElfW(Phdr) *segment = hr_segment_at(module, offset);
    return segment && segment->p_flags & PF_W;
}

void hr_rebind(const struct dl_phdr_info *module, uintptr_t offset, const void *target) {
    uintptr_t page_bytes = (uintptr_t)getpagesize(), page = offset & -page_bytes;
    /* The loader has made this segment read-only, but for its last, partial page. */
    const ElfW(Phdr) *sealed = hr_segment_of_type(module, PT_GNU_RELRO);
    bool is_sealed = sealed && page >= (sealed->p_vaddr & -page_bytes) &&
                     page + page_bytes <= sealed->p_vaddr + sealed->p_memsz;
    void *page_address = (void *)(module->dlpi_addr + page);
    if (!is_in_writable_segment(module, offset) ||
        (is_sealed && mprotect(page_address, page_bytes, PROT_READ | PROT_WRITE) != 0))
        return;
    memcpy((void *)(module->dlpi_addr + offset), &target, sizeof target);
    if (is_sealed)
        mprotect(page_address, page_bytes, PROT_READ);
}
