#include "postproc/util/scratch.h"

#include "postproc/util/complain.h"
#include "runtime/format/publish.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

gint64 hr_scratch_memory_left = 48 << 20;

struct block {
    void *bytes; /* NULL if it is in the file. */
    off_t offset;
    size_t size;
};

struct hr_scratch {
    GArray *blocks;
    int file; /* -1 until it is needed. */
    off_t file_bytes;
    bool disk_failed;
    struct block last_read; /* From the file. */
};

struct hr_scratch *hr_scratch_new(void) {
    struct hr_scratch *scratch = g_new(struct hr_scratch, 1);
    *scratch = (struct hr_scratch){g_array_new(FALSE, FALSE, sizeof(struct block)), .file = -1};
    return scratch;
}

void hr_scratch_free(struct hr_scratch *scratch) {
    for (guint i = 0; i < scratch->blocks->len; i++) {
        struct block *block = &g_array_index(scratch->blocks, struct block, i);
        hr_scratch_memory_left += block->bytes ? (gint64)block->size : 0;
        g_free(block->bytes);
    }
    if (scratch->file >= 0)
        close(scratch->file);
    g_array_unref(scratch->blocks);
    g_free(scratch->last_read.bytes);
    g_free(scratch);
}

/* Not /tmp, which is often memory itself. */
static const char *folder(void) {
    const char *chosen = g_getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp";
}

static int open_nameless_file(void) {
    g_autofree char *path = g_build_filename(folder(), "headroom-XXXXXX", NULL);
    int file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (file >= 0)
        unlink(path);
    file = hr_above_standard_streams(file);
    /* The command still has to start its helpers, and to open sources and its output. */
    enum { SPARE_DESCRIPTORS = 16 };
    if (file < 0 || file + SPARE_DESCRIPTORS < sysconf(_SC_OPEN_MAX))
        return file;
    close(file);
    errno = EMFILE;
    return -1;
}

static bool append_to_file(struct hr_scratch *scratch, const char *bytes, size_t size) {
    struct rlimit limit; /* A write beyond it would kill the process. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
        (rlim_t)scratch->file_bytes + size > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    if (scratch->file < 0 && (scratch->file = open_nameless_file()) < 0)
        return false;
    for (const char *end = bytes + size; bytes < end;) {
        ssize_t written = write(scratch->file, bytes, (size_t)(end - bytes));
        if (written < 0 && errno != EINTR)
            return false;
        bytes += MAX(written, 0);
    }
    scratch->file_bytes += (off_t)size;
    return true;
}

static bool put_on_disk(struct hr_scratch *scratch, const void *bytes, size_t size) {
    static bool has_warned;
    if (scratch->disk_failed)
        return false;
    scratch->disk_failed = !append_to_file(scratch, bytes, size);
    if (scratch->disk_failed && !has_warned)
        hr_tell("headroom: this large profile stays in memory, as a temporary file in %s failed: "
                "%s. %s",
                folder(), g_strerror(errno),
                errno == EMFILE ? "Raise `ulimit -n`" : "Set TMPDIR to a folder with room");
    has_warned |= scratch->disk_failed;
    return !scratch->disk_failed;
}

void hr_scratch_add(struct hr_scratch *scratch, const void *bytes, size_t size) {
    struct block block = {NULL, scratch->file_bytes, size};
    if ((gint64)size <= hr_scratch_memory_left || !put_on_disk(scratch, bytes, size)) {
        block.bytes = g_memdup2(bytes, size);
        hr_scratch_memory_left -= (gint64)size;
    }
    g_array_append_val(scratch->blocks, block);
}

const void *hr_scratch_block(struct hr_scratch *scratch, size_t number) {
    const struct block *block = &g_array_index(scratch->blocks, struct block, number);
    struct block *last = &scratch->last_read;
    if (block->bytes)
        return block->bytes;
    if (last->bytes && last->offset == block->offset)
        return last->bytes;
    *last = (struct block){g_realloc(last->bytes, block->size), block->offset, block->size};
    for (size_t done = 0; done < block->size;) {
        ssize_t got = pread(scratch->file, (char *)last->bytes + done, block->size - done,
                            block->offset + (off_t)done);
        if (got == 0 || (got < 0 && errno != EINTR))
            exit(hr_complain("cannot read back a temporary file in %s: %s", folder(),
                             g_strerror(got ? errno : EIO)));
        done += (size_t)MAX(got, 0);
    }
    return last->bytes;
}
