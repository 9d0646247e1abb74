#include "runtime/code/static_libgomp.h"

#include "runtime/base/messages.h"
#include "runtime/code/constants.h"

/* A variable that only libgomp reads. Its name survives stripping. */
static const char MARK[] = "GOMP_SPINCOUNT";

void hr_note_static_libgomp(uintptr_t start_routine) {
    if (!start_routine)
        return;
    struct hr_loaded_module *module = (struct hr_loaded_module *)hr_module_at(start_routine);
    if (module && module->category == HR_CATEGORY_USER && !module->searched_for_libgomp) {
        module->searched_for_libgomp = true;
        if (hr_has_constant(module, MARK))
            hr_note(HR_NOTE_HIDES_WAITS, "openmp",
                    "libgomp is linked statically, which hides its threads' waits. Link it "
                    "as a shared library.");
    }
}
