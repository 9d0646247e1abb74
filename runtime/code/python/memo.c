#include "runtime/code/python/memo.h"

#include "runtime/base/memory.h"

static uint64_t value_for(const struct hr_memo_entry *entry, uint64_t key) {
    uint64_t value = HR_LOAD(entry->value);
    return (HR_LOAD(entry->check) ^ value) == key ? value : 0;
}

static void set(struct hr_memo_entry *entry, uint64_t check, uint64_t value) {
    HR_STORE(entry->check, check);
    HR_STORE(entry->value, value);
}

uint64_t hr_memo_get(const struct hr_memo *memo, uint64_t key) {
    const struct hr_memo_entry *entries = HR_ACQUIRE(memo->entries);
    if (!entries)
        return 0;
    const struct hr_memo_entry *pair = entries + 2 * hr_spread(key, HR_MEMO_BITS);
    uint64_t value = value_for(&pair[0], key);
    return value ? value : value_for(&pair[1], key);
}

void hr_memo_put(struct hr_memo *memo, uint64_t key, uint64_t value) {
    struct hr_memo_entry *entries =
        hr_allocate_once(&memo->entries, sizeof(struct hr_memo_entry[2 << HR_MEMO_BITS]));
    if (!entries)
        return;
    struct hr_memo_entry *pair = entries + 2 * hr_spread(key, HR_MEMO_BITS);
    if (!value_for(&pair[0], key))
        set(&pair[1], HR_LOAD(pair[0].check), HR_LOAD(pair[0].value));
    set(&pair[0], key ^ value, value);
}
