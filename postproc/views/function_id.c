#include "postproc/views/function_id.h"

const struct hr_field hr_function_id_field = {
    "function_id", "Function id", HR_KIND_ID,
    "The same for one function in all tables of this report", HR_DETAIL};

int64_t hr_function_id(const struct hr_catalogue *catalogue, const struct hr_routine *routine) {
    size_t id = ((uintptr_t)routine - (uintptr_t)catalogue->routines) / sizeof *routine;
    return routine && id < catalogue->routine_count ? (int64_t)id : HR_NULL_INTEGER;
}
