#include "runtime/code/python/layout.h"

#include <string.h>

/* clang-format off */
static const struct hr_python_layout layouts[] = {
    {.minor_version = 9, .runtime_interpreters = 32, .interpreter_threads = 8,
     .thread_id = 176, .thread_frame = 24,
     .frame_previous = 24, .frame_code = 32, .frame_instruction = 104,
     .code_first_line = 40, .code_file = 104, .code_name = 112, .code_line_table = 120,
     .ascii_data = 48, .compact_data = 72},
    {.minor_version = 10, .runtime_interpreters = 32, .interpreter_threads = 8,
     .thread_id = 176, .thread_frame = 24, .thread_cframe = 48, .cframe_previous = 8,
     .frame_previous = 24, .frame_code = 32, .frame_instruction = 96,
     .code_first_line = 40, .code_file = 104, .code_name = 112, .code_line_table = 120,
     .ascii_data = 48, .compact_data = 72},
    {.minor_version = 11, .runtime_interpreters = 40, .interpreter_threads = 16,
     .thread_id = 152, .thread_cframe = 56, .cframe_previous = 16, .cframe_frame = 8,
     .frame_previous = 48, .frame_code = 32, .frame_instruction = 56, .frame_is_entry = 68,
     .code_first_line = 72, .code_file = 112, .code_name = 128, .code_line_table = 136,
     .code_instructions = 184, .ascii_data = 48, .compact_data = 72},
    {.minor_version = 12, .runtime_interpreters = 40, .interpreter_threads = 72,
     .thread_id = 136, .thread_cframe = 56, .cframe_previous = 8, .cframe_frame = 0,
     .frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_owner = 70,
     .code_first_line = 68, .code_file = 112, .code_name = 128, .code_line_table = 136,
     .code_instructions = 192, .ascii_data = 40, .compact_data = 56},
    {.minor_version = 13,
     .thread_id = 152, .thread_frame = 72,
     .frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_owner = 70,
     .code_first_line = 68, .code_file = 112, .code_name = 128, .code_line_table = 136,
     .code_instructions = 200, .ascii_data = 40, .compact_data = 56},
};
/* clang-format on */

const struct hr_python_layout *hr_python_layout_of(int minor_version) {
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (layouts[i].minor_version == minor_version)
            return &layouts[i];
    return NULL;
}

bool hr_python_adopt_offsets(struct hr_python_layout *layout, const char *runtime) {
    static const char cookie[] = "xdebugpy";
    if (layout->minor_version < 13)
        return true;
    if (memcmp(runtime, cookie, strlen(cookie)) != 0)
        return false;
    memcpy(&layout->runtime_interpreters, runtime + HR_PY_DEBUG_INTERPRETERS, sizeof(int));
    memcpy(&layout->interpreter_next, runtime + HR_PY_DEBUG_NEXT, sizeof(int));
    memcpy(&layout->interpreter_threads, runtime + HR_PY_DEBUG_THREADS, sizeof(int));
    return true;
}
