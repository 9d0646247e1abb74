/* Rank 0 writes a draft with its own tables and blank datasets for the rest. All ranks then fill
 * those through parallel HDF5, which hangs if a step fails on some ranks only. So memory, disk
 * space and access are secured before it starts, failed writes are hidden from it (see writer.h),
 * and the rows are read back before the draft gets its name. */
#include "pmpi/finish/writer.h"

#include "runtime/format/hdf5/file_layout.h"
#include "runtime/format/publish.h"
#include "source_stamp.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

const uint64_t hr_writer_stamp = HR_WRITER_STAMP;

struct writing {
    MPI_Comm comm;
    int rank, ranks;
    const struct hr_profile *mine;
    struct hr_error *error;
    struct hr_layout layouts[HR_TABLE_COUNT]; /* Of the whole file. */
    uint64_t first_row[HR_TABLE_COUNT];       /* Of this rank's slices. */
    char *slices[HR_TABLE_COUNT];
    bool lacks_locks;
    struct {
        off_t most_bytes;
        char path[PATH_MAX]; /* Empty if there is none. */
    } draft;
};

/* True on all ranks or on none. The lowest rank that failed gives its message to the rest. */
static bool agree(struct writing *writing, bool done) {
    int failed = done ? writing->ranks : writing->rank;
    if (PMPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MIN, writing->comm) != MPI_SUCCESS)
        return hr_fail(writing->error, "the ranks cannot reach each other");
    if (failed < writing->ranks)
        PMPI_Bcast(writing->error, sizeof *writing->error, MPI_BYTE, failed, writing->comm);
    return failed == writing->ranks && done;
}

static bool is_sliced(const struct writing *writing, enum hr_table_id table) {
    return hr_schema[table].scope == HR_SCOPE_RANK && writing->layouts[table].rows > 0;
}

static bool share_layouts(struct writing *writing) {
    uint64_t rows[HR_TABLE_COUNT], totals[HR_TABLE_COUNT];
    for (enum hr_table_id table = 0; table < HR_TABLE_COUNT; table++) {
        if (writing->rank == 0 || hr_schema[table].scope == HR_SCOPE_RANK)
            hr_layout_measure(writing->mine, table, &writing->layouts[table]);
        rows[table] = writing->layouts[table].rows;
    }
    MPI_Comm comm = writing->comm;
    int failed =
        PMPI_Allreduce(MPI_IN_PLACE, writing->layouts, sizeof writing->layouts / (sizeof(uint64_t)),
                       MPI_UINT64_T, MPI_MAX, comm);
    failed |= PMPI_Allreduce(rows, totals, HR_TABLE_COUNT, MPI_UINT64_T, MPI_SUM, comm);
    failed |= PMPI_Scan(rows, writing->first_row, HR_TABLE_COUNT, MPI_UINT64_T, MPI_SUM, comm);
    if (failed)
        return hr_fail(writing->error, "the ranks cannot reach each other");
    for (int table = 0; table < HR_TABLE_COUNT; table++) {
        writing->layouts[table].rows = totals[table];
        writing->first_row[table] -= rows[table];
    }
    return true;
}

static bool lay_out_slices(struct writing *writing) {
    bool enough = !writing->mine->out_of_memory;
    for (enum hr_table_id table = 0; enough && table < HR_TABLE_COUNT; table++) {
        if (!is_sliced(writing, table))
            continue;
        const struct hr_layout *layout = &writing->layouts[table];
        size_t count = writing->mine->tables[table].count;
        writing->slices[table] = malloc(count * hr_layout_row_bytes(layout) + 1);
        enough = writing->slices[table] != NULL;
        if (enough)
            hr_layout_store(writing->mine, table, layout, 0, count, writing->slices[table]);
    }
    return enough || hr_fail(writing->error, "rank %d is out of memory", writing->rank);
}

/* The most that the slices and their indexes can add, were nothing to compress. */
static off_t most_slice_bytes(const struct writing *writing) {
    enum { INDEX_BYTES = 8192 };
    size_t bytes = 0;
    for (enum hr_table_id table = 0; table < HR_TABLE_COUNT; table++) {
        const struct hr_layout *layout = &writing->layouts[table];
        if (!is_sliced(writing, table))
            continue;
        size_t chunk = hr_layout_chunk_rows(layout);
        size_t chunks = (layout->rows + chunk - 1) / chunk;
        bytes += chunks * chunk * hr_layout_row_bytes(layout) + INDEX_BYTES;
    }
    return (off_t)(bytes + bytes / 32);
}

