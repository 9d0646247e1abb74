/* Finds the Python interpreter among the modules, and decides whether we understand it. */
#ifndef HR_PYTHON_INTERPRETER_H
#define HR_PYTHON_INTERPRETER_H

#include "runtime/code/modules.h"
#include "runtime/code/python/layout.h"

#include <link.h>
#include <string.h>

struct hr_code_range {
    uintptr_t start, end;
};

HR_INLINE bool hr_range_holds(struct hr_code_range range, uintptr_t address) {
    return address - range.start < range.end - range.start;
}

struct hr_python {
    struct hr_python_layout layout;
    uintptr_t runtime;         /* _PyRuntime. */
    struct hr_code_range loop; /* The function that runs bytecode. */
    bool is_the_program;       /* The process is `python`, and no host that embeds it. */
    bool is_user_code;         /* As when it is linked into the user's own program. */
    void *(*this_thread_state)(void);
    int (*is_finalising)(void);
};

/* For each module as it is loaded, under the loader's lock. */
void hr_python_examine(const struct dl_phdr_info *info, const struct hr_loaded_module *module);

/* The rest is safe in a signal handler. */

/* Where an interpreter's own code is, understood or not. All zeros if there is none. */
struct hr_python_code {
    struct hr_code_range module;
    bool has_jit; /* Its compiler is on, which writes code to memory that is in no module. */
};

struct hr_python_code hr_python_code(void);

HR_INLINE bool hr_is_interpreter(const struct hr_python_code *code, uintptr_t address) {
    return hr_range_holds(code->module, address) || (code->has_jit && !hr_module_at(address));
}

/* NULL unless the process has an interpreter that is understood. */
const struct hr_python *hr_python(void);

/* Many programs link Python and never run it, so the profile says why it has no names only once the
 * interpreter has been seen at work and no frame could be read. */
void hr_python_count_failure(void);

/* A frame has been read, so the structures are those that the version should have. */
void hr_python_confirm(void);
bool hr_python_is_confirmed(void);
bool hr_python_is_in_doubt(void); /* It has failed and is not confirmed. */

/* That note, or NULL. */
const char *hr_python_trouble(void);

/* A pointer in one of Python's structures, or in a copy of one. */
HR_INLINE uintptr_t hr_python_field(const void *structure, int offset) {
    uintptr_t value;
    memcpy(&value, (const char *)structure + offset, sizeof value);
    return value;
}

HR_INLINE int32_t hr_python_int(const void *structure, int offset) {
    int32_t value;
    memcpy(&value, (const char *)structure + offset, sizeof value);
    return value;
}

/* The place of a frame in its code, in the form that the version has. */
HR_INLINE uintptr_t hr_python_instruction(const struct hr_python_layout *layout,
                                          const void *frame) {
    return layout->code_instructions
               ? hr_python_field(frame, layout->frame_instruction)
               : (uintptr_t)(intptr_t)hr_python_int(frame, layout->frame_instruction);
}

/* Whether a frame only marks a call of the interpreter from C. */
HR_INLINE bool hr_python_is_marker(const struct hr_python_layout *layout, const void *frame) {
    return layout->frame_owner &&
           ((const char *)frame)[layout->frame_owner] == HR_PY_OWNED_BY_C_STACK;
}

#endif
