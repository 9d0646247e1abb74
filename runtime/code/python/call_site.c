#include "runtime/code/python/call_site.h"

#include "runtime/base/own_stack.h"
#include "runtime/code/named_code.h"
#include "runtime/code/python/code_object.h"
#include "runtime/code/python/frames.h"
#include "runtime/code/python/interpreter.h"
#include "runtime/code/python/memo.h"

/* From fingerprints to named addresses. */
static struct hr_memo sites;

bool hr_is_in_python_binding(uintptr_t address) {
    const struct hr_loaded_module *module = hr_module_at(address);
    const char *path = module ? module->row.path : "";
    return strstr(path, "/mpi4py/") ||
           (hr_python() && (strstr(path, "/libffi") || strstr(path, "/_cffi_backend.")));
}

static const char *pointer_in(const void *structure, int offset) {
    return (const char *)hr_python_field(structure, offset);
}

/* The products do not wait for each other, so this takes about a cycle for eight bytes. */
static uint64_t mix_bytes(uint64_t key, const char *bytes, size_t size) {
    uint64_t sum = size, factor = UINT64_C(0xff51afd7ed558ccd);
    if (size < sizeof sum) {
        for (size_t i = 0; i < size; i++)
            sum = sum << 8 | (unsigned char)bytes[i];
        return hr_memo_mix(key, sum);
    }
    for (size_t at = 0; at + sizeof sum < size; at += sizeof sum) {
        uint64_t word = hr_python_field(bytes, (int)at);
        sum += (word ^ word >> 32) * (factor += UINT64_C(0x9e3779b97f4a7c16));
    }
    return hr_memo_mix(hr_memo_mix(key, sum), hr_python_field(bytes, (int)(size - sizeof sum)));
}

/* Long texts count by their two ends. */
static uint64_t mix_ends(uint64_t key, const char *bytes, size_t size) {
    enum { END_BYTES = 192 };
    if (size <= 2 * (size_t)END_BYTES)
        return mix_bytes(key, bytes, size);
    return mix_bytes(mix_bytes(key ^ size, bytes, END_BYTES), bytes + size - END_BYTES, END_BYTES);
}

static uint64_t mix_string(uint64_t key, const struct hr_python_layout *layout,
                           const char *string) {
    struct hr_python_string form =
        hr_python_string_of(layout, hr_python_int(string, HR_PY_STRING_STATE));
    return mix_ends(key, string + form.data_offset,
                    form.character_bytes * hr_python_field(string, HR_PY_OBJECT_SIZE));
}

/* Of what the code says and not of where it lies: when code is compiled in a loop, each new object
 * and its strings may get the addresses of the last. */
static uint64_t fingerprint(const struct hr_python_layout *layout, const char *code,
                            uintptr_t instruction) {
    const char *table = pointer_in(code, layout->code_line_table);
    uint64_t key = hr_memo_mix(0, instruction - (layout->code_instructions ? (uintptr_t)code : 0));
    key = hr_memo_mix(key, (uint32_t)hr_python_int(code, layout->code_first_line));
    key = mix_string(key, layout, pointer_in(code, layout->code_name));
    key = mix_string(key, layout, pointer_in(code, layout->code_file));
    return mix_ends(key, table + HR_PY_BYTES_DATA, hr_python_field(table, HR_PY_OBJECT_SIZE));
}

struct naming {
    const struct hr_python_layout *layout;
    uintptr_t code, instruction, address;
};

static void name(void *request) {
    struct naming *naming = request;
    struct hr_peeker peeker;
    hr_peek_begin_directly(&peeker);
    naming->address = hr_python_name(&peeker, naming->layout, naming->code, naming->instruction);
}

static uintptr_t address_of(const struct hr_python_layout *layout, const char *frame) {
    struct naming naming = {layout, hr_python_field(frame, layout->frame_code),
                            hr_python_instruction(layout, frame), 0};
    uint64_t key = fingerprint(layout, (const char *)naming.code, naming.instruction);
    naming.address = hr_memo_get(&sites, key);
    if (HR_UNLIKELY(!naming.address)) {
        hr_call_uninterrupted(name, &naming);
        hr_memo_put(&sites, key, naming.address);
    }
    return naming.address;
}

/* The thread that finalises Python frees the states of daemon threads, which may be in mpi4py
 * without the GIL. It leaves their frames alone. So nothing that was read from the state is used
 * until we know that it was still whole. */
static const char *innermost_frame(const struct hr_python *python) {
    const struct hr_python_layout *layout = &python->layout;
    const char *thread = python->is_finalising() ? NULL : python->this_thread_state();
    if (!thread)
        return NULL;
    const char *found =
        pointer_in(thread, layout->thread_frame ? layout->thread_frame : layout->thread_cframe);
    if (!found || python->is_finalising())
        return NULL;
    return layout->thread_frame ? found : pointer_in(found, layout->cframe_frame);
}

static void read_with_care(void *can_peek) {
    struct hr_python_frames frames;
    struct hr_python_thread thread = {.handle = pthread_self()};
    *(bool *)can_peek = hr_python_frames_read(&thread, &frames);
}

/* A modified Python may have other structures than its version says, and a direct read would then
 * crash. So frames must first have made sense to a peek, if there can be one. */
static bool is_trusted(const struct hr_python *python) {
    enum { MOST_TRIES = 64 };
    static int tries;
    static bool cannot_tell;
    if (hr_python_is_confirmed() || HR_LOAD(cannot_tell))
        return true;
    if (HR_LOAD(tries) >= MOST_TRIES || python->is_finalising())
        return false;
    __atomic_add_fetch(&tries, 1, __ATOMIC_RELAXED);
    bool can_peek;
    hr_call_uninterrupted(read_with_care, &can_peek);
    if (can_peek)
        hr_python_count_failure(); /* Which no longer counts once it is confirmed. */
    else
        HR_STORE(cannot_tell, true);
    return !can_peek || hr_python_is_confirmed();
}

uintptr_t hr_python_call_site(void) {
    enum { MAX_FRAMES = 16 };
    const struct hr_python *python = hr_python();
    if (!python)
        hr_python_count_failure();
    if (!python || !is_trusted(python))
        return 0;
    const struct hr_python_layout *layout = &python->layout;
    const char *frame = innermost_frame(python);
    uintptr_t site = 0;
    for (int depth = 0; frame && depth < MAX_FRAMES; depth++) {
        uintptr_t address = hr_python_is_marker(layout, frame) ? 0 : address_of(layout, frame);
        if (hr_is_named(address) && hr_named_category(address) != HR_CATEGORY_MPI)
            return address;
        /* As when mpi4py.futures has started the thread. */
        site = !site && hr_is_named(address) ? address : site;
        frame = pointer_in(frame, layout->frame_previous);
    }
    return site;
}