/* HDF5 gives back what it has not used when it closes the file. Sets errno. */
static bool reserve(int descriptor, off_t bytes) {
    if (!hr_within_file_limit(bytes))
        return false;
    if (fallocate(descriptor, 0, 0, bytes) == 0)
        return true;
    struct statvfs disk;
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
        return false;
    bool known = fstatvfs(descriptor, &disk) == 0 && disk.f_blocks > 0;
    errno = ENOSPC;
    return !known || disk.f_bavail * disk.f_frsize >= (uint64_t)bytes;
}

static bool make_draft(struct writing *writing, const char *wanted) {
    size_t size;
    void *image = hr_file_image(writing->mine, writing->layouts, false, &size);
    if (!image)
        return hr_fail(writing->error, "rank 0 is out of memory, or HDF5 lacks deflate");
    bool made =
        hr_write_draft(wanted, writing->mine, image, size, writing->draft.path, writing->error);
    free(image);
    if (!made) {
        writing->draft.path[0] = '\0';
        return false;
    }
    writing->draft.most_bytes = (off_t)size + most_slice_bytes(writing);
    int descriptor = open(writing->draft.path, O_RDWR | O_CLOEXEC);
    made = (descriptor >= 0 && reserve(descriptor, writing->draft.most_bytes)) ||
           hr_fail(writing->error, "cannot write %s: %m", wanted);
    if (descriptor >= 0)
        close(descriptor);
    return made;
}

/* Where symbols have no versions, an HDF5 that the program loaded first answers our calls. */
static bool has_our_hdf5(struct writing *writing) {
    Dl_info general, parallel;
    unsigned major, minor, release;
    if (dladdr((void *)H5Fopen, &general) && dladdr((void *)H5Pset_fapl_mpio, &parallel) &&
        general.dli_fbase == parallel.dli_fbase &&
        H5get_libversion(&major, &minor, &release) >= 0 && major == H5_VERS_MAJOR &&
        minor == H5_VERS_MINOR && release == H5_VERS_RELEASE)
        return true;
    return hr_fail(writing->error, "the program has loaded another HDF5 than Headroom's");
}

static bool can_write_draft(struct writing *writing) {
    const char *path = writing->draft.path;
    if (hr_within_file_limit(writing->draft.most_bytes) &&
        faccessat(AT_FDCWD, path, R_OK | W_OK, AT_EACCESS) == 0)
        return true;
    return hr_fail(writing->error, "rank %d cannot write %s: %m", writing->rank, path);
}

/* ROMIO aborts the job when a lock fails, as on Lustre without `flock` and NFS without lockd. */
static bool can_lock_draft(struct writing *writing) {
    struct flock own_byte = {.l_type = F_WRLCK, .l_start = writing->rank, .l_len = 1};
    int descriptor = open(writing->draft.path, O_RDWR | O_CLOEXEC);
    bool locked = (descriptor >= 0 && fcntl(descriptor, F_SETLK, &own_byte) == 0) ||
                  hr_fail(writing->error, "rank %d cannot lock a file: %m", writing->rank);
    if (descriptor >= 0)
        close(descriptor);
    return locked;
}

static MPI_Info hints_for(off_t most_bytes) {
    MPI_Info hints;
    PMPI_Info_create(&hints);
    /* Open MPI would let up to an eighth of the ranks gather the rows and write them. For each such
     * aggregator and each table, all ranks then make a collective. */
    enum { MOST_AGGREGATORS = 16, BYTES_FOR_EACH = 256 << 20 };
    off_t wanted = 1 + most_bytes / BYTES_FOR_EACH;
    char aggregators[16];
    snprintf(aggregators, sizeof aggregators, "%d",
             wanted < MOST_AGGREGATORS ? (int)wanted : MOST_AGGREGATORS);
    PMPI_Info_set(hints, "cb_nodes", aggregators);
    /* Data sieving reads, locks and rewrites what lies between a rank's rows. Without it, ROMIO
     * takes locks on NFS alone. */
    PMPI_Info_set(hints, "romio_ds_write", "disable");
    PMPI_Info_set(hints, "romio_ds_read", "disable");
    return hints;
}

