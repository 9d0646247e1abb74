#include "runtime/code/constants.h"

#include <string.h>

/* A larger segment holds data, and searching would pull all of that into memory. */
enum { LARGEST_SEARCHED = 32 << 20 };

/* Not memmem, which AddressSanitizer would catch reading the gaps between the program's constants.
 */
static __attribute__((no_sanitize_address)) bool holds_mark(const volatile char *text, size_t size,
                                                            const char *mark) {
    size_t mark_bytes = strlen(mark) + 1;
    for (size_t start = 0; start + mark_bytes <= size; start++) {
        size_t matched = 0;
        while (matched < mark_bytes && text[start + matched] == mark[matched])
            matched++;
        if (matched == mark_bytes)
            return true;
    }
    return false;
}

struct search {
    uintptr_t bias;
    const char *mark;
};

static int has_mark(struct dl_phdr_info *info, size_t size, void *wanted) {
    (void)size;
    const struct search *search = wanted;
    if (info->dlpi_addr != search->bias)
        return 0;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_flags == PF_R &&
            segment->p_filesz <= LARGEST_SEARCHED &&
            holds_mark((const char *)(info->dlpi_addr + segment->p_vaddr), segment->p_filesz,
                       search->mark))
            return 1;
    }
    return 0;
}

bool hr_has_constant(const struct hr_loaded_module *module, const char *text) {
    return dl_iterate_phdr(has_mark, &(struct search){module->bias, text});
}
