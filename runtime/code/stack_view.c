#include "runtime/code/stack_view.h"

#include "runtime/base/peek.h"

bool hr_copy_stack_word(struct hr_stack_view *view, uintptr_t address, uintptr_t *word) {
    uintptr_t block = address - address % sizeof view->copy;
    if (address % sizeof *word != 0 || !block)
        return false;
    if (block != view->copied_at)
        view->copied_at = hr_peek_once(block, view->copy, sizeof view->copy) ? block : 0;
    if (!view->copied_at)
        return false;
    *word = view->copy[(address - block) / sizeof *word];
    return true;
}
