#include "runtime/probes/system/files.h"

#include "runtime/base/own_descriptors.h"
#include "runtime/base/own_stack.h"
#include "runtime/base/small_file.h"
#include "runtime/format/sampled.h"
#include "runtime/probes/system/system_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A sample at the end of `close` finds the descriptor gone, so each number's last file is kept. */
static int16_t last_rows[64]; /* Plus one. */

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool read_descriptor(int descriptor, char path[PATH_MAX]) {
    static const char DELETED[] = " (deleted)";
    const char *folder = hr_program_descriptors_folder();
    char link[64], *start = link + sizeof link;
    *--start = '\0';
    for (unsigned left = (unsigned)descriptor; left || !*start; left /= 10)
        *--start = (char)('0' + left % 10);
    /* NOLINTNEXTLINE(bugprone-not-null-terminated-result): the digits follow. */
    start = memcpy(start - strlen(folder), folder, strlen(folder));
    long length =
        syscall(SYS_readlinkat, AT_FDCWD, descriptor == AT_FDCWD ? "/proc/thread-self/cwd" : start,
                path, PATH_MAX - 1);
    if (length <= 0)
        return false;
    path[length] = '\0';
    long before_mark = length - (long)strlen(DELETED);
    if (before_mark > 0 && strcmp(path + before_mark, DELETED) == 0)
        path[before_mark] = '\0';
    return true;
}

/* Through the kernel, since the name's owner may have gone on and freed it. A seccomp filter is
 * less likely to kill for these calls than for process_vm_readv. */
static bool read_name(uintptr_t address, char name[PATH_MAX]) {
    long memory = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/mem", O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return false;
    long got = syscall(SYS_pread64, memory, name, PATH_MAX - 1, address);
    /* Any other answer comes from a file that the program has put at that number meanwhile. */
    if (got > 0 || (got < 0 && errno == EIO))
        syscall(SYS_close, memory);
    got = hr_max(got, 0);
    __atomic_add_fetch(&hr_own_bytes_read, got, __ATOMIC_RELAXED);
    return memchr(name, '\0', (size_t)got) != NULL;
}

/* A path that is too long keeps both its ends. */
static int row_of_path(char path[PATH_MAX]) {
    enum { HALF = HR_FILE_NAME_BYTES / 2 - 1 };
    size_t length = strlen(path);
    if (length >= HR_FILE_NAME_BYTES) {
        path[HALF] = '*';
        memmove(path + HALF + 1, path + length - HALF, HALF + 1);
    }
    return hr_file_row(path);
}

static int row_of_name(int folder, const char *name) {
    char path[PATH_MAX] = "";
    while (starts_with(name, "./"))
        name += 1 + strspn(name + 1, "/");
    if (*name != '/' && !read_descriptor(folder, path))
        return HR_NO_FILE_ROW;
    size_t length = strlen(path);
    if (length + 1 + strlen(name) >= PATH_MAX)
        return HR_NO_FILE_ROW;
    if (length > 1)
        path[length++] = '/';
    memcpy(path + length, name, strlen(name) + 1);
    return row_of_path(path);
}

static enum hr_file_kind kind_of(int descriptor, const char *path) {
    if (strcmp(path, "socket") == 0)
        return HR_FILE_SOCKET;
    if (syscall(SYS_fcntl, descriptor, F_GETPIPE_SZ) > 0)
        return HR_FILE_PIPE;
    bool is_device = starts_with(path, "/dev/") && !starts_with(path, "/dev/shm/");
    return *path != '/' || is_device ? HR_FILE_DEVICE : HR_FILE_STORED;
}

struct open_file {
    int descriptor, row;
    const char *path;
};

static void examine(void *open_file) {
    const struct open_file *file = open_file;
    enum hr_file_kind kind = kind_of(file->descriptor, file->path);
    if (kind != HR_FILE_STORED && file->row < HR_MAX_FILES - 1)
        HR_STORE(hr_file_use(file->row)->kind, kind);
    long flags = syscall(SYS_fcntl, file->descriptor, F_GETFL);
    if (flags > 0 && flags & O_DSYNC)
        HR_STORE(hr_file_use(file->row)->is_synchronous, true);
}

static int row_of_descriptor(int descriptor, bool closes) {
    /* Examining wakes another thread. It is repeated, as a file can be opened again otherwise. */
    enum { SIGHTINGS_PER_EXAMINATION = 7 };
    static unsigned sightings;
    char path[PATH_MAX];
    if (descriptor < 0)
        return HR_NO_FILE_ROW;
    int16_t *last = (size_t)descriptor < HR_LENGTH(last_rows) ? &last_rows[descriptor] : NULL;
    if (!read_descriptor(descriptor, path))
        return closes && last ? HR_LOAD(*last) - 1 : HR_NO_FILE_ROW;
    /* The number in pipe:[1234] tells a reader nothing. */
    if (starts_with(path, "pipe:") || starts_with(path, "socket:"))
        *strchr(path, ':') = '\0';
    int row = row_of_path(path);
    if (row == HR_NO_FILE_ROW)
        return row;
    if (!last || HR_LOAD(*last) != row + 1 ||
        __atomic_add_fetch(&sightings, 1, __ATOMIC_RELAXED) % SIGHTINGS_PER_EXAMINATION == 0)
        hr_with_program_descriptors(examine, &(struct open_file){descriptor, row, path});
    if (last)
        HR_STORE(*last, (int16_t)(row + 1));
    return row;
}

int hr_file_of_call(const struct hr_kernel_call *call) {
    enum hr_operand operand = hr_call_facts(call->number).operand;
    int first = (int)call->arguments[0];
    if (operand == HR_NO_FILE)
        return HR_NO_FILE_ROW;
    if (operand == HR_DESCRIPTOR || operand == HR_DESCRIPTOR_AND_SIZE)
        return row_of_descriptor(first, call->number == SYS_close);
    char name[PATH_MAX];
    if (!read_name(call->arguments[operand == HR_NAME_IN_FOLDER], name))
        return HR_NO_FILE_ROW;
    int folder = operand == HR_NAME_IN_FOLDER ? first : AT_FDCWD;
    return *name ? row_of_name(folder, name) : row_of_descriptor(folder, false);
}

void hr_book_request(int row, const struct hr_kernel_call *call, int64_t nanoseconds) {
    struct hr_call_facts facts = hr_call_facts(call->number);
    if (row == HR_NO_FILE_ROW || facts.operand != HR_DESCRIPTOR_AND_SIZE)
        return;
    int64_t *bins =
        facts.family == HR_CALL_READ ? hr_file_use(row)->read_ns : hr_file_use(row)->write_ns;
    __atomic_add_fetch(&bins[hr_size_class((int64_t)call->arguments[2])], nanoseconds,
                       __ATOMIC_RELAXED);
}

struct naming {
    const char *name;
    int row;
};

static void name_file(void *naming) {
    ((struct naming *)naming)->row = row_of_name(AT_FDCWD, ((struct naming *)naming)->name);
}

int hr_file_named(const char *name) {
    struct naming naming = {name, HR_NO_FILE_ROW};
    hr_call_uninterrupted(name_file, &naming);
    return naming.row;
}

static void reset(int64_t now) {
    (void)now;
    memset(last_rows, 0, sizeof last_rows);
    hr_file_table_clear();
}

static void collect_rank(const struct hr_snapshot *snapshot) {
    hr_file_table_collect(snapshot->profile, snapshot->rank->rank, snapshot->seconds_per_tick);
}

struct hr_probe hr_files_probe = {.reset = reset, .collect_rank = collect_rank};
