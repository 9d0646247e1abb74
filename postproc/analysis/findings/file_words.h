/* The title and advice of a finding on file I/O. */
#ifndef HR_POSTPROC_ANALYSIS_FINDINGS_FILE_WORDS_H
#define HR_POSTPROC_ANALYSIS_FINDINGS_FILE_WORDS_H

#include "postproc/analysis/findings/finder.h"
#include "postproc/analysis/system/file_times.h"

/* Beside the causes in the kernel, there is a library's work on a file's text. */
enum { HR_IO_TEXT = HR_IO_CAUSE_COUNT, HR_IO_LOSS_COUNT };

struct hr_io_picture {
    int cause;
    bool reads, on_one_rank;
    bool is_sync_for_data; /* It takes about as long as so much data needs anyway. */
    const struct hr_stay *chief;
    const char *source_file; /* Of the chief stay's caller, or "". */
    const char *library_function;
};

struct hr_io_words {
    const char *title, *advice;
};

struct hr_io_words hr_words_for_io(const struct hr_io_picture *picture);

#endif
