/* All that Headroom knows of an instruction set. x86/ implements it; loop analysis and
 * `headroom count` work on `struct hr_instruction` alone. */
#ifndef HR_POSTPROC_ISA_ISA_H
#define HR_POSTPROC_ISA_ISA_H

#include "runtime/format/profile.h"
#include "runtime/format/register_words.h"

#include <glib.h>

/* Registers are numbered for masks of 64 bits, in which the memory operand counts as one. */
enum {
    HR_NO_REGISTER = -1,
    HR_FIRST_VECTOR = 16,
    HR_FLAGS = 48, /* Masks and the like follow. */
    HR_MEMORY = 63,
    HR_REGISTER_COUNT
};
#define HR_BIT(number) (UINT64_C(1) << (number))
#define HR_VECTOR_REGISTERS (HR_BIT(HR_FLAGS) - HR_BIT(HR_FIRST_VECTOR))

enum hr_transfer { HR_GOES_ON, HR_CALLS, HR_BRANCHES, HR_JUMPS, HR_JUMPS_INDIRECTLY, HR_STOPS };

enum hr_work_kind {
    HR_WORK_NONE,
    HR_WORK_INTEGER, /* In general registers, branches included. */
    HR_WORK_INTEGER_DIVIDE,
    HR_WORK_FIXED, /* No what-if changes it: string operations, atomics, long double. */
    HR_WORK_MOVE,  /* This and those below involve vector registers. */
    HR_WORK_OTHER_VECTOR,
    HR_WORK_FP_ADD, /* This and those below are FP arithmetic. */
    HR_WORK_FP_MULTIPLY,
    HR_WORK_FP_MULTIPLY_ADD,
    HR_WORK_FP_EXTREME,
    HR_WORK_FP_DIVIDE,
    HR_WORK_FP_ROOT,
    HR_WORK_FP_ESTIMATE,
};

/* Whether compilers have a vector instruction in place of a scalar one. */
enum hr_vector_form {
    HR_HAS_VECTOR_FORM,
    HR_FORM_MAY_TRAP,    /* It rounds, and gcc keeps that scalar so as to raise the same flags. */
    HR_FORM_ONLY_IN_512, /* It came with the extension for 512-bit vectors. */
    HR_HAS_NO_VECTOR_FORM,
};

/* How the result follows from what is read. A chain of one kind can be reordered. */
enum hr_combine { HR_SUM, HR_PRODUCT, HR_SELECTION, HR_MIXTURE, HR_COPY };

/* factors[0] * registers[0] + factors[1] * registers[1] + constant */
struct hr_linear {
    int8_t registers[2];
    int64_t factors[2], constant;
};

struct hr_instruction {
    uint64_t offset, target; /* `target` is that of a direct jump, branch or call. */
    const uint8_t *bytes;    /* Borrowed. */
    int length;
    enum hr_transfer transfer;
    enum hr_work_kind work;
    enum hr_vector_form vector_form;

    uint64_t reads, writes; /* Data, without the registers of `address`. */
    enum hr_combine combine;
    int8_t addend;  /* A register that enters by HR_SUM whatever `combine` says. */
    bool is_linear; /* It writes `result` to one general register or to memory. */
    struct hr_linear result;
    bool clears;         /* It sets a register to zero by combining it with itself. */
    bool compares;       /* It sets the flags by `result`, and writes nothing else. */
    bool taken_if_equal; /* For a branch: it is taken when what was compared is equal. */

    struct hr_linear address;
    int memory_bytes; /* 0 without a memory operand. */
    bool gathers;     /* Or scatters. */

    int data_bits; /* What it works on at once: 64 for one double, 256 for four. */
    int element_bits;
    int flops;
    int target_bits; /* Widest vectors that the extension it was encoded for has; 0 if none. */
};

static inline bool hr_is_fp_arithmetic(const struct hr_instruction *instruction) {
    return instruction->work >= HR_WORK_FP_ADD;
}

/* The `architecture` of /machines that this code is for. */
extern const char hr_isa_architecture[];

/* The number of the stack pointer, and of each general register in the order of /registers. */
extern const int8_t hr_isa_stack_pointer, hr_isa_sampled_registers[HR_SAMPLED_REGISTERS];

/* False in a build with -DHEADROOM_LOOPS=OFF, for which no bytes are an instruction. */
extern const bool hr_isa_has_decoder;
#define HR_BUILT_WITHOUT_LOOPS "built without loop analysis (-DHEADROOM_LOOPS=OFF)"

/* Decodes the instruction at the start of `bytes`. Bytes that are none give false, and an
 * instruction of length 1 that stops. */
bool hr_isa_decode(const uint8_t *bytes, size_t size, uint64_t offset, struct hr_instruction *out);

/* For the indirect jump `code[jump]`: the offset of its switch table, and how many entries the
 * range check before it allows, or 0 if there is none. */
bool hr_isa_switch_table(const struct hr_instruction *code, size_t count, size_t jump,
                         uint64_t *table, int *entries);

/* Assembly for llvm-mca. Each of these appends whole lines, one for each instruction. */
extern const char hr_isa_triple[], hr_isa_preamble[];
void hr_isa_write(GString *text, const struct hr_instruction *instruction);
/* The same work on `bits` at once, in a body in which other instructions are widened too. */
void hr_isa_write_resized(GString *text, const struct hr_instruction *instruction, int bits);
/* Only the arithmetic, or only the load, of FP arithmetic that has a memory operand. */
void hr_isa_write_arithmetic(GString *text, const struct hr_instruction *instruction);
void hr_isa_write_load(GString *text, const struct hr_instruction *instruction);
/* Frees a vector register from its past at no cost. */
void hr_isa_write_clear(GString *text, int vector_register);

/* Width of the machine's vectors, or 0 if the profile does not say. */
int hr_isa_vector_bits(const struct hr_machine *machine);

/* LLVM's names for CPUs whose models suit the machine, best first; the caller frees them with
 * g_strfreev. `first_is_exact` is false if even the first is only a stand-in. */
char **hr_isa_models(const struct hr_machine *machine, bool *first_is_exact);

#endif
