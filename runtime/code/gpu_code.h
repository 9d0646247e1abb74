/* Which of the loaded modules are GPUs' runtimes and drivers. */
#ifndef HR_GPU_CODE_H
#define HR_GPU_CODE_H

#include "runtime/code/modules.h"

/* For each new module, under hr_modules_lock. */
void hr_note_if_gpu_code(const struct hr_loaded_module *module, const char *path);

/* As of the last refresh. It costs one load in a program without any. Safe in a signal handler. */
bool hr_is_gpu_code(uintptr_t address);

#endif
