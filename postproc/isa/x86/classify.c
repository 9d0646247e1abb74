/* What kind of work an x86-64 instruction does, and on how much data. */
#include "postproc/isa/x86/decoded.h"

/* FP arithmetic by how its mnemonic starts, after any "v". The first match counts. */
static const struct arithmetic {
    const char *start;
    enum hr_work_kind work;
    enum hr_combine combine;
    int flops; /* For each element. */
} vector_arithmetic[] = {
    {"add", HR_WORK_FP_ADD, HR_SUM, 1},
    {"sub", HR_WORK_FP_ADD, HR_SUM, 1},
    {"hadd", HR_WORK_FP_ADD, HR_SUM, 1},
    {"hsub", HR_WORK_FP_ADD, HR_SUM, 1},
    {"mul", HR_WORK_FP_MULTIPLY, HR_PRODUCT, 1},
    {"fmadd", HR_WORK_FP_MULTIPLY_ADD, HR_MIXTURE, 2},
    {"fmsub", HR_WORK_FP_MULTIPLY_ADD, HR_MIXTURE, 2},
    {"fnmadd", HR_WORK_FP_MULTIPLY_ADD, HR_MIXTURE, 2},
    {"fnmsub", HR_WORK_FP_MULTIPLY_ADD, HR_MIXTURE, 2},
    {"dpp", HR_WORK_FP_MULTIPLY, HR_MIXTURE, 2},
    {"min", HR_WORK_FP_EXTREME, HR_SELECTION, 1},
    {"max", HR_WORK_FP_EXTREME, HR_SELECTION, 1},
    {"div", HR_WORK_FP_DIVIDE, HR_MIXTURE, 1},
    {"sqrt", HR_WORK_FP_ROOT, HR_MIXTURE, 1},
    {"rcp", HR_WORK_FP_ESTIMATE, HR_MIXTURE, 1},
    {"rsqrt", HR_WORK_FP_ESTIMATE, HR_MIXTURE, 1},
};

static bool starts_with_any(const char *name, const char *const *starts) {
    for (; *starts; starts++)
        if (g_str_has_prefix(name, *starts))
            return true;
    return false;
}
#define STARTS_WITH(name, ...) starts_with_any(name, (const char *const[]){__VA_ARGS__, NULL})

static int widest_register(const struct hr_x86 *decoded) {
    int bits = 0;
    for (int i = 0; i < decoded->info.operand_count_visible; i++)
        if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
            bits = MAX(bits, ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64,
                                                   decoded->operands[i].reg.value));
    return bits;
}

static int bits_of_suffix(char letter) {
    return letter == 'd' ? 64 : letter == 's' ? 32 : letter == 'h' ? 16 : 0;
}

static void find_widths(const struct hr_x86 *decoded, const char *name,
                        struct hr_instruction *out) {
    const char *suffix = name + strlen(name) - 2;
    const char *from = STARTS_WITH(name, "cvts", "cvtts") ? strchr(name, 's') + 1 : NULL;
    out->data_bits = widest_register(decoded);
    out->element_bits = MAX(decoded->operands[0].element_size, 8);
    if (name[0] != 'p' && strchr("ps", suffix[0]) && bits_of_suffix(suffix[1])) {
        out->element_bits = bits_of_suffix(suffix[1]);
        if (suffix[0] == 's' && !STARTS_WITH(name, "broadcast"))
            out->data_bits = out->element_bits;
    }
    if (from && bits_of_suffix(*from))
        out->data_bits = out->element_bits = bits_of_suffix(*from);
    else if (strcmp(name, "movq") == 0 || strcmp(name, "movd") == 0)
        out->data_bits = out->element_bits = name[3] == 'q' ? 64 : 32;
    else if (out->memory_bytes && STARTS_WITH(name, "movh", "movl", "insertps", "extractps"))
        out->data_bits = out->element_bits = 8 * out->memory_bytes;
    if (out->gathers)
        out->memory_bytes = MAX(out->memory_bytes, out->data_bits / 8);
}

static int8_t addend_of(const struct hr_x86 *decoded, const char *name) {
    int last = decoded->info.operand_count_visible - 1;
    int which = strstr(name, "231") ? 0 : strstr(name, "132") ? last - 1 : last;
    const ZydisDecodedOperand *operand = &decoded->operands[which];
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return HR_MEMORY;
    return hr_x86_register(operand->reg.value);
}

