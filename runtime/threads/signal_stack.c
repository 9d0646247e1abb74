#include "runtime/threads/signal_stack.h"

#include "runtime/base/loader.h"
#include "runtime/base/own_stack.h"
#include "runtime/base/this_process.h"
#include "runtime/threads/probe.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool serves_programs_handlers;
static HR_THREAD_LOCAL stack_t ours, programs;

static int real_sigaltstack(const stack_t *wanted, stack_t *before) {
    return HR_NEXT(sigaltstack)(wanted, before);
}

static bool holds(const stack_t *stack, uintptr_t address) {
    return address - (uintptr_t)stack->ss_sp < stack->ss_size;
}

bool hr_is_on_signal_stack(uintptr_t address) {
    return holds(&ours, address) || holds(&programs, address);
}

void hr_call_on_signal_stack(void (*function)(void *), void *argument) {
    if (!ours.ss_sp || holds(&ours, (uintptr_t)__builtin_frame_address(0)))
        function(argument);
    else
        hr_switch_stacks(ours.ss_sp, ours.ss_size, function, argument);
}

/* The kernel puts a sample's frame on the program's alternate stack, if there is one. One that is a
 * local variable often outlives its function, and by then holds other data. */
static bool can_take_samples(const struct hr_slot *slot, const stack_t *stack) {
    enum { HANDLER_BYTES = 1024 };
    uintptr_t start = (uintptr_t)stack->ss_sp;
    return stack->ss_size >= HR_SIGNAL_FRAME_BYTES + HANDLER_BYTES &&
           !(slot->stack_low <= start && start < slot->stack_high);
}

static void set_kind(struct hr_slot *slot, enum hr_signal_stack_kind kind) {
    enum hr_signal_stack_kind before =
        __atomic_exchange_n(&slot->signal_stack_kind, kind, __ATOMIC_SEQ_CST);
    HR_TELL_PROBES(change_signal_stack, slot, before);
}

static void tell_probes(struct hr_slot *slot) {
    enum hr_signal_stack_kind stack = HR_STACK_OURS;
    if (programs.ss_size)
        stack = can_take_samples(slot, &programs) ? HR_STACK_PROGRAMS : HR_STACK_UNFIT;
    set_kind(slot, stack);
}

/* Without us, the program's handlers would have had the thread's own stack. But under `ulimit -v`,
 * a second one for each of many threads is the greater danger. */
static size_t wanted_bytes(const struct hr_slot *slot) {
    enum { MOST_BYTES = 8 << 20 };
    struct rlimit limit;
    if (!HR_LOAD(serves_programs_handlers) ||
        (slot->role != HR_ROLE_MAIN && getrlimit(RLIMIT_AS, &limit) == 0 &&
         limit.rlim_cur != RLIM_INFINITY))
        return HR_SMALL_STACK_BYTES;
    int64_t bytes = (int64_t)(slot->stack_high - slot->stack_low) + HR_SMALL_STACK_BYTES - 1;
    return (size_t)hr_clamp(bytes / HR_SMALL_STACK_BYTES * HR_SMALL_STACK_BYTES,
                            HR_SMALL_STACK_BYTES, MOST_BYTES);
}

/* A smaller stack that the slot had stays mapped, as the kernel may have told the program of it. */
static bool grow(struct hr_slot *slot, size_t size) {
    char *low = slot->signal_stack.ss_size < size ? hr_allocate_stack(size) : NULL;
    if (low)
        slot->signal_stack = (stack_t){.ss_sp = low, .ss_size = size};
    return low;
}

void hr_signal_stack_enlarge(void) {
    HR_STORE(serves_programs_handlers, true);
    struct hr_slot *slot = hr_own_slot();
    if (!slot || !ours.ss_sp || ours.ss_size >= wanted_bytes(slot) || !hr_is_own_process())
        return;
    struct hr_interruptions before = hr_block_interruptions();
    stack_t installed;
    /* The kernel keeps a stack that is in use, and the program's own leaves ours to samples. */
    if (real_sigaltstack(NULL, &installed) == 0 && installed.ss_sp == ours.ss_sp &&
        !(installed.ss_flags & SS_ONSTACK) && grow(slot, wanted_bytes(slot)) &&
        real_sigaltstack(&slot->signal_stack, NULL) == 0)
        ours = slot->signal_stack;
    hr_restore_interruptions(before);
}

void hr_signal_stack_install(struct hr_slot *slot) {
    if (ours.ss_sp && ours.ss_sp == slot->signal_stack.ss_sp)
        return;
    /* The thread of a forked child still has the stack that it had in the parent. */
    if (ours.ss_sp)
        slot->signal_stack = ours;
    else if (!grow(slot, wanted_bytes(slot)))
        grow(slot, HR_SMALL_STACK_BYTES);
    if (!slot->signal_stack.ss_sp)
        return;
    ours = slot->signal_stack;
    stack_t installed = {0};
    real_sigaltstack(NULL, &installed);
    programs = installed.ss_sp == ours.ss_sp ? (stack_t){0} : installed;
    if (programs.ss_size || real_sigaltstack(&ours, NULL) == 0 || installed.ss_size)
        tell_probes(slot);
}

void hr_signal_stack_remove(void) {
    stack_t installed;
    if (ours.ss_sp && real_sigaltstack(NULL, &installed) == 0 && installed.ss_sp == ours.ss_sp)
        real_sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    ours = (stack_t){0};
}

struct change {
    const stack_t *wanted;
    stack_t *before;
    int result;
};

static void change_stack(void *request) {
    struct change *change = request;
    /* Read first, as the program may pass one variable for both. */
    stack_t wanted = *change->wanted;
    bool disables = wanted.ss_flags & SS_DISABLE && !(wanted.ss_flags & SS_ONSTACK);
    struct hr_slot *slot = ours.ss_sp ? hr_own_slot() : NULL;
    if (slot)
        set_kind(slot, HR_STACK_CHANGING);
    change->result = real_sigaltstack(disables && ours.ss_sp ? &ours : &wanted, change->before);
    if (change->result == 0)
        programs = disables ? (stack_t){0} : wanted;
    if (slot)
        tell_probes(slot);
}

HR_EXPORT __attribute__((no_sanitize("thread"))) int sigaltstack(const stack_t *wanted,
                                                                 stack_t *before) {
#ifdef __SANITIZE_THREAD__
    /* The sanitizer calls this before it can run any code that it has instrumented. */
    if (!ours.ss_sp)
        return (int)syscall(SYS_sigaltstack, wanted, before);
#endif
    struct change change = {wanted, before, 0};
    if (!wanted)
        change.result = real_sigaltstack(NULL, before);
    else if (holds(&ours, (uintptr_t)__builtin_frame_address(0)))
        hr_call_on_own_stack(change_stack, &change); /* The kernel keeps a stack that is in use. */
    else
        change_stack(&change);
    if (change.result == 0 && before && ours.ss_sp && before->ss_sp == ours.ss_sp)
        *before = (stack_t){.ss_flags = SS_DISABLE};
    return change.result;
}
