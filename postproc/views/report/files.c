/* Time by file, with its causes and with MPI-IO. */
#include "postproc/analysis/run/free_cores.h"
#include "postproc/analysis/system/file_times.h"
#include "postproc/util/sums.h"
#include "postproc/views/report/columns.h"
#include "postproc/views/report/views.h"

#include <math.h>

enum { TEXT_ROWS = 10, MOST_FILES = 200 };

static double all_s(const struct hr_file_time *time) {
    return time->blocked_s + time->system_s + time->mpi_s;
}

static int longer_first(const void *left, const void *right) {
    return (all_s(left) < all_s(right)) - (all_s(left) > all_s(right));
}

/* Which thread or rank has most of the sum is not known. */
static void add_to_rest(struct hr_file_time *rest, const struct hr_file_time *time) {
    static char no_path[] = "";
    static const struct hr_file_name others = {no_path, true, 0};
    *rest = (struct hr_file_time){
        .name = &others,
        .blocked_s = rest->blocked_s + time->blocked_s,
        .system_s = rest->system_s + time->system_s,
        .causes = rest->causes,
        .longest_s = NAN,
        .mpi_calls = hr_saturating_add(rest->mpi_calls, time->mpi_calls),
        .mpi_bytes_written = hr_add_known(rest->mpi_bytes_written, time->mpi_bytes_written),
        .mpi_bytes_read = hr_add_known(rest->mpi_bytes_read, time->mpi_bytes_read),
        .mpi_s = rest->mpi_s + time->mpi_s,
        .longest_mpi_s = NAN};
    for (int cause = 0; cause < HR_IO_CAUSE_COUNT; cause++)
        rest->causes.time_s[cause] += time->causes.time_s[cause];
}

static GArray *list_files(const struct hr_run_model *run) {
    const struct hr_file_time *times = hr_file_times_of(run);
    GArray *list = g_array_new(false, false, sizeof *times);
    for (size_t i = 0; run->timed && i < hr_file_names_of(run)->all->len; i++)
        if (all_s(&times[i]) > 0)
            g_array_append_val(list, times[i]);
    g_array_sort(list, longer_first);
    for (size_t i = MOST_FILES; i < list->len; i++)
        add_to_rest(&g_array_index(list, struct hr_file_time, MOST_FILES - 1),
                    &g_array_index(list, struct hr_file_time, i));
    return g_array_set_size(list, MIN(list->len, MOST_FILES));
}

static const char *chief_cause(const struct hr_file_time *time) {
    static const char *const words[HR_IO_CAUSE_COUNT] = {"small_requests", "sync", "metadata",
                                                         "bulk", "paging"};
    double rest_s = time->blocked_s + time->system_s;
    int chief = 0;
    for (int cause = 0; cause < HR_IO_CAUSE_COUNT; cause++) {
        rest_s -= time->causes.time_s[cause];
        chief = time->causes.time_s[cause] > time->causes.time_s[chief] ? cause : chief;
    }
    if (fmax(time->mpi_s, rest_s) > time->causes.time_s[chief])
        return time->mpi_s > rest_s ? "mpi_io" : "waiting";
    return words[chief];
}

static void add_causes(struct hr_section *table, const struct hr_file_time *files, double if_seen) {
    static const struct hr_field fields[] = {
        [HR_IO_SMALL] = {"small_requests_s", "Small requests", HR_KIND_SECONDS,
                         "In reads and writes of under 4 KiB, and seeks", HR_ESTIMATE | HR_DETAIL},
        [HR_IO_SYNC] = {"sync_s", "Sync", HR_KIND_SECONDS,
                        "In fsync and its like, and writes with O_SYNC", HR_ESTIMATE | HR_DETAIL},
        [HR_IO_METADATA] = {"metadata_s", "Metadata", HR_KIND_SECONDS,
                            "Opening, closing, examining and removing", HR_ESTIMATE | HR_DETAIL},
        [HR_IO_BULK] = {"bulk_s", "Large requests", HR_KIND_SECONDS, "In other reads and writes",
                        HR_ESTIMATE | HR_DETAIL},
    };
    for (size_t cause = 0; cause < G_N_ELEMENTS(fields); cause++)
        HR_ADD_FIELD(table, fields[cause], if_seen * files[row].causes.time_s[cause]);
}

