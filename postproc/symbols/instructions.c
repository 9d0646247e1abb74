#include "postproc/symbols/instructions.h"

#include <string.h>

/* A compiler puts an outlined body close to its parent. */
enum { SEARCH_BYTES = 1 << 20, OPCODE_BYTES = 3, OPERAND_BYTES = 4 };

static bool is_x86_64(const struct hr_image *image) {
    GElf_Ehdr header;
    return gelf_getehdr(image->elf, &header) && header.e_machine == EM_X86_64;
}

static int32_t operand_at(const uint8_t *bytes) {
    int32_t operand = 0;
    memcpy(&operand, bytes, sizeof operand);
    return operand;
}

uint64_t hr_stub_slot(const struct hr_image *image, uint64_t stub, uint64_t size) {
    const uint8_t *code = is_x86_64(image) ? hr_image_bytes(image, stub, size) : NULL;
    if (!code || size < 8)
        return 0;
    size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;  /* endbr64 */
    at += code[at] == 0xf2;                                        /* bnd */
    if (at + 6 > size || code[at] != 0xff || code[at + 1] != 0x25) /* jmp *slot(%rip) */
        return 0;
    return stub + at + 6 + operand_at(code + at + 2);
}

static bool is_branch(uint8_t opcode) { return opcode == 0xe8 || opcode == 0xe9; }

uint64_t hr_operand_address(const struct hr_segment *segment, uint64_t at) {
    if (at < OPCODE_BYTES || at > segment->size || segment->size - at < OPERAND_BYTES)
        return 0;
    const uint8_t *operand = segment->bytes + at;
    if (is_branch(operand[-1]) || (operand[-2] == 0x8d && (operand[-1] & 0xc7) == 0x05))
        return segment->start + at + OPERAND_BYTES + operand_at(operand); /* Or lea from %rip. */
    /* Without PIE: mov of 32 or 64 bits to a register. */
    return (operand[-1] & 0xf8) == 0xb8 ? (uint64_t)operand_at(operand) : 0;
}

uint64_t hr_nearest_reference(const struct hr_image *image, uint64_t function) {
    struct hr_segment segment;
    if (!function || !is_x86_64(image) || !hr_image_segment(image, function, &segment))
        return 0;
    uint64_t origin = function - segment.start;
    for (uint64_t distance = 1; distance < SEARCH_BYTES && distance < segment.size; distance++) {
        if (hr_operand_address(&segment, origin - distance) == function)
            return function - distance;
        if (hr_operand_address(&segment, origin + distance) == function)
            return function + distance;
    }
    return 0;
}

bool hr_next_table_reference(const struct hr_image *image, uint64_t *at, uint64_t end,
                             struct hr_table_reference *found) {
    enum { LENGTH = OPCODE_BYTES + OPERAND_BYTES };
    const uint8_t *code = is_x86_64(image) ? hr_image_bytes(image, *at, end - *at) : NULL;
    for (; code && *at + LENGTH <= end; ++*at, code++) {
        int64_t operand = operand_at(code + OPCODE_BYTES);
        if ((code[0] & 0xfb) == 0x48 && code[1] == 0x8d && (code[2] & 0xc7) == 0x05)
            *found = (struct hr_table_reference){*at + LENGTH + operand, 4}; /* lea table(%rip) */
        else if ((code[0] == 0xff || code[0] == 0x8b) && (code[1] & 0xc7) == 0x04 &&
                 (code[2] & 0xc7) == 0xc5)
            *found = (struct hr_table_reference){operand, 8}; /* jmp or mov from table(,%reg,8) */
        else
            continue;
        ++*at;
        return true;
    }
    return false;
}

uint64_t hr_table_entry(const struct hr_image *image, const struct hr_table_reference *table,
                        int entry) {
    const uint8_t *bytes = hr_image_bytes(
        image, table->table + (uint64_t)entry * table->entry_bytes, table->entry_bytes);
    uint64_t target = 0;
    if (bytes && table->entry_bytes == OPERAND_BYTES)
        return table->table + operand_at(bytes);
    if (bytes)
        memcpy(&target, bytes, sizeof target);
    return target;
}

uint64_t hr_branch_target(const struct hr_image *image, uint64_t address) {
    const uint8_t *code =
        is_x86_64(image) ? hr_image_bytes(image, address, 1 + OPERAND_BYTES) : NULL;
    bool branches = code && is_branch(code[0]);
    return branches ? address + 1 + OPERAND_BYTES + operand_at(code + 1) : 0;
}

uint64_t hr_target_of_call_ending(const struct hr_image *image, uint64_t last_byte) {
    const uint8_t *opcode = hr_image_bytes(image, last_byte - OPERAND_BYTES, 1);
    return opcode && *opcode == 0xe8 ? hr_branch_target(image, last_byte - OPERAND_BYTES) : 0;
}

bool hr_next_branch(const struct hr_image *image, uint64_t *at, uint64_t end,
                    struct hr_branch *found) {
    const uint8_t *code = is_x86_64(image) ? hr_image_bytes(image, *at, end - *at) : NULL;
    for (; code && *at + 1 + OPERAND_BYTES <= end; ++*at, code++) {
        uint64_t next = *at + 1 + OPERAND_BYTES;
        if (is_branch(code[0]))
            *found = (struct hr_branch){.target = next + operand_at(code + 1)};
        else if (code[0] == 0xff && (code[1] == 0x15 || code[1] == 0x25) && next < end)
            *found = (struct hr_branch){.slot = next + 1 + operand_at(code + 2)};
        else
            continue;
        ++*at;
        return true;
    }
    return false;
}