/* Scalar forms of unary operations take their upper lanes from a register that is not data. */
static void forget_merged_register(const struct hr_x86 *decoded, struct hr_instruction *out) {
    uint64_t data = out->reads & ~HR_VECTOR_REGISTERS;
    for (int i = decoded->info.operand_count_visible - 1; i > 0; i--) {
        const ZydisDecodedOperand *source = &decoded->operands[i];
        if (source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            continue;
        if (source->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            hr_x86_register(source->reg.value) != HR_NO_REGISTER)
            data |= HR_BIT(hr_x86_register(source->reg.value));
        break;
    }
    out->reads = data;
}

static void classify_vector(const struct hr_x86 *decoded, const char *name,
                            struct hr_instruction *out) {
    ZydisInstructionEncoding encoding = decoded->info.encoding;
    out->target_bits = encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY ? 128 : 256;
    if (encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
        out->target_bits = 512;
    out->work = HR_WORK_OTHER_VECTOR;
    find_widths(decoded, name, out);
    if (STARTS_WITH(name, "cvt", "sqrt", "rcp", "rsqrt", "round", "rndscale", "movs"))
        forget_merged_register(decoded, out);
    for (size_t i = 0; i < G_N_ELEMENTS(vector_arithmetic); i++) {
        const struct arithmetic *kind = &vector_arithmetic[i];
        if (!g_str_has_prefix(name, kind->start))
            continue;
        out->work = kind->work;
        out->combine = kind->combine;
        out->flops = kind->flops * out->data_bits / out->element_bits;
        if (kind->work == HR_WORK_FP_MULTIPLY_ADD)
            out->addend = addend_of(decoded, name);
        return;
    }
    uint64_t places = out->reads | out->writes;
    if (STARTS_WITH(name, "mova", "movu", "movdq", "movss", "movsd", "movq", "movd", "movnt") &&
        strcmp(name, "movddup") != 0 && !(places & ~HR_VECTOR_REGISTERS & ~HR_BIT(HR_MEMORY)))
        out->work = HR_WORK_MOVE;
    if (STARTS_WITH(name, "mov", "blend", "pblend", "unpck", "shuf", "extract", "insert", "perm",
                    "cvtss2sd", "cvtsd2ss"))
        out->combine = HR_COPY;
    else if (STARTS_WITH(name, "padd", "psub"))
        out->combine = HR_SUM;
    else if (STARTS_WITH(name, "pmin", "pmax", "por", "pand", "pxor"))
        out->combine = HR_SELECTION;
}

static void classify_scalar(const struct hr_x86 *decoded, const char *name,
                            struct hr_instruction *out) {
    ZydisInstructionCategory category = decoded->info.meta.category;
    out->work = HR_WORK_INTEGER;
    out->data_bits = out->element_bits =
        out->memory_bytes ? 8 * out->memory_bytes : decoded->info.operand_width;
    if (category == ZYDIS_CATEGORY_X87_ALU || category == ZYDIS_CATEGORY_FCMOV) {
        out->work = HR_WORK_FIXED;
        out->flops = STARTS_WITH(name, "fadd", "fsub", "fmul", "fdiv", "fsqrt", "fiadd", "fisub",
                                 "fimul", "fidiv");
    } else if (category == ZYDIS_CATEGORY_STRINGOP || category == ZYDIS_CATEGORY_SEMAPHORE ||
               category == ZYDIS_CATEGORY_SYSCALL || category == ZYDIS_CATEGORY_SYSTEM ||
               (decoded->info.attributes & ZYDIS_ATTRIB_HAS_LOCK) || STARTS_WITH(name, "pause") ||
               strstr(name, "fence") || (STARTS_WITH(name, "xchg") && out->memory_bytes)) {
        out->work = HR_WORK_FIXED;
    } else if (STARTS_WITH(name, "div", "idiv")) {
        out->work = HR_WORK_INTEGER_DIVIDE;
    } else if (category == ZYDIS_CATEGORY_CMOV) {
        out->combine = HR_COPY;
        out->reads &= ~HR_BIT(HR_FLAGS);
    } else if (STARTS_WITH(name, "mov", "cdqe")) {
        out->combine = HR_COPY;
    } else if (STARTS_WITH(name, "add", "sub", "inc", "dec", "lea", "adc", "sbb")) {
        out->combine = HR_SUM;
    } else if (STARTS_WITH(name, "and", "or", "xor")) {
        out->combine = HR_SELECTION;
    } else if (STARTS_WITH(name, "imul")) {
        out->combine = HR_PRODUCT;
    }
}

static enum hr_vector_form vector_form_of(const struct hr_x86 *decoded, const char *name) {
    bool is_long = false;
    for (int i = 0; i < decoded->info.operand_count_visible; i++)
        is_long |= decoded->operands[i].size == 64 &&
                   (decoded->operands[i].element_type == ZYDIS_ELEMENT_TYPE_INT ||
                    decoded->operands[i].element_type == ZYDIS_ELEMENT_TYPE_UINT);
    if (STARTS_WITH(name, "rounds", "rndscales"))
        return HR_FORM_MAY_TRAP;
    if ((is_long && STARTS_WITH(name, "cvtsi2", "cvtts", "cvtsd2si", "cvtss2si")) ||
        STARTS_WITH(name, "popcnt", "lzcnt"))
        return HR_FORM_ONLY_IN_512;
    /* The upper half of a 64-bit product, by which compilers divide by a constant. */
    bool widens = strcmp(name, "mul") == 0 || strcmp(name, "mulx") == 0 ||
                  (strcmp(name, "imul") == 0 && decoded->info.operand_count_visible == 1);
    return (widens && is_long) || STARTS_WITH(name, "crc32", "pdep") || strcmp(name, "pext") == 0
               ? HR_HAS_NO_VECTOR_FORM
               : HR_HAS_VECTOR_FORM;
}

void hr_x86_classify(const struct hr_x86 *decoded, struct hr_instruction *instruction) {
    const char *name = ZydisMnemonicGetString(decoded->info.mnemonic);
    instruction->vector_form = vector_form_of(decoded, name + (name[0] == 'v'));
    if (widest_register(decoded) >= 128)
        classify_vector(decoded, name + (name[0] == 'v'), instruction);
    else
        classify_scalar(decoded, name, instruction);
}
