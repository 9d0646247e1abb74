/* Evaluates the DWARF expressions of unwind tables: those of PLT stubs, signal frames, realigned
 * stacks and hand-written code. Safe in a signal handler. */
#ifndef HR_EXPRESSION_H
#define HR_EXPRESSION_H

#include "runtime/base/arch/arch.h"
#include "runtime/code/dwarf_cursor.h"
#include "runtime/code/stack_view.h"

/* `result` comes in as the first value on the stack. False if the expression needs an unknown
 * register, unreadable memory or a branch. */
bool hr_evaluate(struct hr_cursor code, const struct hr_registers *registers,
                 struct hr_stack_view *memory, uintptr_t *result);

#endif
