#include "runtime/process/thread_role.h"

#include "runtime/base/own_stack.h"
#include "runtime/base/sanitizers.h"
#include "runtime/code/modules.h"
#include "runtime/threads/path.h"

enum { MOST_CALLBACK_MODULES = 8 };

static enum hr_category category_of(const struct hr_loaded_module *module) {
    return module ? module->category : HR_CATEGORY_OTHER;
}

/* Whether MPI has called back into code that also called MPI. A library that we do not know may
 * well be part of MPI, so being user code is not enough. */
static bool is_in_callback(const struct hr_frames *frames) {
    const struct hr_loaded_module *inner[MOST_CALLBACK_MODULES];
    size_t count = 0;
    bool has_passed_mpi = false;
    for (size_t at = 0; at < frames->depth; at++) {
        const struct hr_loaded_module *module = hr_module_at(frames->addresses[at]);
        has_passed_mpi |= category_of(module) == HR_CATEGORY_MPI;
        /* A sanitizer that is linked into the program starts even MPI's threads. */
        if (category_of(module) != HR_CATEGORY_USER || module->starts_threads)
            continue;
        size_t known = 0;
        while (known < count && inner[known] != module)
            known++;
        if (has_passed_mpi && known < count)
            return true;
        if (!has_passed_mpi && known == count && count < MOST_CALLBACK_MODULES)
            inner[count++] = module;
    }
    return false;
}

struct question {
    const void *start, *frame_address;
    enum hr_role role;
};

/* A reduction function or an error handler may start a pool that serves the program from then on.
 */
static void find_role_inside_mpi(void *asked) {
    struct question *question = asked;
    if (category_of(hr_module_at((uintptr_t)question->start)) == HR_CATEGORY_OPENMP) {
        question->role = HR_ROLE_OPENMP;
        return;
    }
    struct hr_walk walk;
    struct hr_path path = {0};
    hr_sanitizer_look_away(true);
    hr_walk_from_frame(&walk, hr_caller_frame(question->frame_address));
    hr_take_path(&path, hr_own_slot(), &walk);
    hr_sanitizer_look_away(false);
    if (is_in_callback(&path.frames))
        question->role = HR_ROLE_PROGRAM;
}

enum hr_role hr_role_of_child(const void *start) {
    const struct hr_slot *parent = hr_own_slot();
    enum hr_state state = hr_self ? hr_self->state : HR_USEFUL;
    if (state == HR_OMP_OVERHEAD)
        return HR_ROLE_OPENMP;
    if (state == HR_IDLE && parent && parent->role == HR_ROLE_OPENMP_HELPER)
        return HR_ROLE_OPENMP_HELPER;
    if (state != HR_MPI)
        return HR_ROLE_PROGRAM;
    struct question question = {start, __builtin_frame_address(0), HR_ROLE_MPI};
    if (parent && parent->role != HR_ROLE_MPI && hr_modules_were_listed())
        hr_call_uninterrupted(find_role_inside_mpi, &question);
    return question.role;
}
