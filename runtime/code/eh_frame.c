#include "runtime/code/eh_frame.h"

#include "runtime/code/modules.h"

#include <dwarf.h>

/* The body of the CIE or FDE that starts here. */
static struct hr_cursor open_entry(const uint8_t *start) {
    struct hr_cursor cursor = {start, start + 4};
    uint64_t length = hr_read_fixed(&cursor, 4);
    cursor.end += length == UINT32_MAX ? 0 : length;
    return cursor;
}

/* Searches the sorted table that linkers write, which always has this one encoding. */
static const uint8_t *nearest_entry(uintptr_t address, uintptr_t *start) {
    const uint8_t *index = hr_unwind_index_at(address);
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
    if (!low)
        return NULL;
    *start = (uintptr_t)(index + table[low - 1].start);
    return index + table[low - 1].entry;
}

struct description {
    const uint8_t *entry;
    uintptr_t start, size;
    int64_t code_unit, data_unit;
    uint64_t address_encoding;
    bool is_signal_frame;
    struct hr_cursor common, own; /* The instructions of the CIE and of the FDE. */
};

/* The number as it is stored, without the base that a pointer is relative to. */
static uint64_t read_encoded(struct hr_cursor *cursor, uint64_t encoding) {
    switch (encoding & 0x07) {
    case DW_EH_PE_uleb128:
        return (uint64_t)hr_read_leb(cursor, false);
    case DW_EH_PE_udata2:
        return hr_read_fixed(cursor, 2);
    case DW_EH_PE_udata4:
        return hr_read_fixed(cursor, 4);
    default:
        return hr_read_fixed(cursor, 8);
    }
}

static bool read_augmentation(struct hr_cursor letters, struct hr_cursor data,
                              struct description *description) {
    for (uint64_t letter; (letter = hr_read_fixed(&letters, 1));) {
        if (letter == 'R')
            description->address_encoding = hr_read_fixed(&data, 1);
        else if (letter == 'P')
            read_encoded(&data, hr_read_fixed(&data, 1));
        else if (letter == 'L')
            hr_read_fixed(&data, 1);
        else if (letter == 'S')
            description->is_signal_frame = true;
        else
            return false;
    }
    return true;
}

static bool read_common(const uint8_t *start, struct description *description) {
    struct hr_cursor cursor = open_entry(start);
    uint64_t id = hr_read_fixed(&cursor, 4), version = hr_read_fixed(&cursor, 1);
    if (id != 0 || (version != 1 && version != 3) || hr_read_fixed(&cursor, 1) != 'z')
        return false;
    struct hr_cursor letters = cursor;
    while (hr_read_fixed(&cursor, 1))
        continue;
    description->code_unit = hr_read_leb(&cursor, false);
    description->data_unit = hr_read_leb(&cursor, true);
    if (hr_read_fixed(&cursor, 1) != HR_DWARF_RETURN ||
        !read_augmentation(letters, hr_read_block(&cursor), description))
        return false;
    description->common = cursor;
    return true;
}

static bool describe(uintptr_t address, struct description *description) {
    *description = (struct description){0};
    description->entry = nearest_entry(address, &description->start);
    if (!description->entry)
        return false;
    struct hr_cursor cursor = open_entry(description->entry);
    uint64_t back_to_common = hr_read_fixed(&cursor, 4);
    if (!back_to_common || !read_common(description->entry + 4 - back_to_common, description))
        return false;
    read_encoded(&cursor, description->address_encoding);
    description->size = read_encoded(&cursor, description->address_encoding);
    hr_read_block(&cursor);
    description->own = cursor;
    return address - description->start < description->size;
}

uintptr_t hr_function_start(uintptr_t address) {
    struct description description;
    return describe(address, &description) ? description.start : 0;
}

size_t hr_function_size(uintptr_t address) {
    struct description description;
    return describe(address, &description) ? description.size : 0;
}

/* Runs the instructions that build the table, row by row. */
struct machine {
    const struct description *description;
    uintptr_t location;
    struct hr_unwind_row *row, initial, remembered[2];
    size_t remembered_count;
};

static void set_saved(struct machine *machine, uint64_t named, int how, int64_t operand) {
    if (named < HR_REGISTER_COUNT)
        machine->row->registers[named] = (struct hr_saved){how, (int32_t)operand};
}

static void restore(struct machine *machine, uint64_t named) {
    if (named < HR_REGISTER_COUNT)
        machine->row->registers[named] = machine->initial.registers[named];
}

static void advance(struct machine *machine, uint64_t units) {
    machine->location += units * (uintptr_t)machine->description->code_unit;
}

