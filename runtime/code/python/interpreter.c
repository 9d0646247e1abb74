#include "runtime/code/python/interpreter.h"

#include "runtime/base/dynamic.h"
#include "runtime/base/loader.h"

#include <stdlib.h>

#define NOT_NAMED "Python functions and lines are not named, because "
#define UNDERSTOOD " Headroom reads the usual builds of CPython 3.9 to 3.13."

/* An interpreter that is starting its first frame has none to show. */
enum { TELLING_FAILURES = 4 };

static int failures;
static bool is_confirmed;

static struct hr_python python;
static struct hr_python_code code;
static const char *refusal;
static bool is_found; /* Publishes the others. */

struct symbols {
    struct hr_dynamic dynamic;
    uintptr_t bias;
};

static uintptr_t address_of(const struct symbols *symbols, const char *name) {
    const ElfW(Sym) *symbol = hr_definition(&symbols->dynamic, name, NULL);
    return symbol ? symbols->bias + symbol->st_value : 0;
}

/* 0 for one that is too old, and -1 for one whose structures were not yet settled. Py_GetVersion
 * would rewrite a buffer that another thread may be reading. */
static int minor_version(const struct symbols *symbols) {
    enum { RELEASE_CANDIDATE = 0xc };
    const unsigned long *version = (const unsigned long *)address_of(symbols, "Py_Version");
    if (version)
        return *version >> 24 == 3 && (*version >> 4 & 15) >= RELEASE_CANDIDATE
                   ? (int)(*version >> 16 & 255)
                   : -1;
    return address_of(symbols, "PyGC_Enable") ? 10 : address_of(symbols, "PyFrame_GetBack") ? 9 : 0;
}

/* Fills `python`, or returns a note on why not. */
static const char *understand(const struct symbols *symbols,
                              const struct hr_loaded_module *module) {
    int version = minor_version(symbols);
    const struct hr_python_layout *layout = hr_python_layout_of(version);
    if (!layout)
        return version == 0  ? NOT_NAMED "this Python is too old." UNDERSTOOD
               : version < 0 ? NOT_NAMED "this Python is a pre-release." UNDERSTOOD
                             : NOT_NAMED "this Python is too new." UNDERSTOOD;
    if (address_of(symbols, "_Py_DecRefShared"))
        return NOT_NAMED "this Python is a free-threaded build." UNDERSTOOD;
    if (address_of(symbols, "_Py_NegativeRefcount") || address_of(symbols, "_Py_ForgetReference"))
        return NOT_NAMED "this Python is a debug build." UNDERSTOOD;

    const ElfW(Sym) *loop = hr_definition(&symbols->dynamic, "_PyEval_EvalFrameDefault", NULL);
    python = (struct hr_python){
        .layout = *layout,
        .is_the_program = python.is_the_program,
        .runtime = address_of(symbols, "_PyRuntime"),
        .this_thread_state = (void *(*)(void))address_of(symbols, "PyGILState_GetThisThreadState"),
        .is_finalising = (int (*)(void))address_of(symbols, version >= 13 ? "Py_IsFinalizing"
                                                                          : "_Py_IsFinalizing")};
    if (!loop || !python.runtime || !python.this_thread_state || !python.is_finalising ||
        !hr_python_adopt_offsets(&python.layout, (const char *)python.runtime))
        return NOT_NAMED "this Python does not export its state." UNDERSTOOD;
    uintptr_t loop_start = symbols->bias + loop->st_value;
    python.loop = (struct hr_code_range){loop_start, loop_start + loop->st_size};
    python.is_user_code = module->category == HR_CATEGORY_USER;
    return NULL;
}

static bool wants_jit(void) {
    const char *setting = getenv("PYTHON_JIT");
    return python.layout.minor_version >= 13 && setting && *setting && *setting != '0';
}

void hr_python_examine(const struct dl_phdr_info *info, const struct hr_loaded_module *module) {
    /* Of two, as when an extension links libpython, calls are bound to the first. */
    if (HR_LOAD(is_found))
        return;
    if (module->row.is_program)
        python.is_the_program = module->category == HR_CATEGORY_SYSTEM;
    struct symbols symbols = {hr_dynamic_of(info), info->dlpi_addr};
    if (address_of(&symbols, "PyPy_GetVersion"))
        refusal = NOT_NAMED "this is PyPy." UNDERSTOOD;
    else if (address_of(&symbols, "Py_GetVersion"))
        refusal = understand(&symbols, module);
    else
        return;
    code = (struct hr_python_code){{module->code_start, module->code_end}, !refusal && wants_jit()};
    if (!refusal && !module->row.is_program)
        hr_keep_loaded((const void *)python.loop.start);
    HR_PUBLISH(is_found, true);
}

struct hr_python_code hr_python_code(void) {
    return HR_ACQUIRE(is_found) ? code : (struct hr_python_code){0};
}

const struct hr_python *hr_python(void) {
    return HR_ACQUIRE(is_found) && !refusal ? &python : NULL;
}

void hr_python_count_failure(void) {
    if (HR_LOAD(failures) < TELLING_FAILURES)
        __atomic_add_fetch(&failures, 1, __ATOMIC_RELAXED);
}

void hr_python_confirm(void) {
    if (!HR_LOAD(is_confirmed))
        HR_STORE(is_confirmed, true);
}

bool hr_python_is_confirmed(void) { return HR_LOAD(is_confirmed); }

bool hr_python_is_in_doubt(void) { return HR_LOAD(failures) > 0 && !HR_LOAD(is_confirmed); }

const char *hr_python_trouble(void) {
    if (!HR_ACQUIRE(is_found) || !hr_python_is_in_doubt())
        return NULL;
    if (refusal || HR_LOAD(failures) < TELLING_FAILURES)
        return refusal;
    return NOT_NAMED "this Python's structures are not those of its version." UNDERSTOOD;
}