static void add_mpi_io(struct hr_section *table, const struct hr_run_model *run,
                       const struct hr_file_time *files) {
    unsigned flags = HR_DETAIL;
    for (size_t i = 0; i < table->row_count; i++)
        flags = files[i].mpi_calls > 0 ? 0 : flags;
    HR_ADD_COLUMN(table, "mpi_io_s", files[row].mpi_s, "MPI-IO", HR_KIND_SECONDS,
                  "In MPI_File calls on it, summed over ranks", flags);
    HR_ADD_COLUMN(table, "mpi_io_share", files[row].longest_mpi_s / run->elapsed_s, "MPI-IO of run",
                  HR_KIND_SHARE, "That time on the rank that has most, over the elapsed time",
                  flags);
    HR_ADD_COLUMN(table, "mpi_calls", files[row].mpi_calls, "Calls", HR_KIND_COUNT,
                  "MPI_File calls on it", flags | HR_OPTIONAL);
    HR_ADD_COLUMN(table, "mpi_written_bytes", hr_known(files[row].mpi_bytes_written), "Written",
                  HR_KIND_BYTES, "Through MPI-IO", flags | HR_OPTIONAL);
    HR_ADD_COLUMN(table, "mpi_read_bytes", hr_known(files[row].mpi_bytes_read), "Read",
                  HR_KIND_BYTES, "Asked for through MPI-IO", flags | HR_OPTIONAL);
}

void hr_add_files(const struct hr_run_model *run, struct hr_document *document) {
    static const char *const kinds[HR_FILE_KINDS] = {"file", "pipe", "socket", "device"};
    g_autoptr(GArray) list = list_files(run);
    const struct hr_file_time *files = (void *)list->data;
    const char *unseen = hr_why_no_looks(run);
    double if_seen = unseen ? NAN : 1, if_sampled = run->info->sample_period_s > 0 ? 1 : NAN;
    /* A file's time holds no waits for a core, so neither may the whole. */
    double free_s = run->timed ? hr_on_free_cores(run)->elapsed_s : NAN;
    struct hr_section *table = hr_add_table(
        document, "files", "Files",
        "Those that samples found in use, and those of MPI-IO. * stands for many", list->len);
    table->text_rows = TEXT_ROWS;
    HR_ADD_COLUMN(table, "name", hr_file_name_text(files[row].name), "File", HR_KIND_TEXT,
                  "Its name, with * where many like names differ", 0);
    HR_ADD_COLUMN(table, "share",
                  if_seen * (files[row].longest_s > free_s ? 1 : files[row].longest_s / free_s),
                  "Of the run", HR_KIND_SHARE,
                  HR_OUTSIDE_MPI(run, "Blocked and system time",
                                 " on the thread that has most, over the run's time on free cores"),
                  HR_ESTIMATE);
    HR_ADD_COLUMN(table, "blocked_s", if_seen * files[row].blocked_s, "Blocked", HR_KIND_SECONDS,
                  "Off the CPU in calls on it, summed over threads", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "system_s", if_sampled * files[row].system_s, "System", HR_KIND_SECONDS,
                  "On a CPU in calls on it, summed over threads", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "cause", unseen ? NULL : chief_cause(&files[row]), "Mostly", HR_KIND_TEXT,
                  "small_requests, sync, metadata, bulk, mpi_io, or waiting for another process",
                  0);
    add_causes(table, files, if_seen);
    hr_explain_null(table, NULL, unseen);
    HR_ADD_COLUMN(table, "ranks", hr_positive(files[row].peak.ranks), "Ranks", HR_KIND_COUNT,
                  "Ranks that were seen to use it", run->rank_count > 1 ? 0 : HR_DETAIL);
    add_mpi_io(table, run, files);
    HR_ADD_COLUMN(table, "busiest_rank",
                  files[row].peak.ranks ? files[row].peak.most_rank : HR_NULL_INTEGER, "Busiest",
                  HR_KIND_ID, "The rank with most time on it", HR_DETAIL);
    HR_ADD_COLUMN(table, "path", hr_known_text(files[row].name->path), "Path", HR_KIND_TEXT,
                  "Its absolute path", HR_OPTIONAL);
    HR_ADD_COLUMN(table, "kind", kinds[files[row].kind], "Kind", HR_KIND_TEXT,
                  "file, pipe, socket or device", HR_DETAIL);
    HR_ADD_COLUMN(table, "folded", files[row].name->folded, "Pattern", HR_KIND_FLAG,
                  "Whether the row stands for many files", HR_DETAIL);
}
