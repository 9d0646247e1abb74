#include "runtime/code/python/frames.h"

#include "runtime/base/messages.h"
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
    struct hr_peeker peeker;
};

void hr_python_frames_prepare(void) {
    if (HR_LOAD(peeking) == NOT_ASKED && hr_python())
        HR_PUBLISH(peeking, hr_allow_peeking() ? ALLOWED : FORBIDDEN);
}

static uintptr_t field(struct reading *reading, uintptr_t structure, int offset) {
    return structure ? hr_peek_word(&reading->peeker, structure + (uintptr_t)offset) : 0;
}

/* To name a line takes several peeks, and callers seldom change. But code can die, and other code
 * take its address. So a caller's line is named afresh the less often the longer it has stayed the
 * same, and at most one use in TRUST is of a name that is out of date. */
static uintptr_t line_of_caller(struct reading *reading, uintptr_t code, uintptr_t instruction) {
    enum { TRUST = 64, MOST_USES = 32 * TRUST, USES_SHIFT = 52 };
    uint64_t key = hr_memo_mix(hr_memo_mix(0, code), instruction);
    uint64_t known = hr_memo_get(&lines, key), uses = known >> USES_SHIFT;
    uintptr_t address = known & ((UINT64_C(1) << USES_SHIFT) - 1);
    if (uses % (1 + uses / TRUST) == 0) {
        uintptr_t fresh = hr_python_name(&reading->peeker, reading->layout, code, instruction);
        uses = fresh == address ? uses : 0;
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
    uintptr_t address = result->count ? line_of_caller(reading, code, instruction)
                                      : hr_python_name(&reading->peeker, layout, code, instruction);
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
    size_t frame_bytes = layout->code_instructions
                             ? (size_t)(layout->frame_owner | layout->frame_is_entry) + 1
                             : (size_t)layout->frame_instruction + sizeof(int32_t);
    size_t unanchored = result->count;
    for (int step = 0; address; step++) {
        char frame[HR_PY_FRAME_BYTES];
        if (result->count == HR_MAX_PYTHON_FRAMES || step == 2 * HR_MAX_PYTHON_FRAMES ||
            !hr_peek(&reading->peeker, address, frame, frame_bytes))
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
    uintptr_t cframe = field(reading, state, reading->layout->thread_cframe);
    return reading->thread->stack_low <= cframe && cframe < reading->thread->stack_high;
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
    if (!begin_peeking(&reading.peeker))
        return false;
    /* The main interpreter comes last, and calls the others. */
    uintptr_t interpreter =
        hr_python_field((const void *)python->runtime, python->layout.runtime_interpreters);
    for (int i = 0; interpreter && i < MAX_INTERPRETERS && !frames->is_cut; i++) {
        uintptr_t next = field(&reading, interpreter, python->layout.interpreter_next);
        search_interpreter(&reading, interpreter, !next);
        interpreter = next;
    }
    if (frames->count > (frames->is_cut ? 1 : 0))
        hr_python_confirm();
    return true;
}
