/* Reads the stack for a walk, at addresses that may be garbage. The thread's own stack is read
 * directly. Anything else, such as a fibre's stack, another thread may unmap at any moment, so the
 * kernel copies it. Safe in a signal handler, and keeps errno. */
#ifndef HR_STACK_VIEW_H
#define HR_STACK_VIEW_H

#include "runtime/base/readable.h"

enum { HR_COPIED_WORDS = 64 };

struct hr_stack_view {
    uintptr_t own_low, own_high;
    struct hr_readable own_pages;
    uintptr_t copied_at; /* 0 if `copy` holds nothing. */
    uintptr_t copy[HR_COPIED_WORDS];
};

/* The thread whose stack has these bounds must outlive the view. They may be empty. */
HR_INLINE void hr_view_stack(struct hr_stack_view *view, uintptr_t low, uintptr_t high) {
    view->own_low = low;
    view->own_high = high;
    view->own_pages = (struct hr_readable){0};
    view->copied_at = 0;
}

HR_INLINE bool hr_is_on_own_stack(const struct hr_stack_view *view, uintptr_t address) {
    return view->own_low <= address && address < view->own_high;
}

/* The slow path of hr_read_stack. */
bool hr_copy_stack_word(struct hr_stack_view *view, uintptr_t address, uintptr_t *word);

HR_INLINE bool hr_read_stack(struct hr_stack_view *view, uintptr_t address, uintptr_t *word) {
    return HR_UNLIKELY(!hr_is_on_own_stack(view, address))
               ? hr_copy_stack_word(view, address, word)
               : hr_read_word(&view->own_pages, address, word);
}

#endif
