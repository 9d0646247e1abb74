#include "tests/unit/runtime/format/example.h"

#include "runtime/format/cells.h"

#include <math.h>
#include <string.h>

enum { MODULE = 7, BARRIER = 3 };

void hr_example_rank(struct hr_profile *profile, int rank, int ranks, int samples) {
    if (profile->run.count == 0) {
        struct hr_run *run = HR_ADD(profile, run);
        run->kind = "timed";
        run->name = "Größe \"1\"\n<b>";
        run->ranks = ranks;
        *HR_ADD(profile, modules) = (struct hr_module){MODULE, "/app", "", 1, -1, -1, 4096};
        *HR_ADD(profile, mpi_functions) =
            (struct hr_mpi_function){BARRIER, "MPI_Barrier", "collective"};
    }
    struct hr_rank *process = HR_ADD(profile, ranks);
    process->rank = rank;
    process->pid = 100 + rank;
    process->host = rank % 2 ? "a-node-with-a-long-name" : "n0";
    process->window_s = 2;
    process->late_s = NAN;
    for (int slot = 0; slot <= rank; slot++)
        *HR_ADD(profile, threads) = (struct hr_thread){
            .rank = rank, .thread = slot, .state_s = {1.5, 0.5}, .binding = "0-3", .last_call = -1};
    *HR_ADD(profile, mpi_sites) = (struct hr_mpi_site){
        .rank = rank, .function = BARRIER, .calls = 10, .sizes[HR_SIZE_BINS - 1] = 10};
    for (int i = 0; i < samples; i++)
        *HR_ADD(profile, samples) = (struct hr_sample){.rank = rank,
                                                       .module = MODULE,
                                                       .offset = (uint64_t)i,
                                                       .samples = i,
                                                       .cpu_s = i % 100 * 0.004};
}

static bool same_cells(const struct hr_column_schema *column, const void *a, const void *b) {
    if (column->type == HR_TEXT)
        return strcmp(*(const char *const *)a, *(const char *const *)b) == 0;
    return memcmp(a, b, hr_type_size(column->type) * column->length) == 0;
}

bool hr_same_profiles(const struct hr_profile *a, const struct hr_profile *b) {
    for (enum hr_table_id table = 0; table < HR_TABLE_COUNT; table++) {
        if (a->tables[table].count != b->tables[table].count)
            return false;
        for (size_t row = 0; row < a->tables[table].count; row++)
            for (size_t i = 0; i < hr_schema[table].column_count; i++) {
                const struct hr_column_schema *column = &hr_schema[table].columns[i];
                if (!same_cells(column, hr_cell(a, table, row, column),
                                hr_cell(b, table, row, column)))
                    return false;
            }
    }
    return true;
}

static void overwrite(char *bytes, size_t size, const char *old, const char *replacement) {
    char *found = memmem(bytes, size, old, strlen(old));
    for (size_t i = 0; found && old[i]; i++)
        found[i] = replacement[i];
}

void hr_rename_in_descriptions(char *bytes, size_t size) {
    overwrite(bytes, size, " total_s d", " later_s d");
    overwrite(bytes, size, " host t", " rack t");
    overwrite(bytes, size, "samples ", "futures ");
}

bool hr_lacks_what_was_renamed(const struct hr_profile *read, const struct hr_profile *written) {
    const struct hr_rank *before = written->ranks.rows, *after = read->ranks.rows;
    return isnan(after->total_s) && after->window_s == before->window_s && !*after->host &&
           strcmp(after->program, before->program) == 0 && read->samples.count == 0 &&
           read->modules.count == written->modules.count;
}
