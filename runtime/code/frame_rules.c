#include "runtime/code/frame_rules.h"

#include "runtime/code/eh_frame.h"
#include "runtime/code/modules.h"

enum { CACHE_BITS = 12, WORD = sizeof(uintptr_t) };

union packed_rule {
    struct hr_frame_rule rule;
    uint64_t bits;
};

/* Shared by all threads without a lock. `check` is the address xor the rule, so an entry that two
 * threads wrote at once matches no address. */
static struct cached_rule {
    _Alignas(2 * WORD) uint64_t check;
    uint64_t bits;
} cache[1 << CACHE_BITS];

static bool find_depth(struct hr_saved saved, uint8_t *depth) {
    *depth = saved.how == HR_AT_OFFSET ? (uint8_t)(-(int64_t)saved.operand / WORD) : 0;
    return saved.how == HR_UNCHANGED || (*depth && *depth * -WORD == saved.operand);
}

static struct hr_frame_rule read_rule(uintptr_t address) {
    struct hr_frame_layout layout;
    if (!hr_frame_layout_at(address, &layout))
        return (struct hr_frame_rule){.kind = HR_RULE_NONE};
    const struct hr_saved *saved = layout.row.registers;
    if (saved[HR_DWARF_RETURN].how == HR_UNDEFINED)
        return (struct hr_frame_rule){.kind = HR_RULE_OUTERMOST};
    struct hr_frame_rule rule = {layout.row.cfa_offset, HR_RULE_SIMPLE,
                                 (uint8_t)layout.row.cfa.operand, 0, 0};
    uint8_t return_depth;
    bool is_simple = !layout.is_signal_frame && layout.row.cfa.how == HR_IN_REGISTER &&
                     saved[HR_DWARF_SP].how == HR_UNCHANGED &&
                     find_depth(saved[HR_DWARF_RETURN], &return_depth) && return_depth == 1 &&
                     find_depth(saved[HR_DWARF_FP], &rule.fp_depth) &&
                     find_depth(saved[HR_DWARF_BP], &rule.bp_depth);
    return is_simple ? rule : (struct hr_frame_rule){.kind = HR_RULE_INTRICATE};
}

/* The lack of a rule is not kept, as a library may yet be loaded there. */
static __attribute__((noinline)) struct hr_frame_rule learn_rule(uintptr_t address,
                                                                 struct cached_rule *cached) {
    union packed_rule found = {.bits = 0};
    if (!hr_modules_hold())
        return found.rule;
    found.rule = read_rule(address);
    if (found.rule.kind != HR_RULE_NONE) {
        HR_STORE(cached->check, address ^ found.bits);
        HR_STORE(cached->bits, found.bits);
    }
    hr_modules_release();
    return found.rule;
}

struct hr_frame_rule hr_frame_rule_at(uintptr_t address) {
    struct cached_rule *cached = &cache[hr_spread(address, CACHE_BITS)];
    union packed_rule found = {.bits = HR_LOAD(cached->bits)};
    return (HR_LOAD(cached->check) ^ found.bits) == address ? found.rule
                                                            : learn_rule(address, cached);
}

void hr_forget_frame_rules(uintptr_t start, uintptr_t end) {
    for (struct cached_rule *cached = cache; cached < cache + HR_LENGTH(cache); cached++) {
        uint64_t bits = HR_LOAD(cached->bits);
        if ((HR_LOAD(cached->check) ^ bits) - start < end - start)
            HR_STORE(cached->check, ~bits);
    }
}
