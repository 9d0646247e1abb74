#include "runtime/format/name_patterns.h"

#include "runtime/format/profile.h"

#include <string.h>

static size_t number_length(const char *text) { return strspn(text, "0123456789*"); }

uint64_t hr_name_folder(const char *path) {
    const char *slash = strrchr(path, '/');
    return hr_hash(HR_HASH_START, path, slash ? (size_t)(slash - path) : strlen(path));
}

uint64_t hr_name_shape(const char *name) {
    uint64_t shape = HR_HASH_START;
    while (*name) {
        size_t length = number_length(name);
        shape = hr_hash(shape, length ? "*" : name, 1);
        name += length ? length : 1;
    }
    return shape;
}

static void widen_numbers(char *pattern, const char *name) {
    char *out = pattern;
    while (*pattern && *name) {
        size_t length = number_length(pattern), other = number_length(name);
        if (length == 0)
            length = other = 1;
        if (length == other && memcmp(pattern, name, length) == 0) {
            memmove(out, pattern, length);
            out += length;
        } else {
            *out++ = '*';
        }
        pattern += length;
        name += other;
    }
    *out = '\0';
}

static bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

static void widen_middle(char *pattern, size_t size, const char *name) {
    size_t length = strlen(pattern), other = strlen(name), start = 0, end = 0;
    while (pattern[start] && pattern[start] == name[start] && pattern[start] != '*')
        start++;
    while (start + end < length && start + end < other && pattern[length - 1 - end] != '*' &&
           pattern[length - 1 - end] == name[other - 1 - end])
        end++;
    while (start > 0 && continues_character(pattern[start]))
        start--;
    while (end > 0 && continues_character(pattern[length - end]))
        end--;
    if (start + end + sizeof "*" > size) {
        start = start + sizeof "*" > size ? size - sizeof "*" : start;
        end = 0;
    }
    memmove(pattern + start + 1, pattern + length - end, end + 1);
    pattern[start] = '*';
}

void hr_widen_pattern(char *pattern, size_t size, const char *name) {
    if (hr_name_shape(pattern) == hr_name_shape(name))
        widen_numbers(pattern, name);
    else
        widen_middle(pattern, size, name);
}
