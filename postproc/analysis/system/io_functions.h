/* What the library function does through which a program reaches a file. */
#ifndef HR_POSTPROC_ANALYSIS_SYSTEM_IO_FUNCTIONS_H
#define HR_POSTPROC_ANALYSIS_SYSTEM_IO_FUNCTIONS_H

#include "postproc/analysis/system/stays.h"

enum hr_io_role {
    HR_ROLE_UNKNOWN,
    HR_FLUSHES,
    HR_OPENS_OR_CLOSES,
    HR_FORMATS, /* Turns numbers into text or back, perhaps only in memory. */
};

struct hr_io_function {
    uint32_t node; /* As from hr_library_entry. */
    enum hr_io_role role;
};

/* For a row of /path_times. */
struct hr_io_function hr_io_function_of(const struct hr_run_model *run,
                                        const struct hr_path_time *row);

#endif
