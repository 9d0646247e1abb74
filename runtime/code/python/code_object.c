#include "runtime/code/python/code_object.h"

#include "runtime/code/named_code.h"
#include "runtime/code/python/interpreter.h"

enum { MAX_FILE_NAME = 1024, INSTRUCTION_BYTES = 2 };

/* Writes UTF-8, and returns its end. */
static char *encode(uint32_t character, char *text) {
    /* Python keeps a byte of a file's name that is not UTF-8 as one of these surrogates. */
    bool is_raw_byte = character >= 0xdc80 && character <= 0xdcff;
    if (!character || character > 0x10ffff || (character >> 11 == 0xd800 >> 11 && !is_raw_byte))
        character = '?';
    if (character < 0x80 || is_raw_byte) {
        *text++ = (char)character;
        return text;
    }
    int more = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    *text++ = (char)(0xff80U >> more | character >> 6 * more);
    while (more--)
        *text++ = (char)(0x80 | (character >> 6 * more & 0x3f));
    return text;
}

/* Keeps as much as fits. */
static bool read_string(struct hr_peeker *peeker, const struct hr_python_layout *layout,
                        uintptr_t string, char *text, size_t size) {
    enum { LONGEST_CHARACTER = 4 };
    char header[HR_PY_STRING_STATE + sizeof(int32_t)];
    if (!hr_peek(peeker, string, header, sizeof header))
        return false;
    struct hr_python_string form =
        hr_python_string_of(layout, hr_python_int(header, HR_PY_STRING_STATE));
    size_t width = form.character_bytes, length = hr_python_field(header, HR_PY_OBJECT_SIZE);
    if (!width) {
        memcpy(text, "<unnamed>", sizeof "<unnamed>");
        return true;
    }
    unsigned char data[MAX_FILE_NAME * LONGEST_CHARACTER];
    length = length < size ? length : size;
    if ((width != 1 && width != 2 && width != 4) ||
        !hr_peek(peeker, string + (uintptr_t)form.data_offset, data, length * width))
        return false;
    char *end = text;
    for (size_t i = 0; i < length && end + LONGEST_CHARACTER < text + size; i++) {
        uint32_t character = 0;
        for (size_t byte = 0; byte < width; byte++)
            character |= (uint32_t)data[i * width + byte] << 8 * byte;
        end = encode(character, end);
    }
    *end = '\0';
    return true;
}

/* Reads a line table from start to end. */
struct table {
    struct hr_peeker *peeker;
    uintptr_t address; /* Of what is not yet in the buffer. */
    size_t unread, next, buffered;
    unsigned char buffer[256];
};

/* -1 at the end. */
HR_INLINE int next_byte(struct table *table) {
    if (HR_UNLIKELY(table->next == table->buffered)) {
        size_t size = table->unread < sizeof table->buffer ? table->unread : sizeof table->buffer;
        if (!size || !hr_peek(table->peeker, table->address, table->buffer, size))
            return -1;
        table->address += size;
        table->unread -= size;
        table->buffered = size;
        table->next = 0;
    }
    return table->buffer[table->next++];
}

static int next_signed_byte(struct table *table) {
    int byte = next_byte(table);
    return byte > INT8_MAX ? byte - (UINT8_MAX + 1) : byte;
}

/* 3.9 has pairs: the bytes of code before a line starts, and the step to that line. */
static int64_t lines_from_starts(struct table *table, int64_t wanted) {
    int64_t lines = 0;
    for (int64_t at = 0, bytes; (bytes = next_byte(table)) >= 0 && (at += bytes) <= wanted;)
        lines += next_signed_byte(table);
    return lines;
}

/* 3.10 has pairs too: the bytes of code in a line, and the step to that line. */
static int64_t lines_from_ranges(struct table *table, int64_t wanted) {
    enum { NO_LINE = -128 };
    int64_t lines = 0;
    for (int64_t at = 0, bytes; at <= wanted && (bytes = next_byte(table)) >= 0; at += bytes) {
        int64_t step = next_signed_byte(table);
        lines += step == NO_LINE ? 0 : step;
    }
    return lines;
}

