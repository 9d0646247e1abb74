#include "runtime/code/python/frames.h"

#include "runtime/base/messages.h"
#include "runtime/base/readable.h"
#include "runtime/code/named_code.h"
#include "runtime/code/python/code_object.h"
#include "runtime/code/python/interpreter.h"
#include "runtime/code/python/memo.h"

/* A list that is changing may seem endless. */
enum { MAX_INTERPRETERS = 64, MAX_THREADS = 4096 };

static enum { NOT_ASKED, ALLOWED, FORBIDDEN } peeking;

/* From threads to their states in the main interpreter, and from instructions to their lines. */
static struct hr_memo thread_states, lines;

struct reading {
    const struct hr_python_layout *layout;
    const struct hr_python_thread *thread;
    struct hr_python_frames *result;
    struct hr_readable stack_pages;
    struct hr_peeker peeker;
};

void hr_python_frames_prepare(void) {
    if (HR_LOAD(peeking) == NOT_ASKED && hr_python())
        HR_PUBLISH(peeking, hr_allow_peeking() ? ALLOWED : FORBIDDEN);
}

static bool is_on_stack(const struct reading *reading, uintptr_t address) {
    return reading->thread->stack_low <= address && address < reading->thread->stack_high;
}

/* The thread's stack stays while we read, so it needs no peek. `size` is in whole words. */
static bool copy(struct reading *reading, uintptr_t address, uintptr_t *words, size_t size) {
    if (!is_on_stack(reading, address) || !is_on_stack(reading, address + size - 1))
        return hr_peek(&reading->peeker, address, words, size);
    for (size_t at = 0; at < size; at += sizeof *words)
        if (!hr_read_word(&reading->stack_pages, address + at, words++))
            return false;
    return true;
}

static uintptr_t field(struct reading *reading, uintptr_t structure, int offset) {
    uintptr_t word;
    return structure && copy(reading, structure + (uintptr_t)offset, &word, sizeof word) ? word : 0;
}

/* Code that is compiled from a string is the kind that comes and goes. */
static bool is_lasting(uintptr_t address) {
    return !hr_is_named(address) ||
           *hr_named_module(hr_named_module_number(address))->row.path != '<';
}

/* To name a line takes several peeks. But code can die, and other code take its address. So a line
 * is named afresh the less often the longer it has stayed the same, and at most one use in TRUST
 * is of a name that is out of date. */
static uintptr_t line_at(struct reading *reading, uintptr_t code, uintptr_t instruction) {
    enum { TRUST = 64, MOST_USES = 32 * TRUST, USES_SHIFT = 52 };
    uint64_t key = hr_memo_mix(hr_memo_mix(0, code), instruction);
    uint64_t known = hr_memo_get(&lines, key), uses = known >> USES_SHIFT;
    uintptr_t address = known & ((UINT64_C(1) << USES_SHIFT) - 1);
    if (uses % (1 + uses / TRUST) == 0) {
        uintptr_t fresh = hr_python_name(&reading->peeker, reading->layout, code, instruction);
        uses = fresh == address && is_lasting(fresh) ? uses : 0;
        address = fresh;
    }
    uses = uses < MOST_USES ? uses + 1 : MOST_USES - TRUST;
    if (address || known)
        hr_memo_put(&lines, key, address ? uses << USES_SHIFT | address : 0);
    return address;
}

/* False if the frame makes no sense. */
static bool add_frame(struct reading *reading, const char *frame, uintptr_t anchor) {
    const struct hr_python_layout *layout = reading->layout;
    struct hr_python_frames *result = reading->result;
    uintptr_t code = hr_python_field(frame, layout->frame_code);
    uintptr_t instruction = hr_python_instruction(layout, frame);
    uintptr_t address = line_at(reading, code, instruction);
    if (hr_is_named(address))
        result->frames[result->count++] = (struct hr_python_frame){address, anchor};
    return address;
}

