#include "omp/task_stubs.h"
#include "runtime/arch/stubs.inc"

HR_NUMBERED_STUBS hr_task_stubs, (1<<HR_TASK_STUB_BITS), hr_run_task