static int32_t read_offset(const struct machine *machine, struct hr_cursor *code, bool is_signed) {
    return (int32_t)((uint64_t)machine->description->data_unit *
                     (uint64_t)hr_read_leb(code, is_signed));
}

static int32_t skip_expression(const struct machine *machine, struct hr_cursor *code) {
    int32_t distance = (int32_t)(code->at - machine->description->entry);
    hr_read_block(code);
    return distance;
}

struct hr_cursor hr_saved_expression(const struct hr_frame_layout *layout, struct hr_saved saved) {
    /* One from the CIE lies before the FDE, so the FDE's end bounds both. */
    return hr_read_block(
        &(struct hr_cursor){layout->entry + saved.operand, open_entry(layout->entry).end});
}

/* The instructions whose first operand is a register. */
static bool execute_on_register(struct machine *machine, uint64_t opcode, struct hr_cursor *code) {
    uint64_t named = (uint64_t)hr_read_leb(code, false);
    switch (opcode) {
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
        machine->row->cfa_offset = opcode == DW_CFA_def_cfa ? (int32_t)hr_read_leb(code, false)
                                                            : read_offset(machine, code, true);
        /* fall through */
    case DW_CFA_def_cfa_register:
        machine->row->cfa = (struct hr_saved){HR_IN_REGISTER, (int32_t)named};
        return named < HR_REGISTER_COUNT;
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        set_saved(machine, named, HR_AT_OFFSET,
                  read_offset(machine, code, opcode == DW_CFA_offset_extended_sf));
        return true;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        set_saved(machine, named, HR_IS_OFFSET,
                  read_offset(machine, code, opcode == DW_CFA_val_offset_sf));
        return true;
    case DW_CFA_restore_extended:
        restore(machine, named);
        return true;
    case DW_CFA_same_value:
    case DW_CFA_undefined:
        set_saved(machine, named, opcode == DW_CFA_undefined ? HR_UNDEFINED : HR_UNCHANGED, 0);
        return true;
    case DW_CFA_register:
        set_saved(machine, named, HR_IN_REGISTER, hr_read_leb(code, false));
        return true;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        set_saved(machine, named, opcode == DW_CFA_expression ? HR_AT_EXPRESSION : HR_IS_EXPRESSION,
                  skip_expression(machine, code));
        return true;
    default:
        return false;
    }
}

static bool execute(struct machine *machine, struct hr_cursor *code) {
    uint64_t byte = hr_read_fixed(code, 1), operand = byte & 0x3f;
    uint64_t opcode = byte & 0xc0 ? byte & 0xc0 : byte;
    switch (opcode) {
    case DW_CFA_nop:
        return true;
    case DW_CFA_advance_loc:
        advance(machine, operand);
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(machine, hr_read_fixed(code, (size_t)1 << (opcode - DW_CFA_advance_loc1)));
        return true;
    case DW_CFA_offset:
        set_saved(machine, operand, HR_AT_OFFSET, read_offset(machine, code, false));
        return true;
    case DW_CFA_restore:
        restore(machine, operand);
        return true;
    case DW_CFA_def_cfa_offset:
        machine->row->cfa_offset = (int32_t)hr_read_leb(code, false);
        return true;
    case DW_CFA_def_cfa_offset_sf:
        machine->row->cfa_offset = read_offset(machine, code, true);
        return true;
    case DW_CFA_def_cfa_expression:
        machine->row->cfa = (struct hr_saved){HR_IS_EXPRESSION, skip_expression(machine, code)};
        return true;
    case DW_CFA_GNU_args_size:
        hr_read_leb(code, false);
        return true;
    case DW_CFA_remember_state:
        if (machine->remembered_count == HR_LENGTH(machine->remembered))
            return false;
        machine->remembered[machine->remembered_count++] = *machine->row;
        return true;
    case DW_CFA_restore_state:
        if (machine->remembered_count == 0)
            return false;
        *machine->row = machine->remembered[--machine->remembered_count];
        return true;
    default:
        return execute_on_register(machine, opcode, code);
    }
}

static bool run_until(struct machine *machine, struct hr_cursor code, uintptr_t address) {
    while (code.at < code.end && machine->location <= address)
        if (!execute(machine, &code))
            return false;
    return true;
}

bool hr_frame_layout_at(uintptr_t address, struct hr_frame_layout *layout) {
    struct description description;
    if (!describe(address, &description))
        return false;
    *layout = (struct hr_frame_layout){.is_signal_frame = description.is_signal_frame,
                                       .entry = description.entry};
    struct machine machine = {
        .description = &description, .location = description.start, .row = &layout->row};
    if (!run_until(&machine, description.common, address))
        return false;
    machine.initial = layout->row;
    return run_until(&machine, description.own, address) && layout->row.cfa.how != HR_UNCHANGED;
}