/* The program may have made errors fatal for the files that it opens. */
static hid_t open_collectively(const struct writing *writing, const char *name) {
    MPI_Errhandler programs_handler;
    PMPI_File_get_errhandler(MPI_FILE_NULL, &programs_handler);
    PMPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    hid_t access = hr_native_access();
    MPI_Info hints = hints_for(writing->draft.most_bytes);
    H5Pset_fapl_mpio(access, writing->comm, hints);
    PMPI_Info_free(&hints);
    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    H5Pset_all_coll_metadata_ops(access, true);
    hid_t file = H5Fopen(name, H5F_ACC_RDWR, access);
    hr_release(access);
    PMPI_File_set_errhandler(MPI_FILE_NULL, programs_handler);
    PMPI_Errhandler_free(&programs_handler);
    return file;
}

/* ROMIO takes what comes before a colon for a kind of file system, and a long name overruns a
 * buffer in Open MPI 4. Such a folder is named through a descriptor, which the caller closes. */
static int name_for_mpi_io(const char *path, char name[PATH_MAX]) {
    enum { SAFE_LENGTH = 200 };
    const char *slash = strrchr(path, '/');
    int folder = -1;
    if (slash && (strlen(path) > SAFE_LENGTH || strchr(path, ':'))) {
        snprintf(name, PATH_MAX, "%.*s", (int)(slash - path), path);
        folder = open(name, O_PATH | O_DIRECTORY | O_CLOEXEC);
    }
    if (folder >= 0)
        snprintf(name, PATH_MAX, "/proc/self/fd/%d%s", folder, slash);
    else
        snprintf(name, PATH_MAX, "%s", path);
    return folder;
}

static bool mpi_io_failed(struct writing *writing, const char *step) {
    return hr_fail(writing->error, "parallel HDF5 failed to %s the profile on rank %d", step,
                   writing->rank);
}

/* Returns whether all ranks went into the write. `written` is this rank's own result, on which they
 * agree at their next meeting. */
static bool write_slice(struct writing *writing, hid_t file, enum hr_table_id table,
                        bool *written) {
    hid_t dataset = H5Dopen2(file, hr_schema[table].name, H5P_DEFAULT);
    hid_t type = H5Dget_type(dataset), transfer = H5Pcreate(H5P_DATASET_XFER), in_file, in_memory;
    bool ready = hr_select_rows(dataset, writing->first_row[table],
                                writing->mine->tables[table].count, &in_file, &in_memory) &&
                 type >= 0 && H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE) >= 0;
    bool together = agree(writing, *written && (ready || mpi_io_failed(writing, "prepare")));
    *written = together && (H5Dwrite(dataset, type, in_memory, in_file, transfer,
                                     writing->slices[table]) >= 0 ||
                            mpi_io_failed(writing, "write"));
    const hid_t used[] = {in_memory, in_file, transfer, type, dataset};
    for (size_t i = 0; i < sizeof used / sizeof *used; i++)
        hr_release(used[i]);
    return together;
}

static bool fill_draft(struct writing *writing, const char *name) {
    hid_t file = open_collectively(writing, name);
    /* Closing is collective, so a file that only some ranks opened has to stay open. */
    if (!agree(writing, file >= 0 || mpi_io_failed(writing, "open")))
        return false;
    bool together = true, written = true;
    for (enum hr_table_id table = 0; together && table < HR_TABLE_COUNT; table++)
        together = !is_sliced(writing, table) || write_slice(writing, file, table, &written);
    bool closed = H5Fclose(file) >= 0;
    return agree(writing, written && (closed || mpi_io_failed(writing, "close")));
}

/* Row by row, so that the sum does not depend on how the ranks share the rows. */
static uint64_t sum_of_rows(const char *stored, size_t row_bytes, uint64_t first, size_t count) {
    uint64_t sum = 0;
    for (uint64_t row = first; row < first + count; row++, stored += row_bytes)
        sum += hr_hash(hr_hash(HR_HASH_START, &row, sizeof row), stored, row_bytes);
    return sum;
}

