#include "omp/task_stubs.h"
#include "runtime/api.h"

HR_NUMBERED_STUBS hr_task_stubs, (1<<HR_TASK_STUB_BITS), hr_run_task
