/* Writes x86-64 instructions, as they are or changed, in the Intel syntax that LLVM reads. */
#include "postproc/isa/x86/decoded.h"

/* Code without AVX-512 never uses it, and LLVM's models cost it alike on every CPU. */
enum { SPARE_REGISTER = HR_FIRST_VECTOR + 31 };

struct operand {
    char text[96];
};

static struct hr_x86 decode_again(const struct hr_instruction *instruction) {
    struct hr_x86 decoded = {0};
    hr_x86_decode(instruction->bytes, (size_t)instruction->length, &decoded);
    return decoded;
}

static struct operand vector(int number, int bits) {
    struct operand name;
    g_snprintf(name.text, sizeof name.text, "%cmm%d",
               bits > 256   ? 'z'
               : bits > 128 ? 'y'
                            : 'x',
               number - HR_FIRST_VECTOR);
    return name;
}

/* Without a size, which the other operands imply. */
static struct operand memory(const struct hr_x86 *decoded) {
    const ZydisDecodedOperandMem *address = &hr_x86_memory(decoded)->mem;
    const char *base = address->base ? ZydisRegisterGetString(address->base) : "0";
    struct operand name;
    if (address->index)
        g_snprintf(name.text, sizeof name.text, "[%s+%s*%d%+d]", base,
                   ZydisRegisterGetString(address->index), address->scale,
                   (int)address->disp.value);
    else
        g_snprintf(name.text, sizeof name.text, "[%s%+d]", base, (int)address->disp.value);
    return name;
}

static void replace_span(GString *line, const char *from, const char *to, const char *with) {
    gssize start = from - line->str;
    g_string_insert(g_string_erase(line, start, to - from), start, with);
}

/* Where Zydis and LLVM spell an operand differently. */
static void respell(GString *line, const struct hr_x86 *decoded, bool gathers) {
    const char *size_end = strstr(line->str, " ptr ");
    if (size_end && (gathers || !hr_x86_memory(decoded) ||
                     decoded->info.meta.category == ZYDIS_CATEGORY_PREFETCH)) {
        const char *size = size_end;
        while (size > line->str && size[-1] != ' ')
            size--;
        replace_span(line, size, size_end + strlen(" ptr "), "");
    }
    for (char stack[] = " st0", spelt[] = " st(0)"; stack[3] < '8'; stack[3]++, spelt[4]++)
        g_string_replace(line, stack, spelt, 0);
    static const char *const roundings[] = {" {sae}", " {rn-sae}", " {rd-sae}", " {ru-sae}",
                                            " {rz-sae}"};
    for (size_t i = 0; i < G_N_ELEMENTS(roundings); i++)
        g_string_replace(line, roundings[i], "", 1);
    g_string_replace(line, "notrack ", "", 1);
    g_string_replace(line, "lock ", "", 1);
}

void hr_isa_write(GString *text, const struct hr_instruction *instruction) {
    struct hr_x86 decoded = decode_again(instruction);
    if (instruction->transfer == HR_BRANCHES || instruction->transfer == HR_JUMPS) {
        g_string_append_printf(text, "%s elsewhere\n",
                               ZydisMnemonicGetString(decoded.info.mnemonic));
        return;
    }
    if (decoded.info.meta.category == ZYDIS_CATEGORY_STRINGOP) {
        /* LLVM takes a prefix for an instruction of its own, and costs no repetition. */
        g_string_append_printf(text, "%s\n", ZydisMnemonicGetString(decoded.info.mnemonic));
        return;
    }
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE, ZYAN_TRUE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS,
                              ZYDIS_SIGNEDNESS_AUTO);
    char buffer[256] = "";
    ZydisFormatterFormatInstruction(&formatter, &decoded.info, decoded.operands,
                                    decoded.info.operand_count_visible, buffer, sizeof buffer,
                                    ZYDIS_RUNTIME_ADDRESS_NONE, NULL);
    g_autoptr(GString) line = g_string_new(buffer);
    respell(line, &decoded, instruction->gathers);
    g_string_append_printf(text, "%s\n", line->str);
}

void hr_isa_write_clear(GString *text, int vector_register) {
    struct operand name = vector(vector_register, 128);
    g_string_append_printf(text, "vxorps %s, %s, %s\n", name.text, name.text, name.text);
}

static int lowest_vector(uint64_t registers, int otherwise) {
    registers &= HR_VECTOR_REGISTERS;
    return registers ? __builtin_ctzll(registers) : otherwise;
}

