/* Reads a module's .eh_frame, the table of how to leave the frame at each address. Packaged
 * unwinders take the loader's lock or follow a bad frame into unmapped memory. This takes no lock,
 * so it is safe in a signal handler. The caller keeps the modules from being unloaded. */
#ifndef HR_EH_FRAME_H
#define HR_EH_FRAME_H

#include "runtime/base/arch/arch.h"
#include "runtime/code/dwarf_cursor.h"

/* Where a register of the caller's is. The CFA is the caller's stack pointer. */
struct hr_saved {
    enum {
        HR_UNCHANGED,
        HR_UNDEFINED,
        HR_AT_OFFSET, /* From the CFA. */
        HR_IS_OFFSET,
        HR_IN_REGISTER,
        HR_AT_EXPRESSION,
        HR_IS_EXPRESSION
    } how;
    int32_t operand;
};

struct hr_unwind_row {
    struct hr_saved cfa; /* HR_IN_REGISTER, to which `cfa_offset` is added, or HR_IS_EXPRESSION. */
    int32_t cfa_offset;
    struct hr_saved registers[HR_REGISTER_COUNT];
};

struct hr_frame_layout {
    struct hr_unwind_row row;
    bool is_signal_frame;
    const uint8_t *entry; /* The operand of an expression is its distance from here. */
};

/* False for an address that has no row, or one that we do not understand. */
bool hr_frame_layout_at(uintptr_t address, struct hr_frame_layout *layout);

struct hr_cursor hr_saved_expression(const struct hr_frame_layout *layout, struct hr_saved saved);

/* Where the function that holds an address starts, and its size; or 0. */
uintptr_t hr_function_start(uintptr_t address);
size_t hr_function_size(uintptr_t address);

#endif
