/* Lets us see libgomp run a task. It copies a task's data and writes into it, so there is no room
 * there for anything of ours. Each distinct body gets a numbered stub to stand in for it. */
#ifndef HR_OMP_TASK_STUBS_H
#define HR_OMP_TASK_STUBS_H

#define HR_TASK_STUB_BITS 12

#ifndef __ASSEMBLER__
#include "runtime/api.h"

/* Replaces a task's body, or the function that copies its data, by its stub. False if there are no
 * more. */
bool hr_stub_task_body(uintptr_t *body);

/* Each stub jumps here, with its number. Only a function that copies uses `original`. */
void hr_run_task(void *data, void *original, int stub);
#endif

#endif
