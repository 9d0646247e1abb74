/* A library for ctypes that compares what the runtime knows of a version of CPython with that
 * version's own headers and functions. */
#define Py_BUILD_CORE 1
#include <Python.h>

#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include "runtime/code/named_code.h"
#include "runtime/code/python/code_object.h"

#if PY_MINOR_VERSION >= 11
typedef _PyInterpreterFrame Frame;
#else
typedef PyFrameObject Frame;
#endif

static struct hr_python_layout from_headers(void) {
    return (struct hr_python_layout) {
        .minor_version = PY_MINOR_VERSION,
        .runtime_interpreters = offsetof(_PyRuntimeState, interpreters.head),
        .interpreter_next = offsetof(PyInterpreterState, next),
        .thread_id = offsetof(PyThreadState, thread_id),
        .code_first_line = offsetof(PyCodeObject, co_firstlineno),
        .code_file = offsetof(PyCodeObject, co_filename), .ascii_data = sizeof(PyASCIIObject),
        .compact_data = sizeof(PyCompactUnicodeObject),
#if PY_MINOR_VERSION == 9
        .code_line_table = offsetof(PyCodeObject, co_lnotab),
#else
        .code_line_table = offsetof(PyCodeObject, co_linetable),
#endif
#if PY_MINOR_VERSION <= 10
        .interpreter_threads = offsetof(PyInterpreterState, tstate_head),
        .thread_frame = offsetof(PyThreadState, frame), .frame_previous = offsetof(Frame, f_back),
        .frame_instruction = offsetof(Frame, f_lasti), .code_name = offsetof(PyCodeObject, co_name),
#else
        .interpreter_threads = offsetof(PyInterpreterState, threads.head),
        .frame_previous = offsetof(Frame, previous),
        .code_name = offsetof(PyCodeObject, co_qualname),
        .code_instructions = offsetof(PyCodeObject, co_code_adaptive),
#endif
#if PY_MINOR_VERSION == 10
        .thread_cframe = offsetof(PyThreadState, cframe),
        .cframe_previous = offsetof(CFrame, previous),
#elif PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
        .thread_cframe = offsetof(PyThreadState, cframe),
        .cframe_previous = offsetof(_PyCFrame, previous),
        .cframe_frame = offsetof(_PyCFrame, current_frame),
        .frame_instruction = offsetof(Frame, prev_instr),
#endif
#if PY_MINOR_VERSION == 11
        .frame_is_entry = offsetof(Frame, is_entry),
#elif PY_MINOR_VERSION >= 12
        .frame_owner = offsetof(Frame, owner),
#endif
#if PY_MINOR_VERSION <= 12
        .frame_code = offsetof(Frame, f_code),
#else
        .frame_code = offsetof(Frame, f_executable),
        .frame_instruction = offsetof(Frame, instr_ptr),
        .thread_frame = offsetof(PyThreadState, current_frame),
#endif
    };
}

_Static_assert(HR_PY_OBJECT_TYPE == offsetof(PyObject, ob_type), "");
_Static_assert(HR_PY_OBJECT_SIZE == offsetof(PyVarObject, ob_size), "");
_Static_assert(HR_PY_OBJECT_SIZE == offsetof(PyASCIIObject, length), "");
_Static_assert(HR_PY_TYPE_NAME == offsetof(PyTypeObject, tp_name), "");
_Static_assert(HR_PY_BYTES_DATA == offsetof(PyBytesObject, ob_sval), "");
_Static_assert(HR_PY_STRING_STATE == offsetof(PyASCIIObject, state), "");
_Static_assert(HR_PY_THREAD_NEXT == offsetof(PyThreadState, next), "");
_Static_assert(HR_PY_MAIN_INTERPRETER ==
                   offsetof(struct pyinterpreters, main) - offsetof(struct pyinterpreters, head),
               "");
#if PY_MINOR_VERSION >= 12
_Static_assert((int)HR_PY_OWNED_BY_C_STACK == FRAME_OWNED_BY_CSTACK, "");
#endif
#if PY_MINOR_VERSION >= 13
_Static_assert(HR_PY_DEBUG_INTERPRETERS ==
                   offsetof(_Py_DebugOffsets, runtime_state.interpreters_head),
               "");
_Static_assert(HR_PY_DEBUG_NEXT == offsetof(_Py_DebugOffsets, interpreter_state.next), "");
_Static_assert(HR_PY_DEBUG_THREADS == offsetof(_Py_DebugOffsets, interpreter_state.threads_head),
               "");
#endif

/* The number of the first field that differs, or -1. */
int first_wrong_field(void) {
    struct hr_python_layout right = from_headers(), ours = *hr_python_layout_of(PY_MINOR_VERSION);
    hr_python_adopt_offsets(&ours, (const char *)&_PyRuntime);
    for (size_t at = 0; at < sizeof ours; at += sizeof(int))
        if (memcmp((char *)&right + at, (char *)&ours + at, sizeof(int)) != 0)
            return (int)(at / sizeof(int));
    return -1;
}

bool hr_peek(struct hr_peeker *peeker, uintptr_t address, void *into, size_t size) {
    (void)peeker;
    return memcpy(into, (const void *)address, size);
}

uintptr_t hr_peek_word(struct hr_peeker *peeker, uintptr_t address) {
    (void)peeker;
    return *(const uintptr_t *)address;
}

uintptr_t hr_name_code(const char *file, const char *function, int first_line, int line) {
    return (uintptr_t)Py_BuildValue("yyii", file, function, first_line, line);
}

/* The runtime's file, function, first line and line for a number of bytes into some code. */
PyObject *our_name(PyObject *code, int offset) {
    const struct hr_python_layout *layout = hr_python_layout_of(PY_MINOR_VERSION);
    uintptr_t instruction = PY_MINOR_VERSION == 10 ? (uintptr_t)offset / 2 : (uintptr_t)offset;
    if (layout->code_instructions)
        instruction += (uintptr_t)code + (uintptr_t)layout->code_instructions;
    return (PyObject *)hr_python_name(NULL, layout, (uintptr_t)code, instruction);
}
