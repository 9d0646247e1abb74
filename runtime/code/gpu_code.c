#include "runtime/code/gpu_code.h"

enum { MAX_GPU_MODULES = 64 };

static const struct hr_loaded_module *gpu_modules[MAX_GPU_MODULES];
static size_t gpu_module_count;

void hr_note_if_gpu_code(const struct hr_loaded_module *module, const char *path) {
    if (gpu_module_count == MAX_GPU_MODULES || !hr_gpu_runtime(path))
        return;
    gpu_modules[gpu_module_count] = module;
    HR_PUBLISH(gpu_module_count, gpu_module_count + 1);
}

bool hr_is_gpu_code(uintptr_t address) {
    for (size_t i = HR_ACQUIRE(gpu_module_count); i > 0; i--)
        if (hr_module_holds(gpu_modules[i - 1], address))
            return true;
    return false;
}
