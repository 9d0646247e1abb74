#include "runtime/code/perf_map.h"

#include "runtime/base/small_file.h"
#include "runtime/base/this_process.h"
#include "runtime/code/code_ranges.h"
#include "runtime/code/named_code.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Of more than MOST_NEW_BYTES at once, the first lines would only be pushed out by the last. */
enum { CHUNK_BYTES = 16 << 10, MOST_NEW_BYTES = 32 << 20, LINE_BYTES = HR_MAX_NAME + 64 };

static const char TOO_LONG[] = "Some generated code has no name, perhaps because /tmp/perf-PID.map "
                               "is so long that only its last lines are kept.";

static struct {
    bool exists;
    const char *trouble;
    struct stat status;  /* At the last look. */
    int64_t position;    /* All before it has been read. */
    bool is_inside_line; /* One that was too long, or whose start was passed over. */
    uint64_t last_bytes; /* A hash of those before `position`. */
    struct hr_announced unfinished;
} map;

/* Raw system calls, because libc's are cancellation points. /tmp is everyone's, so the name may be
 * someone else's link or pipe. */
static int open_map(struct stat *status) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    if (lstat(path, status) != 0)
        return -1;
    int file = S_ISREG(status->st_mode)
                   ? (int)syscall(SYS_openat, AT_FDCWD, path,
                                  O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)
                   : -1;
    if (file >= 0 && syscall(SYS_fstat, file, status) == 0 && S_ISREG(status->st_mode) &&
        status->st_uid == geteuid())
        return file;
    if (file >= 0)
        syscall(SYS_close, file);
    map.trouble = "Generated code has no names, because /tmp/perf-PID.map is not a plain file that "
                  "belongs to the user and can be read.";
    return -1;
}

static size_t read_at(int file, int64_t position, char *text, size_t size) {
    long got = hr_max(0, syscall(SYS_pread64, file, text, size, position));
    __atomic_add_fetch(&hr_own_bytes_read, got, __ATOMIC_RELAXED);
    return (size_t)got;
}

static bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

static const char *past_blanks(const char *at, const char *end) {
    while (at < end && is_blank(*at))
        at++;
    return at;
}

/* Returns the start of the next field, or NULL. */
static const char *parse_number(const char *at, const char *end, uintptr_t *value) {
    enum { BASE = 16 };
    static const char digits[] = "0123456789abcdef";
    at += end - at > 2 && at[0] == '0' && (at[1] | ' ') == 'x' ? 2 : 0;
    const char *first = at;
    for (*value = 0; at < end && !is_blank(*at); at++) {
        const char *digit = memchr(digits, *at >= 'A' ? *at | ' ' : *at, BASE);
        if (!digit || *value > UINTPTR_MAX / BASE)
            return NULL;
        *value = *value * BASE + (uintptr_t)(digit - digits);
    }
    return at > first ? past_blanks(at, end) : NULL;
}

/* Returns the start of the name, or NULL. */
static const char *parse_line(const char *at, const char *end, struct hr_announced *code) {
    uintptr_t size = 0;
    at = parse_number(past_blanks(at, end), end, &code->start);
    at = at ? parse_number(at, end, &size) : NULL;
    code->end = code->start + size;
    return at && at < end && code->end >= code->start ? at : NULL;
}

static void add_line(const char *line, const char *end, int64_t position) {
    struct hr_announced code = {.position = position};
    if (past_blanks(line, end) == end)
        return;
    if (!parse_line(line, end, &code))
        map.trouble = "Some generated code has no name, perhaps because some lines of "
                      "/tmp/perf-PID.map are not a start and a size in hexadecimal, and a name.";
    else if (!hr_code_ranges_add(code))
        map.trouble = TOO_LONG;
}

