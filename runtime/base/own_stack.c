#include "runtime/base/own_stack.h"

#include "runtime/base/arch/arch.h"
#include "runtime/base/lock.h"
#include "runtime/base/memory.h"
#include "runtime/base/sanitizers.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define VALGRIND_STACK_REGISTER(low, high) 0
#define VALGRIND_STACK_DEREGISTER(number) (void)(number)
#endif

enum { LARGE_BYTES = 8 << 20, GUARD_BYTES = 64 << 10 };

struct stack {
    char *low;
    size_t size;
};

/* Small stacks are kept for the next call, which saves it the system calls and page faults. Large
 * ones are seldom needed, and would count against the program's limits on memory. */
static char *idle_stacks[2];
static HR_THREAD_LOCAL struct stack current;

char *hr_allocate_stack(size_t size) {
    char *guard = hr_allocate(GUARD_BYTES + size);
    if (!guard)
        return NULL;
    int saved = errno;
    mprotect(guard, GUARD_BYTES, PROT_NONE);
    errno = saved;
    return guard + GUARD_BYTES;
}

/* Under `ulimit -v`, the program may need nearly all of the address space. */
static size_t large_bytes(void) {
    enum { SHARE_OF_LIMIT = 64 };
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    int64_t small_stacks = (int64_t)(limit.rlim_cur / SHARE_OF_LIMIT / HR_SMALL_STACK_BYTES);
    return (size_t)hr_clamp(small_stacks * HR_SMALL_STACK_BYTES, HR_SMALL_STACK_BYTES, LARGE_BYTES);
}

static struct stack take_stack(size_t size) {
    char *low = size > HR_SMALL_STACK_BYTES ? hr_allocate_stack(size) : NULL;
    if (low)
        return (struct stack){low, size};
    for (size_t i = 0; !low && i < HR_LENGTH(idle_stacks); i++)
        low = __atomic_exchange_n(&idle_stacks[i], NULL, __ATOMIC_ACQUIRE);
    if (low)
        hr_sanitizer_acquire(low);
    return (struct stack){low ? low : hr_allocate_stack(HR_SMALL_STACK_BYTES),
                          HR_SMALL_STACK_BYTES};
}

static void give_back(struct stack stack) {
    hr_sanitizer_release(stack.low);
    for (size_t i = 0; stack.size == HR_SMALL_STACK_BYTES && i < HR_LENGTH(idle_stacks); i++)
        if (__atomic_compare_exchange_n(&idle_stacks[i], &(char *){NULL}, stack.low, false,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            return;
    hr_deallocate(stack.low - GUARD_BYTES, GUARD_BYTES + stack.size);
}

void hr_switch_stacks(char *low, size_t size, void (*function)(void *), void *argument) {
    /* valgrind would take a switch to a stack nearby for a large frame. */
    unsigned number = VALGRIND_STACK_REGISTER(low, low + size);
    hr_call_on_stack(argument, function, low + size);
    VALGRIND_STACK_DEREGISTER(number);
}

static bool is_on_signal_stack(void) {
    stack_t installed;
    return syscall(SYS_sigaltstack, NULL, &installed) == 0 && installed.ss_flags & SS_ONSTACK;
}

static void call_with_room(size_t size, void (*function)(void *), void *argument) {
    struct stack outer = current;
    bool is_nested = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)outer.low < outer.size;
    struct stack stack = is_nested && outer.size >= size ? (struct stack){0} : take_stack(size);
    if (!stack.low) {
        function(argument);
        return;
    }
    /* Once we have left the alternate signal stack, the kernel takes it to be free, and the next
     * signal would overwrite the handler that called us. */
    uint64_t mask, all = ~UINT64_C(0);
    bool blocks = is_on_signal_stack();
    if (blocks)
        syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof mask);
    current = stack;
    hr_switch_stacks(stack.low, stack.size, function, argument);
    current = outer;
    if (blocks)
        syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    give_back(stack);
}

void hr_call_on_own_stack(void (*function)(void *), void *argument) {
    call_with_room(large_bytes(), function, argument);
}

void hr_call_uninterrupted(void (*function)(void *), void *argument) {
    int saved = errno;
    struct hr_interruptions before = hr_block_interruptions();
    if (hr_is_never_interrupted)
        function(argument);
    else
        call_with_room(HR_SMALL_STACK_BYTES, function, argument);
    hr_restore_interruptions(before);
    errno = saved;
}
