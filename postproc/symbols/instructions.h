/* All that symbol look-up knows of an instruction set. Elsewhere than on x86-64 it finds nothing,
 * which leaves PLT stubs unnamed, and OpenMP bodies without a parent unless their symbol has it. */
#ifndef HR_POSTPROC_SYMBOLS_INSTRUCTIONS_H
#define HR_POSTPROC_SYMBOLS_INSTRUCTIONS_H

#include "postproc/symbols/image.h"

/* The address of the GOT slot that a PLT stub jumps through, or 0. */
uint64_t hr_stub_slot(const struct hr_image *image, uint64_t stub, uint64_t size);

/* If the bytes `at` so far into a segment read as the operand of an instruction that branches to an
 * address or takes one, that address; else 0. */
uint64_t hr_operand_address(const struct hr_segment *segment, uint64_t at);

/* An address within the nearest instruction that calls `function` or takes its address, or 0. */
uint64_t hr_nearest_reference(const struct hr_image *image, uint64_t function);

struct hr_table_reference {
    uint64_t table;
    unsigned entry_bytes; /* 8 for addresses, 4 for distances from the table's start. */
};

/* Finds the next bytes from `*at` on that may refer to a switch table, and moves past them. */
bool hr_next_table_reference(const struct hr_image *image, uint64_t *at, uint64_t end,
                             struct hr_table_reference *found);

/* Where an entry of such a table leads, or 0. */
uint64_t hr_table_entry(const struct hr_image *image, const struct hr_table_reference *table,
                        int entry);

/* If the byte at an address reads as the opcode of a direct call or jump, its target; else 0. */
uint64_t hr_branch_target(const struct hr_image *image, uint64_t address);

/* If the bytes up to this last one read as a direct call, its target; else 0. */
uint64_t hr_target_of_call_ending(const struct hr_image *image, uint64_t last_byte);

/* Only one of the two is not 0. */
struct hr_branch {
    uint64_t target;
    uint64_t slot; /* For a branch through the GOT. */
};

/* Finds the next bytes from `*at` on that read as a call or a far jump, and moves into them. */
bool hr_next_branch(const struct hr_image *image, uint64_t *at, uint64_t end,
                    struct hr_branch *found);

#endif
