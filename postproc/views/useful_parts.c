#include "postproc/views/useful_parts.h"

const struct hr_field hr_part_fields[HR_PART_COUNT] = {
    [HR_COMPUTES] = {"instructions_s", "Own instructions", HR_KIND_SECONDS,
                     "Running the code of the program and its libraries", HR_ESTIMATE},
    [HR_FAULTS] = {"page_faults_s", "Page faults", HR_KIND_SECONDS,
                   "In the kernel, which maps memory at its first touch", HR_ESTIMATE},
    [HR_CALLS_SYSTEM] = {"system_calls_s", "System calls", HR_KIND_SECONDS,
                         "On a CPU inside a system call", HR_ESTIMATE},
    [HR_IS_BLOCKED] = {"blocked_s", "Blocked", HR_KIND_SECONDS,
                       "Asleep, or waiting for a file, a pipe or a device", HR_ESTIMATE},
    [HR_WAITS_FOR_CORE] = {"core_wait_s", "Waiting for a core", HR_KIND_SECONDS,
                           "Ready to run while another task had the core", HR_ESTIMATE},
};

const struct hr_field hr_file_io_field = {
    "file_io_s", "File I/O", HR_KIND_SECONDS,
    "The part of system calls and blocked time that is for files, without MPI-IO", HR_ESTIMATE};
const struct hr_field hr_futex_field = {
    "futex_s", "Waits at bare futexes", HR_KIND_SECONDS,
    "Waits between threads outside any pthread or OpenMP call. They count as lock", HR_ESTIMATE};
const struct hr_field hr_polling_field = {
    "polling_s", "Sleeps between MPI polls", HR_KIND_SECONDS,
    "After a test or probe that found nothing, and before the next. They count as MPI",
    HR_ESTIMATE};
