#include "pmpi/finish/finish.h"

#include "pmpi/calls/loose_ends.h"
#include "pmpi/finish/hidden_faults.h"
#include "pmpi/finish/resolution.h"
#include "pmpi/finish/roll_call.h"
#include "pmpi/finish/writer.h"
#include "runtime/format/pack.h"
#include "runtime/format/summary.h"
#include "source_stamp.h"

#include <dlfcn.h>
#include <stdlib.h>

static const char *writer_file;

void hr_use_writer(const char *file) { HR_STORE(writer_file, file); }
bool hr_may_write_together(void) { return HR_LOAD(writer_file) && hr_options()->collective; }

static bool all_ranks(MPI_Comm world, bool mine) {
    int all = mine;
    return PMPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, world) == MPI_SUCCESS && all;
}

/* The receiver says whether it has room, so that a failure leaves nobody waiting. */
static bool send_tables(MPI_Comm world, int to, const struct hr_profile *tables) {
    size_t size = 0;
    void *packed = hr_pack(tables, false, &size);
    int length = packed && size <= INT_MAX ? (int)size : 0, accepted = false;
    PMPI_Sendrecv(&length, 1, MPI_INT, to, 0, &accepted, 1, MPI_INT, to, 0, world,
                  MPI_STATUS_IGNORE);
    bool sent = accepted && PMPI_Send(packed, length, MPI_BYTE, to, 0, world) == MPI_SUCCESS;
    free(packed);
    return sent;
}

static bool receive_tables(MPI_Comm world, int from, struct hr_profile *tables) {
    int length = 0;
    PMPI_Recv(&length, 1, MPI_INT, from, 0, world, MPI_STATUS_IGNORE);
    void *packed = length ? malloc((size_t)length) : NULL;
    int accepted = packed != NULL;
    PMPI_Send(&accepted, 1, MPI_INT, from, 0, world);
    struct hr_profile theirs = {0};
    struct hr_error error;
    bool merged =
        accepted &&
        PMPI_Recv(packed, length, MPI_BYTE, from, 0, world, MPI_STATUS_IGNORE) == MPI_SUCCESS &&
        hr_unpack(packed, (size_t)length, &theirs, &error) &&
        hr_profile_merge(tables, &theirs, false);
    hr_profile_distinct(tables);
    hr_profile_free(&theirs);
    free(packed);
    return merged;
}

/* Up a binomial tree. The distinct addresses are bounded by the code, not by the ranks. */
static bool gather_shared_tables(MPI_Comm world, int rank, struct hr_profile *tables) {
    int size = 0;
    bool good = true;
    PMPI_Comm_size(world, &size);
    for (int distance = 1; distance < size; distance *= 2) {
        if (rank & distance)
            return send_tables(world, rank - distance, tables) && good;
        if (rank + distance < size)
            good &= receive_tables(world, rank + distance, tables);
    }
    return good;
}

