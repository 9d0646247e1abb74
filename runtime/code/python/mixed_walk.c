#include "runtime/code/python/mixed_walk.h"

#include "runtime/base/own_stack.h"
#include "runtime/code/named_code.h"
#include "runtime/code/python/code_object.h"

struct merging {
    const struct hr_mixed_walk *walk;
    const struct hr_python *python;
    struct hr_python_code interpreter;
    const struct hr_python_frames *frames;
    size_t next;
    /* Without anchors: calls of the bytecode loop, less Python frames. */
    int64_t surplus;
};

/* Moves past a frame, and returns whether there is another. Up to 3.9 each call of the loop runs
 * one Python frame; after that any number, which have their anchors in its native frame. */
static bool step(struct merging *merging, struct hr_walk *native, size_t *python_frames) {
    const struct hr_python_frames *frames = merging->frames;
    bool is_interpreter = hr_is_interpreter(&merging->interpreter, native->pc);
    bool is_loop = hr_range_holds(merging->python->loop, native->pc);
    bool goes_on = hr_walk_step(native);
    size_t end = merging->next;
    if (!goes_on) {
        end = frames->count;
    } else if (merging->python->layout.minor_version > 9) {
        while (is_interpreter && end < frames->count &&
               frames->frames[end].anchor < hr_walk_sp(native))
            end++;
    } else if (is_interpreter) {
        int64_t own = is_loop - merging->surplus;
        merging->surplus = hr_max(0, -own);
        end = (size_t)hr_min((int64_t)end + hr_max(0, own), (int64_t)frames->count);
    }
    *python_frames = end - merging->next;
    return goes_on;
}

/* The innermost call of the loop may not have its frame yet, and a part of the loop that the
 * compiler has moved away is not known as such. So the two are matched from their outer ends. */
static int64_t surplus_of(const struct merging *merging) {
    struct hr_walk native = *merging->walk->native;
    int64_t surplus = -(int64_t)merging->frames->count;
    do
        surplus += hr_range_holds(merging->python->loop, native.pc);
    while (surplus <= 1 && hr_walk_step(&native));
    return native.is_complete && !merging->frames->is_cut ? surplus : 0;
}

/* Passes over Python frames that were called after the frame where the walk started. */
static void line_up(struct merging *merging) {
    const struct hr_mixed_walk *walk = merging->walk;
    const struct hr_python_frames *frames = merging->frames;
    if (merging->python->layout.minor_version == 9 && !walk->is_lost)
        merging->surplus = surplus_of(merging);
    if (!walk->has_run_on)
        return;
    if (merging->surplus < 0) {
        merging->next = (size_t)-merging->surplus;
        merging->surplus = 0;
    }
    while (merging->next < frames->count && frames->frames[merging->next].anchor &&
           frames->frames[merging->next].anchor < walk->first_sp)
        merging->next++;
}

/* Whether the innermost frames are a function of Python's C interface that native code has called,
 * such as PyList_Append. That is a library function like any other. */
static bool starts_in_interface(struct merging merging) {
    struct hr_walk native = *merging.walk->native;
    size_t python_frames = 0;
    while (!python_frames && step(&merging, &native, &python_frames))
        if (!python_frames && !hr_is_interpreter(&merging.interpreter, native.pc))
            return true;
    return false;
}

static bool visit_python(struct merging *merging, size_t count) {
    const struct hr_mixed_walk *walk = merging->walk;
    while (count-- > 0)
        if (!walk->visit(walk->state, merging->frames->frames[merging->next++].address))
            return false;
    return true;
}

/* With -X perf, each Python function calls the loop through a generated stub of its own. */
static bool is_stub(uintptr_t pc) { return !hr_module_at(pc); }

static bool merge(struct merging *merging) {
    const struct hr_mixed_walk *walk = merging->walk;
    struct hr_walk *native = walk->native;
    bool keeps_interpreter = walk->is_at_leaf && starts_in_interface(*merging);
    for (bool goes_on = true, follows_loop = false; goes_on;) {
        uintptr_t pc = hr_as_native(native->pc);
        size_t python_frames;
        goes_on = step(merging, native, &python_frames);
        bool is_interpreter = hr_is_interpreter(&merging->interpreter, pc);
        keeps_interpreter &= is_interpreter;
        bool is_shown = is_interpreter
                            ? !python_frames && (keeps_interpreter || merging->python->is_user_code)
                            : !(follows_loop && is_stub(pc));
        follows_loop = is_interpreter && python_frames;
        if ((is_shown && !walk->visit(walk->state, pc)) || !visit_python(merging, python_frames))
            return false;
        if (merging->next == merging->frames->count && merging->frames->is_cut)
            return false;
    }
    return native->is_complete;
}

/* For a stack without Python frames. It should have had some if it has a frame in `running`. Unless
 * `stand_in` is 0, it takes the place of the interpreter's frames. */
static bool visit_native(const struct hr_mixed_walk *walk, struct hr_code_range running,
                         uintptr_t stand_in) {
    struct hr_code_range interpreter = hr_python_code().module;
    if (walk->is_lost)
        return false;
    for (bool goes_on = true; goes_on;) {
        uintptr_t pc = hr_as_native(walk->native->pc);
        goes_on = hr_walk_step(walk->native);
        if (hr_range_holds(running, pc)) {
            hr_python_count_failure();
            running = (struct hr_code_range){0};
        }
        /* The outermost frame is the program's _start. */
        bool is_replaced = stand_in && goes_on && hr_range_holds(interpreter, pc);
        if (!walk->visit(walk->state, is_replaced ? stand_in : pc))
            return false;
    }
    return walk->native->is_complete;
}

/* While it starts or ends, `python` runs no Python code. Its `main` is not the script's. */
static uintptr_t idle_interpreter(const struct hr_python *python) {
    return python->is_the_program && !hr_python_is_in_doubt()
               ? hr_name_code(HR_PYTHON_ITSELF, "[interpreter]", 0, 0)
               : 0;
}

struct request {
    const struct hr_mixed_walk *walk;
    bool is_complete;
};

static void walk_with_room(void *argument) {
    struct request *request = argument;
    const struct hr_mixed_walk *walk = request->walk;
    struct hr_python_frames frames;
    bool has_looked = hr_python_frames_read(&walk->thread, &frames);
    struct merging merging = {walk, hr_python(), hr_python_code(), &frames, 0, 0};
    line_up(&merging);
    if (!has_looked)
        request->is_complete = visit_native(walk, (struct hr_code_range){0}, 0);
    else if (merging.next == frames.count)
        request->is_complete =
            visit_native(walk, merging.python->loop, idle_interpreter(merging.python));
    else if (walk->is_lost)
        visit_python(&merging, frames.count - merging.next);
    else
        request->is_complete = merge(&merging);
}

bool hr_walk_through_python(const struct hr_mixed_walk *walk) {
    if (!hr_python())
        return visit_native(walk, hr_python_code().module, 0);
    struct request request = {walk, false};
    hr_call_uninterrupted(walk_with_room, &request);
    return request.is_complete;
}
