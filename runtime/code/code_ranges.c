#include "runtime/code/code_ranges.h"

#include "runtime/base/memory.h"

/* A hash table by block of memory, whose chains run from new to old through a ring buffer. A range
 * is entered in one size of block, the smallest of which it can touch only two. */
enum { CHAIN_BITS = 15, SMALLEST_BLOCK_BITS = 10, BLOCK_STEP_BITS = 6, ADDRESS_BITS = 64 };
/* So that a block which was announced again and again cannot slow each lookup. */
enum { MOST_STEPS = 4096 };

static struct {
    uint64_t chains[1 << CHAIN_BITS]; /* Serial numbers, which start at 1. */
    struct entry {
        struct hr_announced code;
        uint64_t earlier;
    } entries[HR_MAX_CODE_RANGES];
} * table;
static uint64_t last_serial;

static uint64_t *chain_of(uintptr_t address, int block_bits) {
    uint64_t block = address >> block_bits ^ (uint64_t)block_bits << 54;
    return &table->chains[hr_spread(block, CHAIN_BITS)];
}

static void enter(uint64_t *chain, struct hr_announced code) {
    table->entries[last_serial % HR_MAX_CODE_RANGES] = (struct entry){code, *chain};
    *chain = ++last_serial;
}

bool hr_code_ranges_add(struct hr_announced code) {
    if (code.end == code.start)
        return true;
    if (!table && !(table = hr_allocate(sizeof *table)))
        return false;
    int bits = SMALLEST_BLOCK_BITS;
    while (bits + BLOCK_STEP_BITS < ADDRESS_BITS && (code.end - code.start) >> bits)
        bits += BLOCK_STEP_BITS;
    uint64_t *first = chain_of(code.start, bits), *last = chain_of(code.end - 1, bits);
    enter(first, code);
    if (last != first)
        enter(last, code);
    return last_serial <= HR_MAX_CODE_RANGES;
}

struct hr_announced *hr_code_ranges_find(uintptr_t address) {
    struct hr_announced *found = NULL;
    uint64_t too_old = last_serial > HR_MAX_CODE_RANGES ? last_serial - HR_MAX_CODE_RANGES : 0;
    for (int bits = SMALLEST_BLOCK_BITS; table && bits < ADDRESS_BITS; bits += BLOCK_STEP_BITS) {
        uint64_t serial = *chain_of(address, bits);
        for (int step = 0; serial > too_old; step++) {
            struct entry *entry = &table->entries[(serial - 1) % HR_MAX_CODE_RANGES];
            bool holds = entry->code.start <= address && address < entry->code.end;
            if (holds || step == MOST_STEPS) {
                found = holds ? &entry->code : NULL;
                too_old = serial;
            }
            serial = entry->earlier;
        }
    }
    return found;
}
