/* What reading one profile gives: a job, or the reason why there is none. Readers send it, and the
 * index keeps it, as the same bytes. */
#ifndef HR_POSTPROC_SURVEY_ANSWER_H
#define HR_POSTPROC_SURVEY_ANSWER_H

#include "postproc/survey/walk.h"

/* How long an answer holds. */
enum hr_validity {
    HR_HOLDS,         /* Until the file changes. */
    HR_HOLDS_IN_TIME, /* The same, unless reading is given another limit. */
    HR_HOLDS_FOR_NOW
};

/* It points into the bytes that it was parsed from. */
struct hr_answer {
    enum hr_validity validity;
    struct hr_job *job; /* The caller frees it. If it is NULL, the next two say why. */
    enum hr_omission kind;
    const char *reason;
};

/* Reads and analyses the file. A damaged one may crash or hang this. */
GByteArray *hr_answer_for(const struct hr_found *found);

GByteArray *hr_answer_without_job(enum hr_validity validity, enum hr_omission kind,
                                  const char *format, ...) G_GNUC_PRINTF(3, 4);

/* False if the bytes are no answer. */
bool hr_parse_answer(const void *bytes, size_t size, struct hr_answer *answer);

#endif
