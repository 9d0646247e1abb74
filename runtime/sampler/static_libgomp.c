#include "runtime/sampler/static_libgomp.h"

#include "runtime/core/messages.h"
#include "runtime/sampler/modules.h"

#include <link.h>
#include <string.h>

/* A variable that only libgomp reads. Its name survives stripping. */
static const char MARK[] = "GOMP_SPINCOUNT";

/* A larger segment holds data, and searching would pull all of that into memory. */
enum { LARGEST_SEARCHED = 32 << 20 };

static int has_mark(struct dl_phdr_info *info, size_t size, void *wanted) {
    (void)size;
    if (info->dlpi_addr != ((const struct hr_loaded_module *)wanted)->bias)
        return 0;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_flags == PF_R &&
            segment->p_filesz <= LARGEST_SEARCHED &&
            memmem((void *)(info->dlpi_addr + segment->p_vaddr), segment->p_filesz, MARK,
                   sizeof MARK))
            return 1;
    }
    return 0;
}

void hr_note_static_libgomp(uintptr_t start_routine) {
    hr_lock(&hr_modules_lock);
    struct hr_loaded_module *module = (struct hr_loaded_module *)hr_module_at(start_routine);
    if (module && module->category == HR_CATEGORY_USER && !module->searched_for_libgomp) {
        module->searched_for_libgomp = true;
        if (dl_iterate_phdr(has_mark, module))
            hr_note("openmp",
                    "libgomp is linked statically, which hides its threads' waits. Link it "
                    "as a shared library.");
    }
    hr_unlock(&hr_modules_lock);
}
