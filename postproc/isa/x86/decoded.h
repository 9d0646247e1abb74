/* Zydis's view of an instruction, shared by the files of this folder. */
#ifndef HR_POSTPROC_ISA_X86_DECODED_H
#define HR_POSTPROC_ISA_X86_DECODED_H

#include "postproc/isa/isa.h"

#include <Zydis/Zydis.h>

struct hr_x86 {
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool hr_x86_decode(const uint8_t *bytes, size_t size, struct hr_x86 *decoded);

/* The operand that is written out and accesses memory, or NULL. */
const ZydisDecodedOperand *hr_x86_memory(const struct hr_x86 *decoded);

/* The number of a register as in isa.h, or HR_NO_REGISTER for one that carries no data. */
int8_t hr_x86_register(ZydisRegister name);

/* Sets the work, its combination, widths and flops. Needs `reads`, `writes` and `memory_bytes`. */
void hr_x86_classify(const struct hr_x86 *decoded, struct hr_instruction *instruction);

#endif
