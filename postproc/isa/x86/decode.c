/* Where an x86-64 instruction leads, and what it reads and writes. */
#include "postproc/isa/x86/decoded.h"

const bool hr_isa_has_decoder = true;

enum { X87 = HR_FLAGS + 1, FIRST_MASK };

/* rax, rcx, rdx, rsi, rdi, r8 to r11 and every vector register, in the System V ABI. */
#define CALLER_SAVED (UINT64_C(0x0fc7) | HR_VECTOR_REGISTERS | HR_BIT(HR_FLAGS))

bool hr_x86_decode(const uint8_t *bytes, size_t size, struct hr_x86 *decoded) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded->info, decoded->operands));
}

int8_t hr_x86_register(ZydisRegister name) {
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
        return ZydisRegisterGetId(
            ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name));
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
        return (int8_t)(HR_FIRST_VECTOR + ZydisRegisterGetId(name));
    case ZYDIS_REGCLASS_FLAGS:
        return HR_FLAGS;
    case ZYDIS_REGCLASS_X87:
        return X87;
    case ZYDIS_REGCLASS_MASK:
        return (int8_t)(name == ZYDIS_REGISTER_K0 ? HR_NO_REGISTER
                                                  : FIRST_MASK + ZydisRegisterGetId(name));
    default:
        return HR_NO_REGISTER;
    }
}

const ZydisDecodedOperand *hr_x86_memory(const struct hr_x86 *decoded) {
    for (int i = 0; i < decoded->info.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN)
            return operand;
    }
    return NULL;
}

static int8_t place_of(const ZydisDecodedOperand *operand) {
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return hr_x86_register(operand->reg.value);
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY ? HR_MEMORY : HR_NO_REGISTER;
}

static struct hr_linear address_of(const ZydisDecodedOperand *operand, uint64_t next) {
    uint64_t origin = operand->mem.base == ZYDIS_REGISTER_RIP ? next : 0;
    return (struct hr_linear){
        {hr_x86_register(operand->mem.base), hr_x86_register(operand->mem.index)},
        {1, operand->mem.scale},
        (int64_t)(origin + (uint64_t)operand->mem.disp.value)};
}

static enum hr_transfer transfer_of(const struct hr_x86 *decoded, bool is_direct) {
    ZydisMnemonic name = decoded->info.mnemonic;
    if (name == ZYDIS_MNEMONIC_UD2 || name == ZYDIS_MNEMONIC_HLT || name == ZYDIS_MNEMONIC_INT3)
        return HR_STOPS;
    switch (decoded->info.meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return HR_CALLS;
    case ZYDIS_CATEGORY_COND_BR:
        return is_direct ? HR_BRANCHES : HR_GOES_ON;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return is_direct ? HR_JUMPS : HR_JUMPS_INDIRECTLY;
    case ZYDIS_CATEGORY_RET:
        return HR_STOPS;
    default:
        return HR_GOES_ON;
    }
}

/* As in `xor eax, eax`, whose result does not depend on the register. */
static bool clears_register(const struct hr_x86 *decoded) {
    const char *name = ZydisMnemonicGetString(decoded->info.mnemonic);
    int count = decoded->info.operand_count_visible;
    if (count < 2 || !(strstr(name, "xor") || decoded->info.mnemonic == ZYDIS_MNEMONIC_SUB))
        return false;
    const ZydisDecodedOperand *a = &decoded->operands[count - 2], *b = a + 1;
    return a->type == ZYDIS_OPERAND_TYPE_REGISTER && b->type == a->type &&
           a->reg.value == b->reg.value;
}

