#include "runtime/base/own_stack.h"

#include "runtime/base/arch/arch.h"
#include "runtime/base/lock.h"
#include "runtime/base/memory.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STACK_BYTES = 8 << 20, GUARD_BYTES = 64 << 10 };

/* Kept for the next call, which saves it the system calls and page faults. */
static char *idle_stacks[2];
static HR_THREAD_LOCAL char *current_stack;

char *hr_allocate_stack(size_t size) {
    char *guard = hr_allocate(GUARD_BYTES + size);
    if (!guard)
        return NULL;
    int saved = errno;
    mprotect(guard, GUARD_BYTES, PROT_NONE);
    errno = saved;
    return guard + GUARD_BYTES;
}

static char *take_stack(void) {
    for (size_t i = 0; i < HR_LENGTH(idle_stacks); i++) {
        char *stack = __atomic_exchange_n(&idle_stacks[i], NULL, __ATOMIC_ACQUIRE);
        if (stack)
            return stack;
    }
    return hr_allocate_stack(STACK_BYTES);
}

static void give_back(char *stack) {
    for (size_t i = 0; i < HR_LENGTH(idle_stacks); i++)
        if (__atomic_compare_exchange_n(&idle_stacks[i], &(char *){NULL}, stack, false,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            return;
    hr_deallocate(stack - GUARD_BYTES, GUARD_BYTES + STACK_BYTES);
}

static bool is_on_signal_stack(void) {
    stack_t installed;
    return syscall(SYS_sigaltstack, NULL, &installed) == 0 && installed.ss_flags & SS_ONSTACK;
}

void hr_call_on_own_stack(void (*function)(void *), void *argument) {
    char *outer = current_stack;
    bool is_nested =
        outer && (uintptr_t)__builtin_frame_address(0) - (uintptr_t)outer < STACK_BYTES;
    char *stack = is_nested ? NULL : take_stack();
    if (!stack) {
        function(argument);
        return;
    }
    /* Once we have left the alternate signal stack, the kernel takes it to be free, and the next
     * signal would overwrite the handler that called us. */
    uint64_t mask, all = ~UINT64_C(0);
    bool blocks = is_on_signal_stack();
    if (blocks)
        syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof mask);
    current_stack = stack;
    hr_call_on_stack(argument, function, stack + STACK_BYTES);
    current_stack = outer;
    if (blocks)
        syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    give_back(stack);
}

void hr_call_uninterrupted(void (*function)(void *), void *argument) {
    int saved = errno;
    struct hr_interruptions before = hr_block_interruptions();
    hr_call_on_own_stack(function, argument);
    hr_restore_interruptions(before);
    errno = saved;
}