static __typeof__(&hr_write_in_parallel) load_writer(const char *file, struct hr_error *error) {
    /* Our calls would go to an HDF5 that the program has in the global scope. */
    void *theirs = dlsym(RTLD_DEFAULT, "H5open");
    void *ours = theirs ? dlopen(HR_HDF5_FILE, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (theirs && (!ours || dlsym(ours, "H5open") != theirs)) {
        hr_fail(error, "the program has another HDF5");
        return NULL;
    }
    /* Likewise to a second MPI that has entered it since ours was loaded. */
    void *landmark = dlsym(RTLD_DEFAULT, HR_MPI_LANDMARK);
    if (landmark && landmark != (void *)PMPI_Get_version) {
        hr_fail(error, "the program has a second MPI");
        return NULL;
    }
    const uint64_t *stamp = hr_load_plugin_lazily(file, "hr_writer_stamp", error);
    if (!stamp)
        return NULL;
    if (*stamp != HR_WRITER_STAMP) {
        hr_fail(error, "%s was built for another MPI or another version of Headroom", file);
        return NULL;
    }
    return (__typeof__(&hr_write_in_parallel))hr_load_plugin(file, "hr_write_in_parallel", error);
}

static void close_job(MPI_Comm world, int rank, const struct hr_profile *snapshot,
                      const char *written) {
    struct hr_summary mine = hr_summarise(snapshot);
    double times[] = {mine.elapsed_s, mine.core_wait_s}, longest[HR_LENGTH(times)] = {0};
    double sums[] = {mine.ranks, mine.threads, mine.useful_s, mine.unmeasured};
    double totals[HR_LENGTH(sums)] = {0};
    PMPI_Reduce(sums, totals, HR_LENGTH(sums), MPI_DOUBLE, MPI_SUM, 0, world);
    PMPI_Reduce(times, longest, HR_LENGTH(times), MPI_DOUBLE, MPI_MAX, 0, world);
    struct hr_summary all = {.elapsed_s = longest[0],
                             .core_wait_s = longest[1],
                             .ranks = totals[0],
                             .threads = totals[1],
                             .useful_s = totals[2],
                             .unmeasured = totals[3]};
    if (rank == 0 && !hr_options()->quiet)
        hr_close_job(&all, written);
}

static bool write_together(MPI_Comm world, int rank, const struct hr_profile *snapshot) {
    struct hr_profile shared = {0};
    struct hr_error error = {"out of memory"};
    bool good = hr_profile_merge(&shared, snapshot, false) && !snapshot->out_of_memory;
    good &= gather_shared_tables(world, rank, &shared);

    /* Resolving and loading HDF5 take about as long as each other, so they overlap. */
    struct hr_resolution resolution;
    if (rank == 0)
        hr_resolution_start(&resolution, &shared);
    __typeof__(&hr_write_in_parallel) write_in_parallel = load_writer(writer_file, &error);
    if (rank == 0)
        good &= hr_resolution_finish(&resolution, &shared);

    struct hr_profile whole = *snapshot;
    for (int table = 0; table < HR_TABLE_COUNT; table++)
        if (hr_schema[table].scope != HR_SCOPE_RANK)
            whole.tables[table] = shared.tables[table];
    char written[PATH_MAX];
    enum hr_write_result result =
        all_ranks(world, good && write_in_parallel) && write_in_parallel
            ? write_in_parallel(world, &whole, hr_output_wanted(), written, &error)
            : HR_NOT_TRIED;
    if (result == HR_WRITTEN) {
        if (rank == 0)
            hr_output_written();
        close_job(world, rank, snapshot, written);
    } else if (rank == 0 && !hr_output_is_spooled()) {
        hr_output_complain(error.message);
    } else if (rank == 0 && result == HR_WRITE_FAILED) {
        hr_say("%s; making the profile from the spool instead", error.message);
    }
    hr_profile_free(&shared);
    return result == HR_WRITTEN;
}

/* Not a duplicate, which would run the program's functions for copying attributes, nor a split,
 * for which every rank gathers a word from every other. A program may have used up MPI's
 * communicators, and that must not be fatal. */
static MPI_Comm private_world(void) {
    MPI_Comm world = MPI_COMM_NULL;
    MPI_Errhandler programs_handler;
    PMPI_Comm_get_errhandler(MPI_COMM_WORLD, &programs_handler);
    PMPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Group all;
    PMPI_Comm_group(MPI_COMM_WORLD, &all);
    if (PMPI_Comm_create(MPI_COMM_WORLD, all, &world) == MPI_SUCCESS)
        PMPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    else
        world = MPI_COMM_NULL;
    PMPI_Group_free(&all);
    PMPI_Comm_set_errhandler(MPI_COMM_WORLD, programs_handler);
    PMPI_Errhandler_free(&programs_handler);
    return world;
}

/* HDF5 and MPI-IO make several copies, and some abort the job if they cannot. */
static bool has_spare_communicators(MPI_Comm world) {
    MPI_Comm copies[8];
    size_t count = 0;
    while (count < HR_LENGTH(copies) && PMPI_Comm_dup(world, &copies[count]) == MPI_SUCCESS)
        count++;
    for (size_t i = 0; i < count; i++)
        PMPI_Comm_free(&copies[i]);
    return all_ranks(world, count == HR_LENGTH(copies));
}

static void write_profile(const struct hr_profile *snapshot) {
    int rank = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm world = private_world();
    bool written = world != MPI_COMM_NULL && has_spare_communicators(world) &&
                   write_together(world, rank, snapshot);
    if (world != MPI_COMM_NULL)
        PMPI_Comm_free(&world);
    if (!written && rank == 0)
        hr_output_finish();
}

/* Short of memory, MPI may fail a collective on one rank alone, and leave the others in it. */
static bool has_room_to_write(void) {
    enum { BYTES = 64 << 20 };
    void *room = hr_allocate(BYTES);
    hr_deallocate(room, BYTES);
    return room != NULL;
}

/* Our first collective is on MPI_COMM_WORLD, where it would match one of the program's that is
 * still to come. The rest are on a new communicator, which may get the context of one that the
 * program has freed, and with it any message that was never received. */
static struct hr_terms terms_of_writing(const struct hr_profile *snapshot) {
    return (struct hr_terms){.willing = hr_may_write_together() && !snapshot->out_of_memory &&
                                        snapshot->ranks.count && !hr_finalize_calls_program() &&
                                        has_room_to_write(),
                             .collectives = HR_LOAD(hr_begun_on_world),
                             .message_balance = hr_message_balance()};
}

void hr_finish_profile(const struct hr_profile *snapshot, bool is_inside_mpi, void **slots) {
    /* Other ranks are about to count on this one. */
    hr_defer_handlers();
    /* From an error handler or a callback, MPI may be in no state to do more than end. */
    if (is_inside_mpi) {
        hr_roll_call_unwilling();
    } else if (hr_roll_call(terms_of_writing(snapshot), snapshot)) {
        hr_hide_write_faults(slots);
        write_profile(snapshot);
    }
}

void hr_leave_job_at_exit(bool is_whole) {
    hr_roll_call_decline();
    if (is_whole) {
        hr_roll_call_unwilling();
        hr_roll_call_conclude();
    }
}
