#include "runtime/code/named_code.h"

#include "runtime/base/memory.h"
#include "runtime/base/messages.h"
#include "runtime/base/options.h"

#include <limits.h>
#include <locale.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FILE_INDEX_BITS = 12, LINE_INDEX_BITS = 16, MAX_LINES = 32768, TEXT_BYTES = 2 << 20 };
/* For OTHER_FILES, which several threads may add at once. */
enum { RESERVED_FILES = 64 };
/* The offset of code whose name did not fit. */
enum { UNKNOWN = 0 };

static const char OTHER_FILES[] = "<other files>";

struct file {
    uint64_t key;
    bool is_transient; /* Made while the program runs, perhaps without end. */
    struct hr_loaded_module module;
};

struct line {
    uint64_t key;
    const char *function;
    uintptr_t address;
    int32_t first_line, line;
};

/* Most processes never need these, and `ulimit -v` and mlockall count even untouched memory. */
static struct tables {
    struct file files[HR_MAX_NAMED_MODULES];
    struct line lines[MAX_LINES];
    char texts[TEXT_BYTES];
    /* Hash tables of row numbers plus one, at most half full. A row is complete before it is
     * entered, and one that loses the race for its entry is never used. */
    uint16_t file_index[1 << FILE_INDEX_BITS], line_index[1 << LINE_INDEX_BITS];
} * tables;
static size_t file_count, line_count, text_count;

bool hr_named_code_prepare(void) {
    if (hr_allocate_once((void **)&tables, sizeof *tables))
        return true;
    hr_note(HR_NOTE_EXPLAINS, "symbols",
            "Python or generated code has no names, because memory ran out.");
    return false;
}

/* Takes `amount` of a table, and returns where, or -1. Transient code gets only the first half, so
 * that a program that compiles strings in a loop leaves room for its files. */
