#include "runtime/base/arch/calls.h"

#include <string.h>

enum {
    CALL_RELATIVE = 0xe8,
    JUMP_RELATIVE = 0xe9,
    JUMP_SHORT = 0xeb,
    INDIRECT = 0xff,
    CALL_THROUGH_SLOT = 0x15, /* After INDIRECT: the target is in a word of the GOT. */
    JUMP_THROUGH_SLOT = 0x25,
    BOUNDS_PREFIX = 0xf2,
    LONGEST_CALL = 7,
    LONGEST_JUMP = 6,
};

/* For an instruction that ends at `end` with these four bytes. */
static uintptr_t relative_address(const uint8_t *displacement, uintptr_t end) {
    int32_t distance;
    memcpy(&distance, displacement, sizeof distance);
    return end + (uintptr_t)(intptr_t)distance;
}

static uintptr_t read_slot(hr_code_reader read, uintptr_t slot) {
    uintptr_t target;
    return read(slot, &target, sizeof target) ? target : 0;
}

/* 0 if there is no code there. */
static uintptr_t beyond_stub(hr_code_reader read, uintptr_t target) {
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    uint8_t code[11];
    if (!read(target, code, sizeof code))
        return 0;
    size_t at = memcmp(code, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0;
    at += code[at] == BOUNDS_PREFIX;
    if (code[at] != INDIRECT || code[at + 1] != JUMP_THROUGH_SLOT)
        return target;
    return read_slot(read, relative_address(code + at + 2, target + at + 6));
}

/* The length of the indirect call that starts here, or 0. */
static size_t indirect_call_bytes(const uint8_t *code) {
    unsigned mode = code[1] >> 6, operation = code[1] >> 3 & 7, base = code[1] & 7;
    if (code[0] != INDIRECT || operation != 2)
        return 0;
    if (mode == 3)
        return 2;
    bool has_index = base == 4;
    bool is_absolute = mode == 0 && (has_index ? code[2] & 7 : base) == 5;
    return 2U + has_index + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

struct hr_call_instruction hr_decode_call_before(uintptr_t return_address, hr_code_reader read) {
    uint8_t code[LONGEST_CALL + 1] = {0};
    const uint8_t *end = code + LONGEST_CALL;
    if (!hr_may_be_code(return_address) || !read(return_address - LONGEST_CALL, code, LONGEST_CALL))
        return (struct hr_call_instruction){0};
    uintptr_t operand = relative_address(end - 4, return_address);
    uintptr_t target = end[-5] == CALL_RELATIVE ? beyond_stub(read, operand) : 0;
    if (end[-6] == INDIRECT && end[-5] == CALL_THROUGH_SLOT)
        target = read_slot(read, operand);
    bool exists = target;
    for (size_t bytes = 2; !exists && bytes <= LONGEST_CALL; bytes++)
        exists = indirect_call_bytes(end - bytes) == bytes;
    return (struct hr_call_instruction){exists, target};
}

static uintptr_t jump_target(const uint8_t *code, uintptr_t address, hr_code_reader read) {
    if (code[0] == JUMP_SHORT || code[0] >> 4 == 7) /* The second is conditional. */
        return address + 2 + (uintptr_t)(int8_t)code[1];
    if (code[0] == 0x0f && code[1] >> 4 == 8) /* And so is this. */
        return relative_address(code + 2, address + 6);
    if (code[0] == INDIRECT && code[1] == JUMP_THROUGH_SLOT)
        return read_slot(read, relative_address(code + 2, address + 6));
    return code[0] == JUMP_RELATIVE ? beyond_stub(read, relative_address(code + 1, address + 5))
                                    : 0;
}

bool hr_decode_jump_to(uintptr_t target, uintptr_t start, size_t size, hr_code_reader read) {
    enum { PIECE = 256 };
    for (uintptr_t piece = start, end = start + size; piece < end; piece += PIECE) {
        uint8_t code[PIECE + LONGEST_JUMP] = {0};
        if (!read(piece, code, end - piece < sizeof code ? end - piece : sizeof code))
            return false;
        for (size_t at = 0; at < PIECE && piece + at < end; at++)
            if (jump_target(code + at, piece + at, read) == target)
                return true;
    }
    return false;
}
