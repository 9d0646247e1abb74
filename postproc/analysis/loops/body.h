/* One way round a loop as straight code, and what its data flow shows. */
#ifndef HR_POSTPROC_ANALYSIS_LOOPS_BODY_H
#define HR_POSTPROC_ANALYSIS_LOOPS_BODY_H

#include "postproc/analysis/loops/loops.h"
#include "postproc/flow/flow.h"

/* A place holds a value from one iteration to the next: a register, or after those a slot, which
 * is memory at a fixed address that the body writes. */
enum { HR_PLACE_COUNT = 128 };
__extension__ typedef unsigned __int128 hr_places;
#define HR_PLACE(number) ((hr_places)1 << (number))

struct hr_step {
    const struct hr_instruction *instruction;
    uint64_t clobbered;    /* Registers that an inner loop has written just before it. */
    bool controls;         /* It counts the iterations or ends them. */
    int slot;              /* The place of its memory operand, or HR_MEMORY if that is no slot. */
    enum hr_stride stride; /* Of its memory operand. */
};

/* Owns its steps and points into the flow. */
struct hr_body {
    struct hr_step *steps;
    int count;
    hr_places inductions; /* Places that move by the same amount in each iteration. */
    struct hr_loop_body figures;
    unsigned needs; /* Bits of enum hr_loop_need that the path itself shows. */
};

/* `path` is from hr_flow_heaviest_path. */
struct hr_body *hr_body_new(const struct hr_flow *flow, int loop, const GArray *path);
void hr_body_free(struct hr_body *body);

/* By a loop and those in it. */
uint64_t hr_registers_written(const struct hr_flow *flow, int loop);

/* Parts of hr_body_new. The first sets slots, strides and inductions; both add to the needs. */
void hr_body_follow_addresses(struct hr_body *body);
void hr_body_find_recurrences(struct hr_body *body);

/* A callee's time is its own, and LLVM would charge a flat 100 cycles for it. */
static inline bool hr_is_costed(const struct hr_instruction *instruction) {
    return instruction->transfer != HR_CALLS && instruction->transfer != HR_JUMPS_INDIRECTLY;
}

/* A line of assembly for each costed instruction. The caller frees it with g_free. */
char *hr_body_assembly(const struct hr_body *body);

/* The same after a what-if, and how many of the present iterations one pass through it does.
 * NULL if the what-if does not apply to this body. */
char *hr_body_what_if(const struct hr_body *body, enum hr_what_if what_if, int vector_bits,
                      int *iterations);

#endif
