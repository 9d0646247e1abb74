#include "postproc/analysis/system/file_times.h"

#include "postproc/util/sums.h"
#include "runtime/format/sampled.h"

#include <math.h>
#include <string.h>

static const float *sizes_of(const struct hr_stay *stay) {
    static const float none[HR_SIZE_BINS];
    if (!stay->file)
        return none;
    return hr_family_of(stay) == HR_CALL_READ ? stay->file->read_s : stay->file->write_s;
}

/* By the kernel's counts for the whole thread, as calls like writev have no size in a register. */
static double mean_request_bytes(const struct hr_stay *stay) {
    if (!stay->thread)
        return NAN;
    struct hr_thread row = hr_row_of(stay->thread);
    bool reads = hr_family_of(stay) == HR_CALL_READ;
    int64_t calls = reads ? row.read_calls : row.write_calls;
    return calls > 0 ? (double)(reads ? row.read_bytes : row.written_bytes) / (double)calls : NAN;
}

static double small_share(const struct hr_stay *stay) {
    const float *sizes_s = sizes_of(stay);
    double small_s = 0, all_s = 0;
    for (int bin = 0; bin < HR_SIZE_BINS; bin++) {
        all_s += sizes_s[bin];
        small_s += bin < hr_size_class(HR_SMALL_REQUEST_BYTES) ? sizes_s[bin] : 0;
    }
    return all_s > 0 ? small_s / all_s : mean_request_bytes(stay) < HR_SMALL_REQUEST_BYTES / 2.0;
}

double hr_small_request_bytes(const struct hr_stay *stay) {
    const float *sizes_s = sizes_of(stay);
    int usual = 0;
    for (int bin = 1; bin < hr_size_class(HR_SMALL_REQUEST_BYTES); bin++)
        usual = sizes_s[bin] > sizes_s[usual] ? bin : usual;
    return sizes_s[usual] > 0 ? pow(4, usual) / 2 : mean_request_bytes(stay);
}

static void divide_transfer(const struct hr_stay *stay, bool is_stored, double *time_s) {
    if (is_stored && stay->file && stay->file->synchronous > 0 &&
        hr_family_of(stay) == HR_CALL_WRITE) {
        time_s[HR_IO_SYNC] = stay->time_s;
    } else if (is_stored || !hr_is_blocked(stay)) {
        time_s[HR_IO_SMALL] = stay->time_s * small_share(stay);
        time_s[HR_IO_BULK] = stay->time_s - time_s[HR_IO_SMALL];
    }
}

struct hr_io_causes hr_causes_of(const struct hr_stay *stay) {
    struct hr_io_causes causes = {0};
    if (stay->row.state != HR_USEFUL)
        return causes;
    bool is_stored = stay->file && stay->file->kind == HR_FILE_STORED;
    switch (hr_family_of(stay)) {
    case HR_CALL_SYNC:
        causes.time_s[HR_IO_SYNC] = stay->time_s;
        break;
    case HR_CALL_METADATA:
        causes.time_s[HR_IO_METADATA] = is_stored || !stay->file ? stay->time_s : 0;
        break;
    case HR_CALL_READ:
    case HR_CALL_WRITE:
        divide_transfer(stay, is_stored, causes.time_s);
        break;
    default:
        if (hr_waits_for_page(stay))
            causes.time_s[HR_IO_PAGING] = stay->time_s;
        else if (is_stored && stay->call && strcmp(stay->call->name, "lseek") == 0)
            causes.time_s[HR_IO_SMALL] = stay->time_s;
        else if (is_stored && !hr_is_blocked(stay))
            causes.time_s[HR_IO_BULK] = stay->time_s;
    }
    return causes;
}

struct thread_sum {
    struct hr_group_key key;
    double time_s;
};

