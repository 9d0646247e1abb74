/* Remembers what llvm-mca answered, for a caller that analyses many profiles of the same code. */
#ifndef HR_POSTPROC_ISA_MCA_MEMO_H
#define HR_POSTPROC_ISA_MCA_MEMO_H

#include <jansson.h>

/* Until this is called, nothing is remembered. Processes that are forked afterwards share their
 * answers. */
void hr_start_mca_memo(void);

/* NULL if nobody has asked that yet. The caller frees it. For one thread of a process. */
json_t *hr_recall_mca(const char *question);

/* Takes over the answer, which is an array. */
void hr_remember_mca(const char *question, json_t *answer);

#endif
