#include "postproc/analysis/run/final_wait.h"

#include <string.h>

#define FINALIZE "MPI_Finalize"

static double final_wait_s(const struct hr_run_rank *rank) {
    return rank->span_s - rank->row->window_s;
}

/* Older profiles do not name it. */
static int32_t id_of_finalize(struct hr_run_model *run) {
    static const struct hr_mpi_function unnamed = {INT32_MAX, FINALIZE, "management"};
    HR_EACH(function, &run->profile, mpi_functions)
        if (strcmp(function->name, FINALIZE) == 0)
            return function->function;
    g_hash_table_insert(run->mpi_functions, GINT_TO_POINTER(unnamed.function), (void *)&unnamed);
    return unnamed.function;
}

static struct hr_mpi_site final_site(const struct hr_run_rank *rank, int32_t function) {
    struct hr_mpi_site site = {.rank = rank->row->rank,
                               .function = function,
                               .calls = 1,
                               .time_s = final_wait_s(rank),
                               .longest_s = final_wait_s(rank)};
    for (size_t slot = 0; slot < rank->thread_count; slot++) {
        const struct hr_thread *thread = rank->threads[slot].row;
        if (thread->last_call == function) {
            site.module = thread->last_call_module;
            site.offset = thread->last_call_offset;
        }
    }
    return site;
}

void hr_add_final_waits(struct hr_run_model *run) {
    bool any_waits = false;
    for (size_t i = 0; run->complete && i < run->rank_count; i++)
        any_waits |= final_wait_s(&run->ranks[i]) > 0;
    size_t left = run->profile.mpi_sites.count;
    if (!any_waits || !hr_profile_add(&run->profile, HR_TABLE_mpi_sites, run->rank_count))
        return;
    int32_t function = id_of_finalize(run);
    struct hr_mpi_site *rows = run->profile.mpi_sites.rows;
    /* From the back, each row moves on by one place for each rank before its own. */
    for (size_t i = run->rank_count; i-- > 0;) {
        rows[left + i] = final_site(&run->ranks[i], function);
        for (; left > 0 && rows[left - 1].rank == run->ranks[i].row->rank; left--)
            rows[left - 1 + i] = rows[left - 1];
    }
}