static void find_data(const struct hr_x86 *decoded, struct hr_instruction *out) {
    const ZydisDecodedOperand *memory = hr_x86_memory(decoded);
    for (int i = 0; i < decoded->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        int8_t place = place_of(operand);
        bool moves_stack = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
                           place == hr_x86_register(ZYDIS_REGISTER_RSP);
        if (place == HR_NO_REGISTER || moves_stack || (place == HR_MEMORY && operand != memory))
            continue;
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
            out->reads |= HR_BIT(place);
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            out->writes |= HR_BIT(place);
        if (place != HR_MEMORY && (operand->actions & ZYDIS_OPERAND_ACTION_CONDWRITE))
            out->reads |= HR_BIT(place);
    }
    if (clears_register(decoded))
        out->reads = 0;
    if (out->transfer == HR_CALLS)
        out->writes = CALLER_SAVED;
    if (memory) {
        out->address = address_of(memory, out->offset + (uint64_t)out->length);
        out->memory_bytes = MAX(memory->size / 8, 1);
        out->gathers = memory->mem.type == ZYDIS_MEMOP_TYPE_VSIB;
    }
}

/* `factor` times the first operand plus `sign` times the second. */
static struct hr_linear combination(const struct hr_x86 *decoded, int factor, int sign) {
    const ZydisDecodedOperand *first = &decoded->operands[0], *second = first + 1;
    bool immediate = second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    return (struct hr_linear){
        {(int8_t)(factor ? place_of(first) : HR_NO_REGISTER), place_of(second)},
        {factor, sign},
        immediate ? (int64_t)((uint64_t)sign * second->imm.value.u) : 0};
}

static struct hr_linear scaled(const ZydisDecodedOperand *operand, int64_t factor, int constant) {
    return (struct hr_linear){{place_of(operand), HR_NO_REGISTER}, {factor, 0}, constant};
}

/* Widening an index is taken not to change it, as compilers assume of a signed one. */
static bool find_linear(const struct hr_x86 *decoded, uint64_t next, struct hr_linear *result) {
    const ZydisDecodedOperand *operands = decoded->operands;
    switch (decoded->info.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        *result = combination(decoded, 0, 1);
        return true;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        *result = combination(decoded, 1, decoded->info.mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1);
        return !clears_register(decoded);
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        *result = scaled(operands, 1, decoded->info.mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1);
        return true;
    case ZYDIS_MNEMONIC_NEG:
        *result = scaled(operands, -1, 0);
        return true;
    case ZYDIS_MNEMONIC_LEA:
        *result = address_of(&operands[1], next);
        return true;
    case ZYDIS_MNEMONIC_SHL:
        if (operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE || operands[1].imm.value.u > 31)
            return false;
        *result = scaled(operands, INT64_C(1) << operands[1].imm.value.u, 0);
        return true;
    case ZYDIS_MNEMONIC_IMUL:
        if (decoded->info.operand_count_visible != 3)
            return false;
        *result = scaled(&operands[1], operands[2].imm.value.s, 0);
        return true;
    default:
        return false;
    }
}

static bool find_comparison(const struct hr_x86 *decoded, struct hr_linear *result) {
    const ZydisDecodedOperand *first = &decoded->operands[0], *second = first + 1;
    if (decoded->info.mnemonic == ZYDIS_MNEMONIC_CMP) {
        *result = combination(decoded, 1, -1);
        return true;
    }
    if (decoded->info.mnemonic != ZYDIS_MNEMONIC_TEST ||
        first->type != ZYDIS_OPERAND_TYPE_REGISTER || second->type != first->type ||
        second->reg.value != first->reg.value)
        return false;
    *result = scaled(first, 1, 0);
    return true;
}

static bool is_taken_if_equal(ZydisMnemonic name) {
    return name == ZYDIS_MNEMONIC_JZ || name == ZYDIS_MNEMONIC_JLE || name == ZYDIS_MNEMONIC_JNL ||
           name == ZYDIS_MNEMONIC_JBE || name == ZYDIS_MNEMONIC_JNB || name == ZYDIS_MNEMONIC_JNS;
}

static bool only_hints(const struct hr_x86 *decoded) {
    ZydisInstructionCategory category = decoded->info.meta.category;
    return category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP ||
           category == ZYDIS_CATEGORY_CET;
}

