/* Reads DWARF's numbers. Past the end they are 0. */
#ifndef HR_DWARF_CURSOR_H
#define HR_DWARF_CURSOR_H

#include "runtime/base/base.h"

#include <string.h>

struct hr_cursor {
    const uint8_t *at, *end;
};

static inline uint64_t hr_read_fixed(struct hr_cursor *cursor, size_t bytes) {
    uint64_t value = 0;
    if (cursor->at + bytes <= cursor->end)
        memcpy(&value, cursor->at, bytes);
    cursor->at += bytes;
    return value;
}

static inline int64_t hr_read_signed(struct hr_cursor *cursor, size_t bytes) {
    size_t unused_bits = 64 - 8 * bytes;
    return (int64_t)(hr_read_fixed(cursor, bytes) << unused_bits) >> unused_bits;
}

static inline int64_t hr_read_leb(struct hr_cursor *cursor, bool is_signed) {
    uint64_t value = 0, byte;
    unsigned shift = 0;
    do {
        byte = hr_read_fixed(cursor, 1);
        value |= (byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 63);
    return (int64_t)(is_signed && byte & 0x40 ? value | ~UINT64_C(0) << shift : value);
}

/* The bytes that follow their own length. */
static inline struct hr_cursor hr_read_block(struct hr_cursor *cursor) {
    int64_t wanted = hr_read_leb(cursor, false);
    const uint8_t *start = cursor->at;
    cursor->at += hr_clamp(wanted, 0, cursor->end - start);
    return (struct hr_cursor){start, cursor->at};
}

#endif
