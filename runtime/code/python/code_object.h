/* Turns a place in one of Python's code objects into a function, a file and a line. */
#ifndef HR_PYTHON_CODE_OBJECT_H
#define HR_PYTHON_CODE_OBJECT_H

#include "runtime/base/peek.h"
#include "runtime/code/python/layout.h"

/* The file of the functions that stand for parts of Python itself. */
#define HR_PYTHON_ITSELF "[python]"

/* For code that the interpreter puts between two of the program's frames. */
enum { HR_PYTHON_HIDDEN = 1 };

/* Returns the line's address from named_code.h, HR_PYTHON_HIDDEN, or 0 if `code` and `instruction`
 * are not what a frame would hold. Safe in a signal handler. */
uintptr_t hr_python_name(struct hr_peeker *peeker, const struct hr_python_layout *layout,
                         uintptr_t code, uintptr_t instruction);

/* How a string holds its characters. */
struct hr_python_string {
    int data_offset;
    size_t character_bytes; /* 0 if they lie elsewhere, as in a subclass of str. */
};

HR_INLINE struct hr_python_string hr_python_string_of(const struct hr_python_layout *layout,
                                                      int32_t state) {
    return (struct hr_python_string){
        state & HR_PY_ASCII ? layout->ascii_data : layout->compact_data,
        state & HR_PY_COMPACT ? (size_t)(state >> HR_PY_KIND_SHIFT & HR_PY_KIND_MASK) : 0};
}

#endif
