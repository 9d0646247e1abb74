/* What the exports of call paths share: a reader of the tables that views/flames.h describes. */
#ifndef HR_POSTPROC_RENDER_EXPORTS_STACKS_H
#define HR_POSTPROC_RENDER_EXPORTS_STACKS_H

#include "postproc/document/document.h"
#include "runtime/format/error.h"

/* Whether the document has call paths, which all below needs. */
bool hr_has_stacks(const struct hr_document *document, struct hr_error *error);

struct hr_stack_frame {
    const char *name;
    const char *module, *file; /* NULL if unknown. */
    int64_t line;              /* Where it is defined, or 0. */
};

/* Frames are numbered from 0. The first is the root, which is in no stack and says what ranks the
 * stacks are of. */
size_t hr_stack_frame_count(const struct hr_document *document);
struct hr_stack_frame hr_stack_frame_at(const struct hr_document *document, size_t frame);

/* Steps through the stacks in which time was spent:
 *
 *     g_auto(hr_stack) stack = hr_stacks_of(document);
 *     while (hr_next_stack(&stack)) ... */
typedef struct hr_stack {
    GArray *frames; /* size_t, outermost first. */
    double time_s;
    const struct hr_section *paths;
    size_t next_row;
} hr_stack;

struct hr_stack hr_stacks_of(const struct hr_document *document);
bool hr_next_stack(struct hr_stack *stack);
void hr_stack_clear(struct hr_stack *stack);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(hr_stack, hr_stack_clear)

#endif
