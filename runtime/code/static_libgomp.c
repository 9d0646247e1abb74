#include "runtime/code/static_libgomp.h"

#include "runtime/base/messages.h"
#include "runtime/code/modules.h"

#include <link.h>

/* A variable that only libgomp reads. Its name survives stripping. */
static const char MARK[] = "GOMP_SPINCOUNT";

/* A larger segment holds data, and searching would pull all of that into memory. */
enum { LARGEST_SEARCHED = 32 << 20 };

/* Not memmem, which AddressSanitizer would catch reading the gaps between the program's constants.
 */
static __attribute__((no_sanitize_address)) bool holds_mark(const volatile char *text,
                                                            size_t size) {
    for (size_t start = 0; start + sizeof MARK <= size; start++) {
        size_t matched = 0;
        while (matched < sizeof MARK && text[start + matched] == MARK[matched])
            matched++;
        if (matched == sizeof MARK)
            return true;
    }
    return false;
}

static int has_mark(struct dl_phdr_info *info, size_t size, void *wanted) {
    (void)size;
    if (info->dlpi_addr != ((const struct hr_loaded_module *)wanted)->bias)
        return 0;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_flags == PF_R &&
            segment->p_filesz <= LARGEST_SEARCHED &&
            holds_mark((const char *)(info->dlpi_addr + segment->p_vaddr), segment->p_filesz))
            return 1;
    }
    return 0;
}

void hr_note_static_libgomp(uintptr_t start_routine) {
    if (!start_routine)
        return;
    struct hr_loaded_module *module = (struct hr_loaded_module *)hr_module_at(start_routine);
    if (module && module->category == HR_CATEGORY_USER && !module->searched_for_libgomp) {
        module->searched_for_libgomp = true;
        if (dl_iterate_phdr(has_mark, module))
            hr_note(HR_NOTE_HIDES_WAITS, "openmp",
                    "libgomp is linked statically, which hides its threads' waits. Link it "
                    "as a shared library.");
    }
}
