/* The files of all ranks as one list, in which many like names are folded into a pattern. */
#ifndef HR_POSTPROC_ANALYSIS_SYSTEM_FILE_NAMES_H
#define HR_POSTPROC_ANALYSIS_SYSTEM_FILE_NAMES_H

#include "postproc/analysis/run/run.h"

struct hr_file_name {
    char *path;  /* Empty for the files that overflowed a rank's table. */
    bool folded; /* It has * where the names of several files differ. */
    uint32_t index;
};

struct hr_file_names {
    GPtrArray *all;                     /* struct hr_file_name, by index */
    const struct hr_file_name **of_row; /* Parallel to /files. */
    size_t *first_rows; /* In /files, for each of the run's ranks and then the end. */
};

/* Computed on first use and freed with the run. Needs HR_READ_PATHS. */
const struct hr_file_names *hr_file_names_of(const struct hr_run_model *run);

/* The row that `file` of /path_times refers to, or NULL. */
const struct hr_file *hr_file_of_rank(const struct hr_run_model *run,
                                      const struct hr_run_rank *rank, int32_t file);

/* For people: the path, and the same without its folder. */
const char *hr_file_path_text(const struct hr_file_name *name);
const char *hr_file_name_text(const struct hr_file_name *name);

#endif