bool hr_isa_decode(const uint8_t *bytes, size_t size, uint64_t offset, struct hr_instruction *out) {
    *out = (struct hr_instruction){.offset = offset,
                                   .bytes = bytes,
                                   .length = 1,
                                   .transfer = HR_STOPS,
                                   .combine = HR_MIXTURE,
                                   .addend = HR_NO_REGISTER};
    struct hr_x86 decoded;
    if (!hr_x86_decode(bytes, size, &decoded))
        return false;
    out->length = decoded.info.length;
    uint64_t next = offset + decoded.info.length;
    const ZydisDecodedOperand *first = &decoded.operands[0];
    bool is_direct = decoded.info.operand_count > 0 &&
                     first->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && first->imm.is_relative;
    out->transfer = transfer_of(&decoded, is_direct);
    out->target = is_direct ? next + first->imm.value.u : 0;
    if (only_hints(&decoded))
        return true;
    find_data(&decoded, out);
    out->is_linear = find_linear(&decoded, next, &out->result);
    out->clears = clears_register(&decoded);
    out->compares = find_comparison(&decoded, &out->result);
    out->taken_if_equal = is_taken_if_equal(decoded.info.mnemonic);
    if (decoded.info.mnemonic == ZYDIS_MNEMONIC_LEA) {
        out->reads = 0;
        for (int i = 0; i < 2; i++)
            if (out->result.registers[i] != HR_NO_REGISTER)
                out->reads |= HR_BIT(out->result.registers[i]);
    }
    hr_x86_classify(&decoded, out);
    return true;
}

/* How far before its jump a switch reads its table and checks its range, in instructions. */
enum { SWITCH_REACH = 16 };

static bool loads_table_address(const struct hr_instruction *instruction, int base) {
    const struct hr_linear *result = &instruction->result;
    return instruction->writes == HR_BIT(base) && instruction->is_linear &&
           instruction->length == 7 &&
           instruction->bytes[1] == 0x8d /* lea r64, [rip + disp32] */ &&
           result->registers[0] == HR_NO_REGISTER && result->registers[1] == HR_NO_REGISTER;
}

/* Compilers hoist the table's address out of loops, and may place that code after them. */
static bool find_table_address(const struct hr_instruction *code, size_t count, size_t jump,
                               int base, uint64_t *table) {
    for (size_t back = 1; back < count; back++) {
        const struct hr_instruction *earlier = &code[(jump + count - back) % count];
        if (loads_table_address(earlier, base)) {
            *table = (uint64_t)earlier->result.constant;
            return true;
        }
    }
    return false;
}

static int checked_range(const struct hr_instruction *code, size_t jump) {
    bool checked = false;
    for (size_t back = 1; back <= MIN(jump, SWITCH_REACH); back++) {
        const struct hr_instruction *earlier = &code[jump - back];
        struct hr_x86 decoded;
        if (!hr_x86_decode(earlier->bytes, (size_t)earlier->length, &decoded))
            return 0;
        if (!checked && decoded.info.mnemonic == ZYDIS_MNEMONIC_JNBE)
            checked = true;
        else if (earlier->transfer != HR_GOES_ON)
            return 0;
        else if (checked && (earlier->writes & HR_BIT(HR_FLAGS)))
            return decoded.info.mnemonic == ZYDIS_MNEMONIC_CMP &&
                           decoded.operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
                           decoded.operands[1].imm.value.u < G_MAXINT
                       ? (int)decoded.operands[1].imm.value.u + 1
                       : 0;
    }
    return 0;
}

bool hr_isa_switch_table(const struct hr_instruction *code, size_t count, size_t jump,
                         uint64_t *table, int *entries) {
    *entries = checked_range(code, jump);
    for (size_t back = 0; back <= MIN(jump, SWITCH_REACH); back++) {
        const struct hr_instruction *reader = &code[jump - back];
        const struct hr_linear *address = &reader->address;
        if (back > 0 && reader->transfer != HR_GOES_ON)
            return false;
        if (!reader->memory_bytes || address->registers[1] == HR_NO_REGISTER)
            continue;
        if (reader->memory_bytes == 8 && address->registers[0] == HR_NO_REGISTER) {
            *table = (uint64_t)address->constant;
            return true;
        }
        /* Unoptimised code scales the index beforehand, and has the table in the index register. */
        int8_t base = address->registers[address->factors[1] == 1];
        if (reader->memory_bytes == 4 && base != HR_NO_REGISTER)
            return find_table_address(code, count, jump, base, table);
    }
    return false;
}