static bool add_chunk(hid_t file, enum hr_table_id table, const struct hr_layout *layout,
                      size_t first, uint64_t *sum) {
    size_t row_bytes = hr_layout_row_bytes(layout), count = hr_layout_chunk_rows(layout);
    count = layout->rows - first < count ? layout->rows - first : count;
    char *stored = malloc(count * row_bytes);
    hid_t dataset = H5Dopen2(file, hr_schema[table].name, H5P_DEFAULT);
    hid_t type = H5Dget_type(dataset);
    bool whole = stored && H5Tget_size(type) == row_bytes &&
                 hr_read_rows(dataset, type, first, count, stored);
    if (whole)
        *sum += sum_of_rows(stored, row_bytes, first, count);
    hr_release(type);
    hr_release(dataset);
    free(stored);
    return whole;
}

/* The ranks take the chunks in turn, so each is read once and few ranks open the file. */
static bool holds_every_row(struct writing *writing) {
    hid_t file = H5I_INVALID_HID;
    uint64_t balance = 0, turn = 0;
    bool whole = true;
    for (enum hr_table_id table = 0; table < HR_TABLE_COUNT; table++) {
        const struct hr_layout *layout = &writing->layouts[table];
        if (!is_sliced(writing, table))
            continue;
        balance -= sum_of_rows(writing->slices[table], hr_layout_row_bytes(layout),
                               writing->first_row[table], writing->mine->tables[table].count);
        for (size_t first = 0; whole && first < layout->rows;
             first += hr_layout_chunk_rows(layout)) {
            if (turn++ % (uint64_t)writing->ranks != (uint64_t)writing->rank)
                continue;
            file = file < 0 ? hr_open_to_read(writing->draft.path) : file;
            whole = add_chunk(file, table, layout, first, &balance);
        }
    }
    hr_release(file);
    PMPI_Allreduce(MPI_IN_PLACE, &balance, 1, MPI_UINT64_T, MPI_SUM, writing->comm);
    return (whole && balance == 0) || hr_fail(writing->error, "a write through MPI-IO failed");
}

static bool write_draft(struct writing *writing, const char *wanted) {
    bool ready = share_layouts(writing) && lay_out_slices(writing) &&
                 (writing->rank > 0 || make_draft(writing, wanted));
    if (!agree(writing, ready))
        return false;
    PMPI_Bcast(&writing->draft, sizeof writing->draft, MPI_BYTE, 0, writing->comm);
    if (!agree(writing, can_write_draft(writing)))
        return false;
    writing->lacks_locks = !agree(writing, can_lock_draft(writing));
    if (writing->lacks_locks)
        return false;
    char name[PATH_MAX];
    int folder = name_for_mpi_io(writing->draft.path, name);
    bool filled = fill_draft(writing, name);
    if (folder >= 0)
        close(folder);
    return filled && agree(writing, holds_every_row(writing));
}

/* The program may use the same HDF5 library, so its error handler is put back afterwards. */
static bool write_draft_quietly(struct writing *writing, const char *wanted) {
    bool written;
    H5E_BEGIN_TRY { written = write_draft(writing, wanted); }
    H5E_END_TRY;
    return written;
}

enum hr_write_result hr_write_in_parallel(MPI_Comm comm, const struct hr_profile *mine,
                                          const char *wanted, char written[PATH_MAX],
                                          struct hr_error *error) {
    struct writing writing = {.comm = comm, .mine = mine, .error = error};
    PMPI_Comm_rank(comm, &writing.rank);
    PMPI_Comm_size(comm, &writing.ranks);
    hr_start_hdf5();
    bool done = agree(&writing, has_our_hdf5(&writing)) && write_draft_quietly(&writing, wanted);
    for (int table = 0; table < HR_TABLE_COUNT; table++)
        free(writing.slices[table]);
    if (!done) {
        if (writing.rank == 0 && writing.draft.path[0])
            unlink(writing.draft.path);
        return writing.lacks_locks ? HR_NOT_TRIED : HR_WRITE_FAILED;
    }
    done = agree(&writing,
                 writing.rank > 0 || hr_publish_draft(writing.draft.path, wanted, written, error));
    if (done)
        PMPI_Bcast(written, PATH_MAX, MPI_CHAR, 0, comm);
    return done ? HR_WRITTEN : HR_WRITE_FAILED;
}