/* Returns whether there may be more. */
static bool read_chunk(int file) {
    static char chunk[CHUNK_BYTES];
    size_t size = read_at(file, map.position, chunk, sizeof chunk);
    const char *line = chunk, *end = chunk + size;
    for (const char *line_end; (line_end = memchr(line, '\n', (size_t)(end - line)));
         line = line_end + 1) {
        if (!map.is_inside_line)
            add_line(line, line_end, map.position + (line - chunk));
        map.is_inside_line = false;
    }
    if (line == chunk && size == sizeof chunk) {
        if (!map.is_inside_line)
            add_line(line, end, map.position);
        map.is_inside_line = true;
        line = end;
    }
    map.position += line - chunk;
    map.unfinished.position = map.position;
    if (map.is_inside_line || !parse_line(line, end, &map.unfinished))
        map.unfinished = (struct hr_announced){0};
    return size == sizeof chunk && map.position < map.status.st_size;
}

static uint64_t hash_last_bytes(int file) {
    char bytes[256];
    int64_t size = hr_min(map.position, sizeof bytes);
    return hr_hash(HR_HASH_START, bytes, read_at(file, map.position - size, bytes, (size_t)size));
}

static int64_t modified_ns(const struct stat *status) {
    return hr_clamp(status->st_mtim.tv_sec, 0, UINT32_MAX) * 1000000000 + status->st_mtim.tv_nsec;
}

/* Nobody removes these files, so one may be left from an earlier process with our number. */
static bool is_stale(const struct stat *status) {
    const int64_t coarseness_ns = 20000000; /* Of the clock that stamps files. */
    return modified_ns(status) + coarseness_ns < hr_process_start_unix_ns();
}

/* Decides where to read on from, and returns whether to. */
static bool find_news(int file, const struct stat *status) {
    bool is_same_file = status->st_ino == map.status.st_ino;
    bool has_grown = status->st_size > map.status.st_size;
    if (is_same_file && status->st_size == map.status.st_size &&
        modified_ns(status) == modified_ns(&map.status))
        return false;
    map.status = *status;
    if (!is_same_file || !has_grown || hash_last_bytes(file) != map.last_bytes) {
        map.position = 0;
        map.is_inside_line = false;
    }
    if (is_stale(status)) {
        map.trouble = "Some generated code has no name. The lines that an earlier process left in "
                      "/tmp/perf-PID.map were not used.";
        map.position = status->st_size;
        map.last_bytes = hash_last_bytes(file);
        return false;
    }
    if (status->st_size - map.position > MOST_NEW_BYTES) {
        map.position = status->st_size - MOST_NEW_BYTES;
        map.is_inside_line = true;
        map.trouble = TOO_LONG;
    }
    HR_STORE(map.exists, true);
    return true;
}

bool hr_perf_map_catch_up(void) {
    struct stat status;
    hr_lock(&hr_modules_lock);
    int file = open_map(&status);
    bool has_news = file >= 0 && find_news(file, &status);
    while (has_news && read_chunk(file))
        continue;
    if (has_news)
        map.last_bytes = hash_last_bytes(file);
    if (file >= 0)
        syscall(SYS_close, file);
    hr_unlock(&hr_modules_lock);
    return has_news;
}

bool hr_perf_map_exists(void) { return HR_LOAD(map.exists); }

/* Few functions are ever sampled, so a name stays in the file until it is wanted. */
static uintptr_t read_name(const struct hr_announced *code) {
    struct stat status;
    int file = open_map(&status);
    if (file < 0)
        return 0;
    char line[LINE_BYTES];
    line[read_at(file, code->position, line, sizeof line - 1)] = '\0';
    syscall(SYS_close, file);
    char *end = line + strcspn(line, "\n");
    while (end > line && is_blank(end[-1]))
        end--;
    *end = '\0';
    struct hr_announced there;
    const char *name = parse_line(line, end, &there);
    bool is_unchanged = name && there.start == code->start && there.end == code->end;
    return is_unchanged ? hr_name_code(HR_GENERATED_CODE, name, 0, 0) : 0;
}

uintptr_t hr_perf_map_name(uintptr_t address) {
    struct hr_announced *code = hr_code_ranges_find(address);
    if (code && !code->name)
        code->name = read_name(code);
    return code ? code->name : 0;
}

uintptr_t hr_perf_map_unfinished_name(uintptr_t address) {
    bool covers = map.unfinished.start <= address && address < map.unfinished.end;
    return covers ? read_name(&map.unfinished) : 0;
}

const char *hr_perf_map_trouble(void) { return map.trouble; }
