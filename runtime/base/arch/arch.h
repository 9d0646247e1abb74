/* All that the runtime knows about the processor. Another architecture needs its own version of
 * this folder. */
#ifndef HR_ARCH_H
#define HR_ARCH_H

#include <elf.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#ifndef __x86_64__
#error "Headroom's runtime supports x86-64 only; build with -DHEADROOM_RUNTIME=OFF to read profiles"
#endif

/* The kernel's name for the clock source that hr_read_cycles reads. */
#define HR_CYCLE_CLOCKSOURCE "tsc"

enum { HR_CACHE_LINE = 64, HR_DWARF_FP = 6, HR_DWARF_SP = 7, HR_DWARF_RETURN = 16 };

/* Bytes below the stack pointer that a signal leaves alone. */
enum { HR_RED_ZONE = 128 };

/* The most that the kernel puts on the stack for a signal. A thread that uses AMX needs more, but
 * the kernel then refuses an alternate stack that is too small. */
enum { HR_SIGNAL_FRAME_BYTES = 4096 };

/* The distance between the stubs that HR_NUMBERED_STUBS makes. */
enum { HR_STUB_BYTES = 16 };

static inline int64_t hr_read_cycles(void) { return (int64_t)__builtin_ia32_rdtsc(); }

/* x86 keeps stores in order, and loads, so only the compiler needs telling. */
static inline void hr_keep_order(void) { __atomic_signal_fence(__ATOMIC_SEQ_CST); }

/* Starts to take a cache line back from the cores that have read it. */
static inline void hr_prefetch_for_writing(const void *address) {
    __asm__("prefetchw %0" : : "m"(*(const char *)address));
}

/* The registers that unwinding needs. */
struct hr_frame {
    uintptr_t pc, sp, fp;
};

static inline struct hr_frame hr_interrupted_frame(const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    return (struct hr_frame){(uintptr_t)registers[REG_RIP], (uintptr_t)registers[REG_RSP],
                             (uintptr_t)registers[REG_RBP]};
}

/* The caller of the function whose __builtin_frame_address(0) is given, with pc inside the call. */
static inline struct hr_frame hr_caller_frame(const void *frame_address) {
    const uintptr_t *saved = frame_address;
    return (struct hr_frame){saved[1] - 1, (uintptr_t)(saved + 2), saved[0]};
}

/* The stack pointer that a longjmp leads to. glibc mixes it with a secret of the process's. */
static inline uintptr_t hr_jump_target(const jmp_buf destination) {
    enum { SP = 6, ROTATION = 17 };
    uintptr_t secret, mixed = (uintptr_t)destination->__jmpbuf[SP];
    __asm__("movq %%fs:0x30, %0" : "=r"(secret));
    return (mixed >> ROTATION | mixed << (64 - ROTATION)) ^ secret;
}

/* The block from malloc in which glibc lists a thread's thread-local data. The thread's own pointer
 * to it skips one entry. */
static inline const void *hr_thread_vector(pthread_t thread) {
    enum { ENTRY_BYTES = 16 };
    return ((const char *const *)thread)[1] - ENTRY_BYTES;
}

/* Whether a relocation puts a symbol's address into a word of data. */
static inline bool hr_relocates_address(const Elf64_Rela *relocation) {
    uint32_t type = ELF64_R_TYPE(relocation->r_info);
    return type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

/* Calls `function` with the stack pointer at `top`, which is a multiple of 16. */
void hr_call_on_stack(void *argument, void (*function)(void *), void *top);

static inline const char *hr_vector_isa(void) {
    return __builtin_cpu_supports("avx512f") ? "avx512"
           : __builtin_cpu_supports("avx2")  ? "avx2"
           : __builtin_cpu_supports("avx")   ? "avx"
                                             : "sse2";
}

#endif
