#include "runtime/code/expression.h"

#include <dwarf.h>

struct evaluation {
    struct hr_cursor code;
    const struct hr_registers *registers;
    struct hr_stack_view *memory;
    uintptr_t stack[8];
    size_t depth; /* At least 1. */
};

static bool push(struct evaluation *evaluation, uintptr_t value) {
    if (evaluation->depth == HR_LENGTH(evaluation->stack))
        return false;
    evaluation->stack[evaluation->depth++] = value;
    return true;
}

static bool combine(uint64_t opcode, uintptr_t *left, uintptr_t right) {
    switch (opcode) {
    case DW_OP_drop:
        return true;
    case DW_OP_plus:
    case DW_OP_minus:
        *left += opcode == DW_OP_plus ? right : -right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
    case DW_OP_or:
        *left = opcode == DW_OP_and ? *left & right : *left | right;
        return true;
    case DW_OP_shl:
    case DW_OP_shr:
        *left = right > 63 ? 0 : opcode == DW_OP_shl ? *left << right : *left >> right;
        return true;
    case DW_OP_ge:
    case DW_OP_lt:
        *left = ((intptr_t)*left >= (intptr_t)right) == (opcode == DW_OP_ge);
        return true;
    default:
        return false;
    }
}

static bool execute(struct evaluation *evaluation) {
    struct hr_cursor *code = &evaluation->code;
    uintptr_t *top = &evaluation->stack[evaluation->depth - 1];
    uint64_t opcode = hr_read_fixed(code, 1);
    if (opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31)
        return push(evaluation, opcode - DW_OP_lit0);
    if (opcode >= DW_OP_breg0 && opcode <= DW_OP_breg31)
        return hr_is_known(evaluation->registers, opcode - DW_OP_breg0) &&
               push(evaluation, evaluation->registers->values[opcode - DW_OP_breg0] +
                                    (uintptr_t)hr_read_leb(code, true));
    if (opcode >= DW_OP_const1u && opcode <= DW_OP_const8s) {
        size_t bytes = (size_t)1 << (opcode - DW_OP_const1u) / 2;
        return push(evaluation, (opcode - DW_OP_const1u) % 2
                                    ? (uintptr_t)hr_read_signed(code, bytes)
                                    : hr_read_fixed(code, bytes));
    }
    switch (opcode) {
    case DW_OP_constu:
    case DW_OP_consts:
        return push(evaluation, (uintptr_t)hr_read_leb(code, opcode == DW_OP_consts));
    case DW_OP_dup:
        return push(evaluation, *top);
    case DW_OP_deref:
        return hr_read_stack(evaluation->memory, *top, top);
    case DW_OP_plus_uconst:
        *top += (uintptr_t)hr_read_leb(code, false);
        return true;
    default:
        return evaluation->depth-- > 1 && combine(opcode, top - 1, *top);
    }
}

bool hr_evaluate(struct hr_cursor code, const struct hr_registers *registers,
                 struct hr_stack_view *memory, uintptr_t *result) {
    struct evaluation evaluation = {code, registers, memory, {*result}, 1};
    while (evaluation.code.at < evaluation.code.end)
        if (!execute(&evaluation))
            return false;
    *result = evaluation.stack[evaluation.depth - 1];
    return true;
}