/* Adds the frames of one thread state. False if they are cut short. */
static bool add_frames(struct reading *reading, uintptr_t state) {
    const struct hr_python_layout *layout = reading->layout;
    struct hr_python_frames *result = reading->result;
    uintptr_t cframe = layout->thread_cframe ? field(reading, state, layout->thread_cframe) : 0;
    uintptr_t address = layout->thread_frame ? field(reading, state, layout->thread_frame)
                                             : field(reading, cframe, layout->cframe_frame);
    /* A frame may end where its memory does. */
    int last_field = layout->code_instructions ? layout->frame_owner | layout->frame_is_entry
                                               : layout->frame_instruction;
    size_t frame_bytes = ((size_t)last_field / sizeof(uintptr_t) + 1) * sizeof(uintptr_t);
    size_t unanchored = result->count;
    for (int step = 0; address; step++) {
        uintptr_t words[HR_PY_FRAME_BYTES / sizeof(uintptr_t)];
        const char *frame = (const char *)words;
        if (result->count == HR_MAX_PYTHON_FRAMES || step == 2 * HR_MAX_PYTHON_FRAMES ||
            !copy(reading, address, words, frame_bytes))
            return false;
        if (hr_python_is_marker(layout, frame)) {
            while (unanchored < result->count)
                result->frames[unanchored++].anchor = address;
        } else if (!add_frame(reading, frame, layout->frame_owner ? 0 : cframe) && step > 0) {
            /* The innermost is excused: it may be half pushed, or have let go of its code. */
            return false;
        }
        if (layout->minor_version == 10 ||
            (layout->frame_is_entry && frame[layout->frame_is_entry]))
            cframe = field(reading, cframe, layout->cframe_previous);
        address = hr_python_field(frame, layout->frame_previous);
    }
    /* A generator that is yielding has let go of its caller. */
    return !layout->frame_owner || unanchored == result->count;
}

static bool is_own(struct reading *reading, uintptr_t state) {
    return field(reading, state, reading->layout->thread_id) == (uintptr_t)reading->thread->handle;
}

/* Any thread may borrow the state of a subinterpreter, which keeps the id of the one that made it.
 * What tells is on whose stack it runs. */
static bool is_borrowed(struct reading *reading, uintptr_t state) {
    if (!reading->layout->thread_cframe)
        return is_own(reading, state);
    return is_on_stack(reading, field(reading, state, reading->layout->thread_cframe));
}

/* True if the state is the thread's and is running code. */
static bool try_state(struct reading *reading, uintptr_t state, bool is_main) {
    size_t before = reading->result->count;
    if (!(is_main ? is_own(reading, state) : is_borrowed(reading, state)))
        return false;
    reading->result->is_cut = !add_frames(reading, state);
    return reading->result->count > before;
}

static void search_interpreter(struct reading *reading, uintptr_t interpreter, bool is_main) {
    uint64_t key = hr_memo_mix(0, (uintptr_t)reading->thread->handle);
    uintptr_t last_time = is_main ? hr_memo_get(&thread_states, key) : 0;
    if (last_time && try_state(reading, last_time, true))
        return;
    uintptr_t state = field(reading, interpreter, reading->layout->interpreter_threads);
    for (int i = 0; state && i < MAX_THREADS; i++) {
        if (state != last_time && try_state(reading, state, is_main)) {
            if (is_main)
                hr_memo_put(&thread_states, key, state);
            return;
        }
        state = field(reading, state, HR_PY_THREAD_NEXT);
    }
}

/* False, and perhaps a note, if this thread cannot peek. */
static bool begin_peeking(struct hr_peeker *peeker) {
    __typeof__(peeking) verdict = HR_ACQUIRE(peeking);
    char byte;
    if (verdict == NOT_ASKED)
        return hr_peek_once((uintptr_t)&peeking, &byte, 1) && hr_peek_begin(peeker);
    if (verdict == ALLOWED && hr_peek_begin(peeker))
        return true;
    hr_note(HR_NOTE_EXPLAINS, "python",
            verdict == FORBIDDEN
                ? "Samples do not name Python functions, because the kernel or a seccomp filter "
                  "refuses process_vm_readv, with which Headroom reads them safely."
                : "Samples do not name Python functions from when the program added a seccomp "
                  "filter, which might kill it on process_vm_readv.");
    return false;
}

bool hr_python_frames_read(const struct hr_python_thread *thread, struct hr_python_frames *frames) {
    frames->count = 0;
    frames->is_cut = false;
    const struct hr_python *python = hr_python();
    struct reading reading; /* Too large to clear. */
    reading.layout = &python->layout;
    reading.thread = thread;
    reading.result = frames;
    reading.stack_pages = (struct hr_readable){0};
    if (!hr_named_code_prepare() || !begin_peeking(&reading.peeker))
        return false;
    /* The main interpreter comes last, and calls the others. */
    const char *list = (const char *)python->runtime + python->layout.runtime_interpreters;
    uintptr_t interpreter = hr_python_field(list, 0);
    uintptr_t last = hr_python_field(list, HR_PY_MAIN_INTERPRETER);
    for (int i = 0; interpreter && i < MAX_INTERPRETERS && !frames->is_cut; i++) {
        uintptr_t next =
            interpreter == last ? 0 : field(&reading, interpreter, python->layout.interpreter_next);
        search_interpreter(&reading, interpreter, !next);
        interpreter = next;
    }
    if (frames->count > (frames->is_cut ? 1 : 0))
        hr_python_confirm();
    return true;
}