static int64_t take(size_t *used, size_t amount, size_t capacity, bool is_transient) {
    size_t before = HR_LOAD(*used);
    do {
        if (before + amount > (is_transient ? capacity / 2 : capacity)) {
            hr_note(HR_NOTE_EXPLAINS, "symbols",
                    "Some Python or generated code has no name, because a process had more than "
                    "Headroom has room for.");
            return -1;
        }
    } while (!__atomic_compare_exchange_n(used, &before, before + amount, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    return (int64_t)before;
}

static bool enter(uint16_t *entry, int64_t row) {
    uint16_t empty = 0;
    return __atomic_compare_exchange_n(entry, &empty, (uint16_t)(row + 1), false, __ATOMIC_RELEASE,
                                       __ATOMIC_RELAXED);
}

static const char *keep_text(const char *text, bool is_transient) {
    size_t size = strlen(text) + 1;
    int64_t at = take(&text_count, size, TEXT_BYTES, is_transient);
    return at < 0 ? NULL : memcpy(tables->texts + at, text, size);
}

/* Python's <string> and the like. Its own frozen modules are few. */
static bool is_transient(const char *file) {
    return *file == '[' || (*file == '<' && strncmp(file, "<frozen ", strlen("<frozen ")) != 0);
}

static const char *keep_path(const char *name) {
    char path[PATH_MAX];
    bool is_relative = !strchr("/<[", *name);
    if (!is_relative || syscall(SYS_getcwd, path, sizeof path) <= 0 ||
        strlen(path) + 1 + strlen(name) >= sizeof path)
        return keep_text(name, is_transient(name));
    stpcpy(stpcpy(path + strlen(path), "/"), name);
    return keep_text(path, false);
}

/* In the program's locale, fnmatch may call malloc. glibc's "C" is a constant. */
static enum hr_category category_of(const char *path) {
    locale_t before = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
    enum hr_category category = hr_module_category(path, false, hr_options()->user_code);
    uselocale(before);
    return category;
}

/* Returns its row, or -1. */
static int64_t add_file(const char *name, uint64_t key) {
    bool is_last_resort = name == OTHER_FILES;
    int64_t row = is_last_resort ? take(&file_count, 1, HR_MAX_NAMED_MODULES, false)
                                 : take(&file_count, 1, HR_MAX_NAMED_MODULES - RESERVED_FILES,
                                        is_transient(name));
    if (row < 0)
        return -1;
    const char *path = is_last_resort ? name : keep_path(name);
    if (!path)
        return -1;
    tables->files[row] =
        (struct file){.key = key,
                      .is_transient = is_transient(name),
                      .module = {.category = category_of(path),
                                 .row = {.module = hr_hash(HR_HASH_START, path, strlen(path)),
                                         .path = path,
                                         .build_id = "",
                                         .file_bytes = -1,
                                         .file_time_ns = -1,
                                         .code_bytes = -1}}};
    return row;
}

static const struct file *file_named(const char *name) {
    if (!hr_named_code_prepare())
        return NULL;
    uint64_t key = hr_hash(HR_HASH_START, name, strlen(name));
    int64_t added = -1;
    for (size_t at = hr_spread(key, FILE_INDEX_BITS);;
         at = (at + 1) % HR_LENGTH(tables->file_index)) {
        if (!HR_ACQUIRE(tables->file_index[at])) {
            if (added < 0 && (added = add_file(name, key)) < 0)
                return NULL;
            enter(&tables->file_index[at], added);
        }
        const struct file *file = &tables->files[HR_ACQUIRE(tables->file_index[at]) - 1];
        if (file->key == key)
            return file;
    }
}

static uintptr_t address_in(const struct file *file, uint32_t offset) {
    return hr_named_address((uint16_t)(HR_MAX_MODULES + 1 + (file - tables->files)), offset);
}

static const struct file *file_numbered(uint16_t number) {
    return &tables->files[number - HR_MAX_MODULES - 1];
}

/* The entry of the index that has an address, or the empty one where it belongs. */
static uint16_t *entry_for(uintptr_t address) {
    size_t at = hr_spread(address, LINE_INDEX_BITS);
    for (uint16_t row;
         (row = HR_ACQUIRE(tables->line_index[at])) && tables->lines[row - 1].address != address;)
        at = (at + 1) % HR_LENGTH(tables->line_index);
    return &tables->line_index[at];
}

static const struct line *line_at(uintptr_t address) {
    uint16_t row = HR_ACQUIRE(*entry_for(address));
    return row && tables->lines[row - 1].address == address ? &tables->lines[row - 1] : NULL;
}

/* Finds or adds a line. `wanted.function` is copied unless it `is_kept` already. */
static const struct line *intern(const struct file *file, struct line wanted, bool is_kept) {
    const int32_t numbers[] = {wanted.first_line, wanted.line};
    wanted.key = hr_hash(hr_hash(HR_HASH_START, numbers, sizeof numbers), wanted.function,
                         strlen(wanted.function));
    uint32_t offset = (uint32_t)hr_spread(wanted.key, 32);
    for (int64_t added = -1;;) {
        wanted.address = address_in(file, offset);
        const struct line *found = line_at(wanted.address);
        if (found && found->key == wanted.key)
            return found;
        if (found || offset == UNKNOWN) {
            offset++;
            continue;
        }
        if (added < 0 &&
            ((added = take(&line_count, 1, MAX_LINES, file->is_transient)) < 0 ||
             !(is_kept || (wanted.function = keep_text(wanted.function, file->is_transient)))))
            return NULL;
        tables->lines[added] = wanted;
        uint16_t *entry = entry_for(wanted.address);
        if (enter(entry, added))
            return &tables->lines[added];
    }
}

static const struct line *intern_start(const struct file *file, const char *function,
                                       int first_line) {
    struct line start = {.function = function, .first_line = first_line, .line = first_line};
    return intern(file, start, false);
}

uintptr_t hr_name_code(const char *file_name, const char *function, int first_line, int line) {
    const struct file *file = file_named(*file_name ? file_name : "<unnamed>");
    if (!file)
        return (file = file_named(OTHER_FILES)) ? address_in(file, UNKNOWN) : 0;
    const struct line *found = intern_start(file, function, first_line);
    if (found && line != first_line) {
        struct line wanted = {.function = found->function, .first_line = first_line, .line = line};
        found = intern(file, wanted, true);
    }
    return found ? found->address : address_in(file, UNKNOWN);
}

uint16_t hr_name_module(const char *name) {
    const struct file *file = file_named(name);
    return file ? hr_named_module_number(address_in(file, UNKNOWN)) : 0;
}

uintptr_t hr_named_function_start(uintptr_t address) {
    const struct line *line = line_at(address);
    if (line)
        line = intern_start(file_numbered(hr_named_module_number(address)), line->function,
                            line->first_line);
    return line ? line->address : 0;
}

const struct hr_loaded_module *hr_named_module(uint16_t number) {
    return &file_numbered(number)->module;
}

/* The first row of the sorted /locations whose module is not below `module`. */
static size_t first_location(const struct hr_profile *profile, uint64_t module) {
    size_t low = 0, high = profile->locations.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (profile->locations.rows[middle].module < module)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void collect_file(const struct file *file, struct hr_profile *profile) {
    uint64_t id = file->module.row.module;
    size_t first = first_location(profile, id), at = first;
    for (; at < profile->locations.count && profile->locations.rows[at].module == id; at++) {
        uint64_t offset = profile->locations.rows[at].offset;
        const struct line *line = line_at(address_in(file, (uint32_t)offset));
        struct hr_named_place *row = HR_ADD(profile, named_code);
        if (row && line)
            *row =
                (struct hr_named_place){id, offset, line->function, line->first_line, line->line};
        else if (row)
            *row = (struct hr_named_place){id, offset, .function = ""};
    }
    struct hr_module *row = at > first ? HR_ADD(profile, modules) : NULL;
    if (row)
        *row = file->module.row;
}

void hr_named_code_collect(struct hr_profile *profile) {
    for (size_t at = 0; HR_ACQUIRE(tables) && at < HR_LENGTH(tables->file_index); at++)
        if (HR_ACQUIRE(tables->file_index[at]))
            collect_file(&tables->files[tables->file_index[at] - 1], profile);
}
