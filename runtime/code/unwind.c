#include "runtime/code/unwind.h"

#include "runtime/code/modules.h"

#include <dwarf.h>
#include <string.h>

struct cursor {
    const uint8_t *at, *end;
};

static uint32_t read_fixed(struct cursor *cursor, size_t bytes) {
    uint32_t value = 0;
    if (cursor->at + bytes <= cursor->end)
        memcpy(&value, cursor->at, bytes);
    cursor->at += bytes;
    return value;
}

static int64_t read_leb(struct cursor *cursor, bool is_signed) {
    uint64_t value = 0;
    unsigned shift = 0, byte;
    do {
        byte = read_fixed(cursor, 1);
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 63);
    return (int64_t)(is_signed && byte & 0x40 ? value | ~UINT64_C(0) << shift : value);
}

/* The body of the CIE or FDE that starts here. */
static struct cursor open_entry(const uint8_t *start) {
    struct cursor cursor = {start, start + 4};
    uint32_t length = read_fixed(&cursor, 4);
    cursor.end += length == UINT32_MAX ? 0 : length;
    return cursor;
}

/* Searches the sorted table that linkers write, which always has this one encoding. */
static const uint8_t *nearest_entry(uintptr_t address) {
    const struct hr_loaded_module *module = hr_module_at(address);
    const uint8_t *index = module ? HR_LOAD(module->unwind_index) : NULL;
    if (!index || index[0] != 1 || (index[1] & 0x07) != DW_EH_PE_udata4 ||
        index[2] != DW_EH_PE_udata4 || index[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return NULL;
    const struct { int32_t start, entry; } *table = (const void *)(index + 12);
    size_t low = 0, high = *(const uint32_t *)(index + 8);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)(index + table[middle].start) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? index + table[low - 1].entry : NULL;
}

struct description {
    uintptr_t start;
    int64_t code_unit, data_unit;
    struct cursor common, own; /* The instructions of the CIE and of the FDE. */
};

/* Takes what compilers and assemblers write, and refuses signal frames. */
static bool read_common(const uint8_t *start, struct description *description) {
    struct cursor cursor = open_entry(start);
    if (read_fixed(&cursor, 4) != 0 || read_fixed(&cursor, 1) != 1)
        return false;
    const char *augmentation = (const char *)cursor.at;
    if (strcmp(augmentation, "zR") != 0 && strcmp(augmentation, "zPLR") != 0)
        return false;
    cursor.at += strlen(augmentation) + 1;
    description->code_unit = read_leb(&cursor, false);
    description->data_unit = read_leb(&cursor, true);
    bool usual_return = read_fixed(&cursor, 1) == HR_DWARF_RETURN;
    cursor.at += read_leb(&cursor, false) - 1;
    bool usual_addresses = read_fixed(&cursor, 1) == (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
    description->common = cursor;
    return usual_return && usual_addresses;
}

static bool describe(uintptr_t address, struct description *description) {
    const uint8_t *entry = nearest_entry(address);
    if (!entry)
        return false;
    struct cursor cursor = open_entry(entry);
    uint32_t back_to_common = read_fixed(&cursor, 4);
    if (!back_to_common || !read_common(entry + 4 - back_to_common, description))
        return false;
    description->start = (uintptr_t)(entry + 8 + (int32_t)read_fixed(&cursor, 4));
    uint32_t size = read_fixed(&cursor, 4);
    int64_t augmentation_bytes = read_leb(&cursor, false);
    cursor.at += augmentation_bytes;
    description->own = cursor;
    return address - description->start < size;
}

uintptr_t hr_function_start(uintptr_t address) {
    struct description description;
    return describe(address, &description) ? description.start : 0;
}

enum { UNKNOWN = 1 }; /* No real offset is odd. */

struct row {
    int64_t base_register, base_offset, return_offset, fp_offset;
};

struct machine {
    const struct description *description;
    uintptr_t location;
    struct row row, initial, remembered[4];
    size_t remembered_count;
};

static void set_saved(struct machine *machine, int64_t saved_register, int64_t offset) {
    if (saved_register == HR_DWARF_RETURN)
        machine->row.return_offset = offset;
    else if (saved_register == HR_DWARF_FP)
        machine->row.fp_offset = offset;
}

static void restore(struct machine *machine, int64_t saved_register) {
    set_saved(machine, saved_register,
              saved_register == HR_DWARF_FP ? machine->initial.fp_offset
                                            : machine->initial.return_offset);
}

static void advance(struct machine *machine, uint32_t units) {
    machine->location += units * (uintptr_t)machine->description->code_unit;
}

static void skip_block(struct cursor *code) {
    int64_t bytes = read_leb(code, false);
    code->at += bytes;
}

/* The instructions whose first operand is a register. */
static bool execute_on_register(struct machine *machine, uint32_t opcode, struct cursor *code) {
    int64_t named = read_leb(code, false), data_unit = machine->description->data_unit;
    switch (opcode) {
    case DW_CFA_def_cfa:
        machine->row.base_offset = read_leb(code, false);
        /* fall through */
    case DW_CFA_def_cfa_register:
        machine->row.base_register = named;
        return true;
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        set_saved(machine, named, data_unit * read_leb(code, opcode != DW_CFA_offset_extended));
        return true;
    case DW_CFA_restore_extended:
        restore(machine, named);
        return true;
    case DW_CFA_same_value:
        set_saved(machine, named, 0);
        return true;
    case DW_CFA_register:
        read_leb(code, false);
        break;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        skip_block(code);
        break;
    case DW_CFA_undefined:
        break;
    default:
        return false;
    }
    set_saved(machine, named, UNKNOWN);
    return true;
}

static bool execute(struct machine *machine, struct cursor *code) {
    uint32_t byte = read_fixed(code, 1), operand = byte & 0x3f;
    uint32_t opcode = byte & 0xc0 ? byte & 0xc0 : byte;
    switch (opcode) {
    case DW_CFA_nop:
        return true;
    case DW_CFA_advance_loc:
        advance(machine, operand);
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(machine, read_fixed(code, (size_t)1 << (opcode - DW_CFA_advance_loc1)));
        return true;
    case DW_CFA_offset:
        set_saved(machine, operand, machine->description->data_unit * read_leb(code, false));
        return true;
    case DW_CFA_restore:
        restore(machine, operand);
        return true;
    case DW_CFA_def_cfa_offset:
        machine->row.base_offset = read_leb(code, false);
        return true;
    case DW_CFA_def_cfa_expression:
        skip_block(code);
        machine->row.base_register = -1;
        return true;
    case DW_CFA_GNU_args_size:
        read_leb(code, false);
        return true;
    case DW_CFA_remember_state:
        if (machine->remembered_count == HR_LENGTH(machine->remembered))
            return false;
        machine->remembered[machine->remembered_count++] = machine->row;
        return true;
    case DW_CFA_restore_state:
        if (machine->remembered_count == 0)
            return false;
        machine->row = machine->remembered[--machine->remembered_count];
        return true;
    default:
        return execute_on_register(machine, opcode, code);
    }
}

static bool run_until(struct machine *machine, struct cursor code, uintptr_t address) {
    while (code.at < code.end && machine->location <= address)
        if (!execute(machine, &code))
            return false;
    return true;
}

static bool is_saved_slot(int64_t offset) {
    return offset <= 0 && offset > INT16_MIN && offset % 8 == 0;
}

struct hr_frame_rule hr_frame_rule_at(uintptr_t address) {
    static const struct hr_frame_rule none;
    struct description description;
    if (!describe(address, &description))
        return none;
    struct machine machine = {.description = &description, .location = description.start};
    if (!run_until(&machine, description.common, address))
        return none;
    machine.initial = machine.row;
    const struct row *row = &machine.row;
    if (!run_until(&machine, description.own, address) ||
        (row->base_register != HR_DWARF_SP && row->base_register != HR_DWARF_FP) ||
        row->base_offset > INT32_MAX || !is_saved_slot(row->return_offset) ||
        !is_saved_slot(row->fp_offset))
        return none;
    return (struct hr_frame_rule){(int32_t)row->base_offset, (int16_t)row->return_offset,
                                  (int16_t)row->fp_offset, row->base_register == HR_DWARF_FP};
}

static bool step_within(struct hr_frame *frame, uintptr_t lowest_readable, uintptr_t stack_high) {
    struct hr_frame_rule rule = hr_frame_rule_at(frame->pc);
    uintptr_t sp = hr_caller_sp(frame, rule);
    uintptr_t lowest_read = sp + (uintptr_t)hr_min(rule.return_offset, rule.fp_offset);
    if (!rule.return_offset || sp <= frame->sp || sp > stack_high || sp % 8 != 0 ||
        lowest_read < lowest_readable)
        return false;
    hr_frame_step(frame, rule);
    return true;
}

uintptr_t hr_user_caller(struct hr_frame frame, uintptr_t stack_low, uintptr_t stack_high) {
    enum { MAX_FRAMES = 32 };
    /* A coroutine or a signal handler runs on a stack whose bounds we do not know. */
    if (frame.sp < stack_low || hr_modules_unloading())
        return 0;
    uintptr_t lowest_readable = frame.sp - HR_RED_ZONE;
    for (int depth = 0; depth < MAX_FRAMES; depth++) {
        const struct hr_loaded_module *module = hr_module_at(frame.pc);
        if (!module)
            return 0;
        if (module->category == HR_CATEGORY_USER)
            return depth ? frame.pc : 0;
        if (!step_within(&frame, lowest_readable, stack_high))
            return 0;
    }
    return 0;
}

bool hr_is_called_from(uintptr_t function, struct hr_frame frame, uintptr_t stack_low,
                       uintptr_t stack_high) {
    uintptr_t lowest_readable = frame.sp;
    while (lowest_readable >= stack_low && step_within(&frame, lowest_readable, stack_high))
        if (hr_function_start(frame.pc) == function)
            return true;
    return false;
}