static const char *move_of(int bits) {
    return bits <= 32 ? "vmovss" : bits == 64 ? "vmovsd" : "vmovups";
}

static void write_move(GString *text, const struct hr_instruction *instruction, int bits) {
    struct hr_x86 decoded = decode_again(instruction);
    int to = lowest_vector(instruction->writes, HR_MEMORY);
    int from = lowest_vector(instruction->reads, HR_MEMORY);
    if (instruction->reads & HR_BIT(HR_MEMORY))
        from = HR_MEMORY;
    g_string_append_printf(text, "%s %s, %s\n",
                           instruction->memory_bytes ? move_of(bits) : "vmovaps",
                           (to == HR_MEMORY ? memory(&decoded) : vector(to, bits)).text,
                           (from == HR_MEMORY ? memory(&decoded) : vector(from, bits)).text);
}

/* One instruction stands for each kind of work, since the kinds' members cost the same. */
static void write_arithmetic(GString *text, const struct hr_instruction *instruction, int bits,
                             bool with_memory) {
    static const char *const stems[] = {
        [HR_WORK_FP_ADD] = "vadd",     [HR_WORK_FP_MULTIPLY] = "vmul",
        [HR_WORK_FP_EXTREME] = "vmax", [HR_WORK_FP_MULTIPLY_ADD] = "vfmadd231",
        [HR_WORK_FP_DIVIDE] = "vdiv",  [HR_WORK_FP_ROOT] = "vsqrt",
        [HR_WORK_FP_ESTIMATE] = "vrcp"};
    enum hr_work_kind work = instruction->work;
    bool packed = bits >= 128, is_double = instruction->element_bits == 64;
    bool needs_14 = work == HR_WORK_FP_ESTIMATE &&
                    (bits == 512 || instruction->target_bits == 512 || is_double);
    int to = lowest_vector(instruction->writes, SPARE_REGISTER);
    uint64_t sources = instruction->reads & HR_VECTOR_REGISTERS;
    if (work == HR_WORK_FP_MULTIPLY_ADD && (sources & ~HR_BIT(to)))
        sources &= ~HR_BIT(to);
    int first = lowest_vector(sources, SPARE_REGISTER);
    int second = lowest_vector(sources & ~HR_BIT(first), first);
    if (first == SPARE_REGISTER && work == HR_WORK_FP_ESTIMATE && !needs_14)
        first = second = to; /* It has no form for the upper registers. */

    struct hr_x86 decoded = decode_again(instruction);
    g_string_append_printf(text, "%s%s%c%c %s, ", stems[work], needs_14 ? "14" : "",
                           packed ? 'p' : 's', is_double ? 'd' : 's', vector(to, bits).text);
    if (!packed || (work != HR_WORK_FP_ROOT && work != HR_WORK_FP_ESTIMATE))
        g_string_append_printf(text, "%s, ", vector(first, bits).text);
    g_string_append_printf(
        text, "%s\n",
        (with_memory && instruction->memory_bytes ? memory(&decoded) : vector(second, bits)).text);
}

void hr_isa_write_arithmetic(GString *text, const struct hr_instruction *instruction) {
    write_arithmetic(text, instruction, instruction->data_bits, false);
}

void hr_isa_write_load(GString *text, const struct hr_instruction *instruction) {
    struct hr_x86 decoded = decode_again(instruction);
    int bits = 8 * instruction->memory_bytes;
    g_string_append_printf(text, "%s %s, %s\n", move_of(bits),
                           vector(SPARE_REGISTER - 1, bits).text, memory(&decoded).text);
}

void hr_isa_write_resized(GString *text, const struct hr_instruction *instruction, int bits) {
    int written = lowest_vector(instruction->writes, HR_NO_REGISTER);
    if (hr_is_fp_arithmetic(instruction)) {
        write_arithmetic(text, instruction, bits, true);
    } else if (instruction->work == HR_WORK_MOVE) {
        write_move(text, instruction, bits);
    } else {
        /* An SSE instruction would wait for the upper half of the register that it writes. */
        bool clear = instruction->target_bits == 128 && written != HR_NO_REGISTER &&
                     !(instruction->reads & HR_BIT(written));
        if (clear)
            hr_isa_write_clear(text, written);
        if (!clear || instruction->reads)
            hr_isa_write(text, instruction);
    }
}