static void add_stay(const struct hr_stay *stay, struct hr_groups *by_thread,
                     struct hr_file_time *time) {
    /* A helper that listens at a pipe all through the run holds nothing up. */
    if (!stay->counted && hr_is_blocked(stay) && stay->file->kind != HR_FILE_STORED)
        return;
    *(hr_is_blocked(stay) ? &time->blocked_s : &time->system_s) += stay->time_s;
    struct hr_io_causes causes = hr_causes_of(stay);
    for (int cause = 0; cause < HR_IO_CAUSE_COUNT; cause++)
        time->causes.time_s[cause] += causes.time_s[cause];
    hr_rank_peak_add(&time->peak, stay->row.rank, stay->time_s);
    struct thread_sum *sum =
        hr_group_row(by_thread, (struct hr_group_key){stay->name->index, 0, stay->row.thread});
    sum->time_s +=
        stay->time_s / (stay->thread ? 1 : fmax((double)stay->rank->thread_count - 1, 1));
    time->longest_s = fmax(time->longest_s, sum->time_s);
}

static void add_row(const struct hr_file *file, struct hr_rank_peak *mpi_peak,
                    struct hr_file_time *time) {
    if (file->kind != HR_FILE_STORED)
        time->kind = (enum hr_file_kind)file->kind;
    if (file->mpi_calls <= 0)
        return;
    time->mpi_calls = hr_saturating_add(time->mpi_calls, file->mpi_calls);
    time->mpi_bytes_written = hr_add_known(time->mpi_bytes_written, file->mpi_bytes_written);
    time->mpi_bytes_read = hr_add_known(time->mpi_bytes_read, file->mpi_bytes_read);
    time->mpi_s += file->mpi_s;
    hr_rank_peak_add(&time->peak, file->rank, file->mpi_s);
    hr_rank_peak_add(mpi_peak, file->rank, file->mpi_s);
    time->longest_mpi_s = mpi_peak->most;
}

static void *sum_files(const struct hr_run_model *run) {
    const struct hr_file_names *names = hr_file_names_of(run);
    struct hr_file_time *times = g_new0(struct hr_file_time, names->all->len + 1);
    g_autofree struct hr_rank_peak *mpi_peaks = g_new0(struct hr_rank_peak, names->all->len);
    for (size_t i = 0; i < names->all->len; i++)
        times[i].name = names->all->pdata[i];
    for (size_t rank = 0; rank < run->rank_count; rank++) {
        if (names->first_rows[rank] == names->first_rows[rank + 1])
            continue;
        for (size_t row = names->first_rows[rank]; row < names->first_rows[rank + 1]; row++) {
            uint32_t index = names->of_row[row]->index;
            add_row(&run->profile.files.rows[row], &mpi_peaks[index], &times[index]);
        }
        g_autoptr(hr_groups) by_thread = hr_groups_new(sizeof(struct thread_sum));
        size_t count = 0;
        g_autofree struct hr_stay *stays = hr_packed_rows(hr_stays_of(run)->all, rank, &count);
        for (size_t i = 0; i < count; i++)
            if (stays[i].name)
                add_stay(&stays[i], by_thread, &times[stays[i].name->index]);
    }
    return times;
}

const struct hr_file_time *hr_file_times_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "file times", sum_files, g_free);
}

static void *guess_syncs(const struct hr_run_model *run) {
    /* A wait for the disk takes at most this many times its CPU time. */
    static const double MOST_OVER_CPU = 100;
    double *sync_s = g_new0(double, run->thread_count);
    HR_EACH_STAY(stay, run)
    if (stay->thread && stay->counted && hr_row_of(stay->thread).looks < 0)
        sync_s[stay->thread - run->threads] += hr_causes_of(stay).time_s[HR_IO_SYNC];
    for (size_t i = 0; i < run->thread_count; i++) {
        double unseen_s = hr_stays_of(run)->unseen_s[i];
        sync_s[i] = unseen_s < MOST_OVER_CPU * sync_s[i] ? unseen_s : 0;
    }
    return sync_s;
}

double hr_guessed_sync_s(const struct hr_run_model *run, const struct hr_run_thread *thread) {
    const double *sync_s = hr_run_cached(run, "guessed syncs", guess_syncs, g_free);
    return sync_s[thread - run->threads];
}

double hr_file_io_s(const struct hr_run_model *run) {
    double sum_s = hr_why_no_looks(run) ? NAN : 0;
    HR_EACH_STAY(stay, run) {
        struct hr_io_causes causes = hr_causes_of(stay);
        for (int cause = 0; stay->counted && cause < HR_IO_CAUSE_COUNT; cause++)
            sum_s += causes.time_s[cause];
    }
    return sum_s;
}
