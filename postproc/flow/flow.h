/* The control flow of one function: its instructions, basic blocks and nested loops. */
#ifndef HR_POSTPROC_FLOW_FLOW_H
#define HR_POSTPROC_FLOW_FLOW_H

#include "postproc/isa/isa.h"

enum { HR_NO_LOOP = -1, HR_MAX_PATHS = 1000000 };

/* Deeper cycles stay paths of the loop that holds them, which bounds the work. */
enum { HR_MAX_LOOP_DEPTH = 32 };

struct hr_block {
    int first, count;           /* Its instructions. */
    int first_edge, edge_count; /* Its successors, in `edges`. */
    int order;                  /* In a depth-first walk from the entry; -1 if none reaches it. */
    int loop;                   /* The innermost that holds it, or HR_NO_LOOP. */
};

/* A loop is a strongly connected set of blocks, so it may have several entries. */
struct hr_flow_loop {
    int header, parent, depth;
    bool has_inner;
    bool is_rotated; /* It is entered at its inner loop, and its header follows that. */
    GArray *blocks;  /* Of int, in order of address, with those of inner loops. */
};

/* Owns its arrays and points into the code. A loop comes after the one that holds it. */
struct hr_flow {
    struct hr_instruction *instructions;
    int *block_of; /* For each instruction. */
    struct hr_block *blocks;
    int *edges;
    struct hr_flow_loop *loops;
    int instruction_count, block_count, loop_count;
};

/* `tables` are the rows of /code_tables for the code's module. */
struct hr_flow *hr_flow_new(const uint8_t *code, size_t size, uint64_t offset,
                            const struct hr_code_table *tables, size_t table_count);
/* The same for a function whose code the profile holds. */
struct hr_flow *hr_flow_of_function(const struct hr_profile *profile,
                                    const struct hr_function *function);
void hr_flow_free(struct hr_flow *flow);

/* The instruction that starts at an offset, or -1. */
int hr_flow_instruction_at(const struct hr_flow *flow, uint64_t offset);

bool hr_flow_loop_holds(const struct hr_flow *flow, int loop, int block);

static inline const struct hr_instruction *hr_flow_last(const struct hr_flow *flow, int block) {
    return &flow->instructions[flow->blocks[block].first + flow->blocks[block].count - 1];
}

/* Fills in the loops and each block's `order` and `loop`. hr_flow_new calls it. */
void hr_flow_find_loops(struct hr_flow *flow);

/* How many ways lead once round a loop, with each inner loop as one step; at most HR_MAX_PATHS. */
double hr_flow_count_paths(const struct hr_flow *flow, int loop);

/* The way round a loop whose blocks weigh most, or of equals the shortest. It is an array of int:
 * the loop's own blocks, and for each inner loop its header. */
GArray *hr_flow_heaviest_path(const struct hr_flow *flow, int loop, const double *block_weights);

#endif
