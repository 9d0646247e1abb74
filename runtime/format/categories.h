/* Tells user code from system, runtime and maths libraries, by name. */
#ifndef HR_FORMAT_CATEGORIES_H
#define HR_FORMAT_CATEGORIES_H

#include <stdbool.h>

enum hr_category {
    HR_CATEGORY_USER,
    HR_CATEGORY_MPI,
    HR_CATEGORY_OPENMP,
    HR_CATEGORY_PTHREAD,
    HR_CATEGORY_MATHS,
    HR_CATEGORY_MEMORY,
    HR_CATEGORY_STRING,
    HR_CATEGORY_IO,
    HR_CATEGORY_SYSTEM,
    HR_CATEGORY_OTHER, /* Headroom itself, and addresses in no module. */
    HR_CATEGORY_COUNT
};

/* The path of the module that holds all code which a perf map file names. */
#define HR_GENERATED_CODE "[generated]"

/* The category of a module as a whole. `user_code` is NULL or a list of file name patterns, as in
 * HEADROOM_USER_CODE: a match is user code, and a match of one that starts with "!" is not. */
enum hr_category hr_module_category(const char *path, bool is_program, const char *user_code);

/* "CUDA", "OpenCL" and so on, if the module is a GPU's runtime or driver; or else NULL. */
const char *hr_gpu_runtime(const char *path);

/* Refines a module's category by a function's symbol, as libc holds several kinds of work. */
enum hr_category hr_function_category(enum hr_category module, const char *symbol);

/* Whether a source file is a compiler's or a standard library's, though compiled into user code. */
bool hr_is_system_header(const char *file);

#endif