/* Six bits at a time, lowest first, with the sign in the lowest of all. */
static int64_t signed_varint(struct table *table) {
    enum { MORE = 64, MOST_BITS = 36 };
    int64_t value = 0;
    for (int shift = 0, byte = MORE; byte & MORE && shift < MOST_BITS; shift += 6) {
        byte = next_byte(table);
        value |= (int64_t)(byte & (MORE - 1)) << shift;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* From 3.11, only the first byte of an entry has its top bit set. That byte has the entry's form
 * and its number of instructions. What follows the step to its line is about columns. */
static int64_t lines_from_locations(struct table *table, int64_t wanted) {
    enum { STARTS_ENTRY = 0x80, SAME_LINE = 10, TWO_LINES_ON = 12, NO_COLUMNS = 13, LONG = 14 };
    int64_t lines = 0, at = 0;
    for (int byte; at <= wanted && (byte = next_byte(table)) >= 0;) {
        if (!(byte & STARTS_ENTRY))
            continue;
        int form = byte >> 3 & 15;
        if (form == NO_COLUMNS || form == LONG)
            lines += signed_varint(table);
        else if (form >= SAME_LINE && form <= TWO_LINES_ON)
            lines += form - SAME_LINE;
        at += (int64_t)((byte & 7) + 1) * INSTRUCTION_BYTES;
    }
    return lines;
}

/* The line of the instruction at a number of bytes into the code, or 0. One that has no line of its
 * own goes with the one before. */
static int line_of(struct hr_peeker *peeker, const struct hr_python_layout *layout,
                   const char *code, int64_t offset) {
    enum { MOST_BYTES = 1 << 18 }; /* Some 10,000 lines. To read more would slow the program. */
    uintptr_t bytes = hr_python_field(code, layout->code_line_table);
    size_t size = hr_peek_word(peeker, bytes + HR_PY_OBJECT_SIZE);
    struct table table = {.peeker = peeker,
                          .address = bytes + HR_PY_BYTES_DATA,
                          .unread = size < MOST_BYTES ? size : MOST_BYTES};
    int64_t first = hr_python_int(code, layout->code_first_line);
    int64_t lines = layout->minor_version == 9    ? lines_from_starts(&table, offset)
                    : layout->minor_version == 10 ? lines_from_ranges(&table, offset)
                                                  : lines_from_locations(&table, offset);
    if (size > MOST_BYTES && !table.unread)
        return 0;
    /* A module's first instruction has line 0. */
    return first + lines == 0 ? (int)first : (int)hr_clamp(first + lines, 0, INT32_MAX);
}

/* By the type's name, as a program that embeds Python may have its own copy of PyCode_Type. */
static bool is_code(struct hr_peeker *peeker, const char *object) {
    static uintptr_t code_type;
    uintptr_t type = hr_python_field(object, HR_PY_OBJECT_TYPE);
    char name[sizeof "code"];
    if (type && !HR_LOAD(code_type) &&
        hr_peek(peeker, hr_peek_word(peeker, type + HR_PY_TYPE_NAME), name, sizeof name) &&
        memcmp(name, "code", sizeof name) == 0)
        HR_STORE(code_type, type);
    return type && type == HR_LOAD(code_type);
}

/* In bytes. It is negative in a frame that has not started. */
static bool find_offset(const struct hr_python_layout *layout, uintptr_t address, const char *code,
                        uintptr_t instruction, int64_t *offset) {
    if (!layout->code_instructions) {
        *offset = (int32_t)instruction * (int64_t)(layout->minor_version == 9 ? 1 : 2);
        return *offset >= -INSTRUCTION_BYTES;
    }
    *offset = (int64_t)(instruction - address - (uintptr_t)layout->code_instructions);
    return *offset >= -INSTRUCTION_BYTES &&
           *offset / INSTRUCTION_BYTES <= (int64_t)hr_python_field(code, HR_PY_OBJECT_SIZE);
}

/* It has some five frames for each import, which Python's own tracebacks leave out too. */
static bool is_import_machinery(const char *file) {
    static const char start[] = "<frozen importlib._bootstrap";
    return strncmp(file, start, strlen(start)) == 0;
}

uintptr_t hr_python_name(struct hr_peeker *peeker, const struct hr_python_layout *layout,
                         uintptr_t address, uintptr_t instruction) {
    char code[HR_PY_CODE_BYTES], file[MAX_FILE_NAME], function[HR_MAX_NAME];
    int64_t offset;
    if (!hr_peek(peeker, address, code, sizeof code) || !is_code(peeker, code))
        return 0;
    uintptr_t file_string = hr_python_field(code, layout->code_file);
    uintptr_t name_string = hr_python_field(code, layout->code_name);
    int first_line = hr_python_int(code, layout->code_first_line);
    /* 3.13 calls __init__ through code that has that word for its file. */
    if (first_line == 0 && file_string == name_string)
        return HR_PYTHON_HIDDEN;
    if (first_line < 0 || !find_offset(layout, address, code, instruction, &offset) ||
        !read_string(peeker, layout, name_string, function, sizeof function) ||
        !read_string(peeker, layout, file_string, file, sizeof file))
        return 0;
    if (is_import_machinery(file))
        return hr_name_code(HR_PYTHON_ITSELF, "[import]", 0, 0);
    return hr_name_code(file, function, first_line, line_of(peeker, layout, code, offset));
}
