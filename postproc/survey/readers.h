/* A pool of processes that read profiles, so that a file which crashes or hangs the HDF5 library
 * costs only its own answer. */
#ifndef HR_POSTPROC_SURVEY_READERS_H
#define HR_POSTPROC_SURVEY_READERS_H

#include "postproc/survey/answer.h"

struct hr_reader_options {
    int count;
    double limit_s; /* Of CPU time for one file, or 0 for a limit that grows with its size. */
    /* Gets each answer, which hr_parse_answer accepts, in any order. */
    void (*deliver)(void *context, const struct hr_found *found, const GByteArray *answer);
    void *context;
};

/* Processes start when they are first needed. */
struct hr_readers *hr_readers_new(struct hr_reader_options options);

/* Waits until some process is free to take the file. */
void hr_readers_give(struct hr_readers *readers, const struct hr_found *found);

/* Waits for the last answers, and frees the pool. */
void hr_readers_finish(struct hr_readers *readers);

#endif
