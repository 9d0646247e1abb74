/* Blocks of bytes that are written once and read often. A process keeps the first ones in memory,
 * and the rest in a temporary file that has no name. */
#ifndef HR_POSTPROC_UTIL_SCRATCH_H
#define HR_POSTPROC_UTIL_SCRATCH_H

#include <glib.h>

/* What all scratches together may still keep in memory. They exceed it only if the disk fails. */
extern gint64 hr_scratch_memory_left;

struct hr_scratch *hr_scratch_new(void);
void hr_scratch_free(struct hr_scratch *scratch);

/* Blocks are numbered from 0 on. */
void hr_scratch_add(struct hr_scratch *scratch, const void *bytes, size_t size);

/* The bytes last until the next call. It ends the process if the file cannot be read. */
const void *hr_scratch_block(struct hr_scratch *scratch, size_t number);

#endif
