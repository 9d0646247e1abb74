#include "runtime/code/generated.h"

#include "runtime/base/memory.h"
#include "runtime/code/named_code.h"
#include "runtime/code/perf_map.h"

enum { INDEX_BITS = 14, MAX_STAND_INS = 1 << (INDEX_BITS - 1), LOWEST_CODE = 4096 };

/* A stand-in is the number of its row, as an offset in a module of their own. */
static struct stand_in { uintptr_t address, name; } * stand_ins;
static uint16_t *stand_in_index; /* Row number plus one. */
static uint16_t stand_in_count, stand_in_module;

static bool prepare_stand_ins(void) {
    if (!stand_ins)
        stand_ins = hr_allocate(MAX_STAND_INS * sizeof *stand_ins);
    if (!stand_in_index)
        stand_in_index = hr_allocate(sizeof *stand_in_index << INDEX_BITS);
    if (stand_ins && stand_in_index && !stand_in_module)
        stand_in_module = hr_name_module("[unannounced]");
    return stand_in_module;
}

static uintptr_t stand_in_for(uintptr_t address) {
    if (!prepare_stand_ins())
        return 0;
    size_t at = hr_spread(address, INDEX_BITS);
    while (stand_in_index[at] && stand_ins[stand_in_index[at] - 1].address != address)
        at = (at + 1) % (1 << INDEX_BITS);
    if (!stand_in_index[at]) {
        if (stand_in_count == MAX_STAND_INS)
            return 0;
        stand_ins[stand_in_count++].address = address;
        stand_in_index[at] = stand_in_count;
    }
    return hr_named_address(stand_in_module, stand_in_index[at] - 1U);
}

uintptr_t hr_name_generated_code(uintptr_t address) {
    if (address < LOWEST_CODE)
        return 0;
    uintptr_t name = hr_perf_map_name(address);
    return name ? name : stand_in_for(address);
}

bool hr_may_be_generated(uintptr_t address) {
    /* A library that is newer than our list of modules has unwind tables. */
    return address >= LOWEST_CODE && hr_perf_map_exists() && !hr_unwind_index_at(address);
}

void hr_generated_code_catch_up(void) {
    if (!hr_perf_map_catch_up())
        return;
    hr_lock(&hr_modules_lock);
    /* The first name counts, since a later one is for code that has taken its place. */
    for (size_t i = 0; i < stand_in_count; i++)
        if (!stand_ins[i].name)
            stand_ins[i].name = hr_perf_map_name(stand_ins[i].address);
    hr_unlock(&hr_modules_lock);
}

/* Returns false if it stays without a name. */
static bool replace(uint64_t *module, uint64_t *offset) {
    if (*module != hr_module_id(stand_in_module))
        return true;
    const struct stand_in *stand_in = &stand_ins[*offset];
    uintptr_t name =
        stand_in->name ? stand_in->name : hr_perf_map_unfinished_name(stand_in->address);
    *module = hr_module_id(hr_named_module_number(name));
    *offset = (uint32_t)name;
    return name;
}

static void replace_all(struct hr_profile *profile) {
    bool are_all_named = true;
    HR_EACH(sample, profile, samples) {
        are_all_named &= replace(&sample->module, &sample->offset);
        replace(&sample->caller_module, &sample->caller_offset);
    }
    HR_EACH(context, profile, contexts)
        replace(&context->module, &context->offset);
    if (!are_all_named && hr_perf_map_trouble())
        hr_profile_note(profile, HR_NOTE_EXPLAINS, "symbols", hr_perf_map_trouble());
}

void hr_replace_stand_ins(struct hr_profile *profile) {
    hr_lock(&hr_modules_lock);
    if (stand_in_count)
        replace_all(profile);
    hr_unlock(&hr_modules_lock);
}
