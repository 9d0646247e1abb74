#include "pmpi/calls/file_handles.h"

#include <errno.h>

enum { MOST_OPEN_FILES = 512 };

static struct open_file {
    uintptr_t handle; /* 0 in a free entry. */
    int row;
} open_files[MOST_OPEN_FILES];

static HR_THREAD_LOCAL int closing_row;

static struct open_file *find(uintptr_t handle) {
    for (struct open_file *file = open_files; file < open_files + MOST_OPEN_FILES; file++)
        if (HR_LOAD(file->handle) == handle)
            return file;
    return NULL;
}

static void book(const struct hr_call *call, int row, int64_t written, int64_t read) {
    if (!call->site || row == HR_NO_FILE_ROW)
        return;
    struct hr_file_use *use = hr_file_use(row);
    __atomic_add_fetch(&use->mpi_calls, 1, __ATOMIC_RELAXED);
    __atomic_add_fetch(&use->mpi_ticks, call->duration, __ATOMIC_RELAXED);
    __atomic_add_fetch(&use->mpi_bytes_written, written, __ATOMIC_RELAXED);
    __atomic_add_fetch(&use->mpi_bytes_read, read, __ATOMIC_RELAXED);
}

void hr_file_access(struct hr_call *call, MPI_File file, int64_t written, int64_t read,
                    bool has_data) {
    if (call->site && has_data)
        hr_count_message(call->site, written, read);
    const struct open_file *open = find((uintptr_t)file);
    book(call, open ? open->row : HR_NO_FILE_ROW, written, read);
}

static int book_to_name(const struct hr_call *call, const char *name) {
    int saved = errno, row = hr_file_named(name);
    errno = saved;
    book(call, row, 0, 0);
    return row;
}

void hr_file_opened(struct hr_call *call, const char *name, MPI_File file) {
    int row = book_to_name(call, name);
    for (struct open_file *entry; (entry = find(0));) {
        if (__atomic_compare_exchange_n(&entry->handle, &(uintptr_t){0}, (uintptr_t)file, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            entry->row = row;
            return;
        }
    }
}

void hr_file_deleted(struct hr_call *call, const char *name) { book_to_name(call, name); }

void hr_file_closes(const MPI_File *file) {
    struct open_file *open = file && *file ? find((uintptr_t)*file) : NULL;
    closing_row = open ? open->row : HR_NO_FILE_ROW;
    if (open)
        HR_PUBLISH(open->handle, 0);
}

void hr_file_closed(struct hr_call *call) { book(call, closing_row, 0, 0); }
