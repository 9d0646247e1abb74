/* Fortification would give longjmp the name of another function that is defined here. */
#undef _FORTIFY_SOURCE

#include "runtime/threads/escapes.h"

#include "runtime/base/loader.h"
#include "runtime/threads/probe.h"
#include "runtime/threads/sample_signal.h"
#include "runtime/threads/signal_stack.h"
#include "runtime/threads/slots.h"

static void return_to_program(struct hr_record *self) {
    hr_record_repair(self);
    self->nested_calls = 0;
    if (self->state == HR_USEFUL)
        return;
    int64_t now = hr_now();
    HR_TELL_PROBES(abandon, self, now);
    hr_switch(self, HR_USEFUL, now);
}

int hr_wait_unwound(int version, int actions) {
    (void)version;
    struct hr_record *self = hr_self;
    /* A wait inside an MPI call has not changed the state. */
    if (actions & HR_CLEANUP_PHASE && self && self->state != HR_MPI)
        return_to_program(self);
    return HR_CONTINUE_UNWINDING;
}

int hr_mpi_call_unwound(int version, int actions) {
    (void)version;
    struct hr_record *self = hr_self;
    if (!(actions & HR_CLEANUP_PHASE) || !self)
        return HR_CONTINUE_UNWINDING;
    if (self->nested_calls > 0)
        self->nested_calls--;
    else if (self->entered_at)
        return_to_program(self);
    return HR_CONTINUE_UNWINDING;
}

enum stack { THREADS_OWN, FOR_SIGNALS, ANOTHER };

static enum stack stack_at(uintptr_t address) {
    const struct hr_slot *slot = hr_own_slot();
    if (hr_is_on_signal_stack(address))
        return FOR_SIGNALS;
    return slot && slot->stack_low <= address && address < slot->stack_high ? THREADS_OWN : ANOTHER;
}

bool hr_jump_leaves(uintptr_t target, uintptr_t frame) {
    if (!frame)
        return false;
    if (target == HR_THREAD_EXIT)
        return true;
    enum stack from = stack_at(frame), to = stack_at(target);
    /* A jump to a fibre, or within a signal handler, leaves the thread's own frames in place. */
    return from == to ? target > frame : from == FOR_SIGNALS || to == THREADS_OWN;
}

bool hr_jump_discards(uintptr_t target, uintptr_t frame) {
    /* The bounds of a fibre's stack are unknown, but another stack is hardly ever this near. */
    enum { SAME_FIBRE_BYTES = 8 << 10 };
    if (!hr_jump_leaves(target, frame))
        return false;
    return target == HR_THREAD_EXIT || stack_at(frame) != ANOTHER ||
           target - frame < SAME_FIBRE_BYTES;
}

void hr_recover_from_jump(uintptr_t target) {
    struct hr_record *self = hr_self;
    if (!self)
        return;
    if (hr_jump_leaves(target, self->entered_at))
        return_to_program(self);
    HR_TELL_PROBES(jump, self, target);
}

/* The layout of a jmp_buf is glibc's own business, so ours is tried out first. */
static __attribute__((noinline)) bool reads_jump_targets(void) {
    jmp_buf here;
    if (_setjmp(here))
        return false;
    return (uintptr_t)__builtin_frame_address(0) - hr_jump_target(here) < 4 * sizeof here;
}

static void before_jump(const jmp_buf destination) {
    static bool trusted;
    if (!HR_LOAD(trusted) && !reads_jump_targets())
        return;
    HR_STORE(trusted, true);
    uintptr_t target = hr_jump_target(destination);
    hr_recover_from_jump(target);
    /* We had blocked samples for the handler, and this jump restores no mask. */
    if (!destination->__mask_was_saved && stack_at(target) != FOR_SIGNALS &&
        stack_at((uintptr_t)__builtin_frame_address(0)) == FOR_SIGNALS)
        hr_sample_signal_unblock();
}

#define JUMP(name)                                                                                 \
    HR_EXPORT void name(jmp_buf destination, int value) {                                          \
        before_jump(destination);                                                                  \
        HR_NEXT(name)(destination, value);                                                         \
        __builtin_unreachable();                                                                   \
    }

JUMP(longjmp)
JUMP(_longjmp)
JUMP(siglongjmp)
JUMP(__longjmp_chk)
