#include "postproc/symbols/checksums.h"

#include <dwarf.h>
#include <gelf.h>

enum { MD5_BYTES = 16 };

/* Past the end, `failed` is set and all values are 0. */
struct reader {
    const uint8_t *at, *end;
    size_t offset_bytes;
    bool failed;
};

static const uint8_t *take(struct reader *reader, uint64_t size) {
    reader->failed |= size > (uint64_t)(reader->end - reader->at);
    return reader->failed ? NULL : (reader->at += size) - size;
}

static uint64_t take_fixed(struct reader *reader, size_t size) {
    const uint8_t *bytes = take(reader, size);
    uint64_t value = 0;
    while (bytes && size-- > 0)
        value = value << 8 | bytes[size];
    return value;
}

static uint64_t take_leb128(struct reader *reader) {
    uint64_t value = 0, byte = 0x80;
    for (int shift = 0; shift < 64 && (byte & 0x80); shift += 7) {
        byte = take_fixed(reader, 1);
        value |= (byte & 0x7f) << shift;
    }
    return value;
}

/* Gives the bytes of a DW_FORM_data16, and NULL for any other form. */
static const uint8_t *take_value(struct reader *reader, uint64_t form) {
    switch (form) {
    case DW_FORM_data16:
        return take(reader, MD5_BYTES);
    case DW_FORM_string:
        take(reader, strnlen((const char *)reader->at, (size_t)(reader->end - reader->at)) + 1);
        return NULL;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        take(reader, reader->offset_bytes);
        return NULL;
    case DW_FORM_udata:
        take_leb128(reader);
        return NULL;
    case DW_FORM_data1:
    case DW_FORM_data2:
        take(reader, form == DW_FORM_data1 ? 1 : 2);
        return NULL;
    default:
        reader->failed = true;
        return NULL;
    }
}

/* The list of folders and that of files each start with the kinds and forms of their columns. */
static void take_list(struct reader *reader, GPtrArray *checksums) {
    struct {
        uint64_t kind, form;
    } columns[UINT8_MAX];
    size_t column_count = take_fixed(reader, 1);
    for (size_t i = 0; i < column_count; i++) {
        columns[i].kind = take_leb128(reader);
        columns[i].form = take_leb128(reader);
    }
    for (uint64_t rows = take_leb128(reader); rows > 0 && column_count && !reader->failed; rows--)
        for (size_t i = 0; i < column_count; i++) {
            const uint8_t *bytes = take_value(reader, columns[i].form);
            if (!bytes || !checksums || columns[i].kind != DW_LNCT_MD5)
                continue;
            GString *text = g_string_new("");
            for (int byte = 0; byte < MD5_BYTES; byte++)
                g_string_append_printf(text, "%02x", bytes[byte]);
            g_ptr_array_add(checksums, g_string_free(text, false));
        }
}

/* libdw has already inflated it, if it was compressed. */
static Elf_Data *line_section(Elf *elf) {
    size_t names = 0;
    GElf_Shdr header;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            g_strcmp0(elf_strptr(elf, names, header.sh_name), ".debug_line") == 0)
            return elf_getdata(section, NULL);
    return NULL;
}

/* The header is as in section 6.2.4 of the DWARF 5 standard. */
GPtrArray *hr_unit_checksums(Dwarf_Die *unit) {
    GPtrArray *checksums = g_ptr_array_new_with_free_func(g_free);
    Elf_Data *section = line_section(dwarf_getelf(dwarf_cu_getdwarf(unit->cu)));
    Dwarf_Attribute attribute;
    Dwarf_Word start = 0;
    if (!section || !section->d_buf ||
        dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &start) != 0)
        return checksums;
    struct reader reader = {section->d_buf, (uint8_t *)section->d_buf + section->d_size, 4, false};
    take(&reader, start);
    if (take_fixed(&reader, 4) == UINT32_MAX) /* The length, or the mark of 64-bit DWARF. */
        take(&reader, reader.offset_bytes = 8);
    if (take_fixed(&reader, 2) != 5)
        return checksums;
    take(&reader, 2 + reader.offset_bytes + 5); /* From address_size to line_range. */
    take(&reader, take_fixed(&reader, 1) - 1);  /* The lengths of the standard opcodes. */
    take_list(&reader, NULL);
    take_list(&reader, checksums);
    if (reader.failed)
        g_ptr_array_set_size(checksums, 0);
    return checksums;
}
