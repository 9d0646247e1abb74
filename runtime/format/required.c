#include "runtime/format/required.h"

#include <string.h>

/* Each name has a space on both sides. */
static const char *const required[HR_TABLE_COUNT] = {
    [HR_TABLE_ranks] = " complete ",
    [HR_TABLE_threads] = " team_member ",
    [HR_TABLE_mpi_sites] = " module offset ",
    [HR_TABLE_mpi_times] = " site peer route size_class time_class phases ",
    [HR_TABLE_arrivals] = " site communicator sequence members size_class time_class ",
    [HR_TABLE_communicators] = " freed communicator collectives ",
    [HR_TABLE_traffic] = " peer ",
    [HR_TABLE_regions] = " module offset ",
    [HR_TABLE_memory_bins] =
        " most_bytes least_bytes reserved_bytes shared_bytes file_bytes faults ",
    [HR_TABLE_samples] = " folded module offset caller_module caller_offset ",
    [HR_TABLE_contexts] = " parent module offset kind ",
    [HR_TABLE_path_times] = " thread system_call file repeated ",
    [HR_TABLE_system_calls] = " number ",
    [HR_TABLE_files] = " mpi_calls ",
    [HR_TABLE_mpi_paths] = " module offset ",
    [HR_TABLE_thread_pus] = " pu ",
    [HR_TABLE_calls] = " module offset ",
    [HR_TABLE_pus] = " pu core ",
    [HR_TABLE_modules] = " module is_program ",
    [HR_TABLE_locations] = " module offset function sampled ",
    [HR_TABLE_functions] = " module offset code_start ",
    [HR_TABLE_inlined_functions] = " module ",
    [HR_TABLE_code_lines] = " module offset ",
};

bool hr_column_is_required(enum hr_table_id table, const char *column) {
    size_t length = strlen(column);
    for (const char *at = required[table]; at && (at = strstr(at, column)); at += length)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}
