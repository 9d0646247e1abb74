/* Where each version of CPython keeps what we read, on 64-bit Linux. A test compares these with the
 * version's own headers. */
#ifndef HR_PYTHON_LAYOUT_H
#define HR_PYTHON_LAYOUT_H

#include <stdbool.h>

/* Offsets that no version has changed. */
enum {
    HR_PY_OBJECT_TYPE = 8,
    HR_PY_OBJECT_SIZE = 16, /* Also a string's length. */
    HR_PY_TYPE_NAME = 24,
    HR_PY_BYTES_DATA = 32,
    HR_PY_STRING_STATE = 32,
    HR_PY_THREAD_NEXT = 8,
    HR_PY_MAIN_INTERPRETER = 8, /* From the head of their list. */
};

/* Bits of a string's state. Its kind is the size of a character. */
enum { HR_PY_KIND_SHIFT = 2, HR_PY_KIND_MASK = 7, HR_PY_COMPACT = 1 << 5, HR_PY_ASCII = 1 << 6 };

/* The owner of the frame with which, from 3.12 on, each call of the interpreter from C begins. */
enum { HR_PY_OWNED_BY_C_STACK = 3 };

/* Where, from 3.13 on, _PyRuntime gives three offsets for debuggers. Their fields lie behind large
 * structures, which a patch release may change. */
enum { HR_PY_DEBUG_INTERPRETERS = 40, HR_PY_DEBUG_NEXT = 64, HR_PY_DEBUG_THREADS = 72 };

/* No frame or code object has a field of ours beyond this. */
enum { HR_PY_FRAME_BYTES = 112, HR_PY_CODE_BYTES = 144 };

/* Offsets in bytes. Those with a version are 0 in the others. */
struct hr_python_layout {
    int minor_version;
    int runtime_interpreters;
    int interpreter_next, interpreter_threads;
    int thread_id;
    int thread_frame;  /* 3.9, 3.10 and 3.13. */
    int thread_cframe; /* 3.10 to 3.12: a local variable of each call of the interpreter. */
    int cframe_previous, cframe_frame;
    int frame_previous, frame_code;
    int frame_instruction; /* Up to 3.10 an int that counts from the first; then a pointer. */
    int frame_is_entry;    /* 3.11. */
    int frame_owner;       /* From 3.12. */
    int code_first_line, code_file, code_name, code_line_table;
    int code_instructions; /* From 3.11. */
    int ascii_data, compact_data;
};

/* NULL for a version that is not known. */
const struct hr_python_layout *hr_python_layout_of(int minor_version);

/* Completes a layout from _PyRuntime. False if that is not as the version should have it. */
bool hr_python_adopt_offsets(struct hr_python_layout *layout, const char *runtime);

#endif
