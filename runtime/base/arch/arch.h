/* All that the runtime knows about the processor. Another architecture needs its own version of
 * this folder. */
#ifndef HR_ARCH_H
#define HR_ARCH_H

#include <elf.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#ifndef __x86_64__
#error "Headroom's runtime supports x86-64 only; build with -DHEADROOM_RUNTIME=OFF to read profiles"
#endif

/* The kernel's name for the clock source that hr_read_cycles reads. */
#define HR_CYCLE_CLOCKSOURCE "tsc"

enum { HR_CACHE_LINE = 64 };

/* Of the addresses that the kernel gives a program, unless it asks for higher ones. */
enum { HR_ADDRESS_BITS = 47 };

/* DWARF's numbers. BP is rbx, in which a function that realigns the stack may keep its base. */
enum { HR_DWARF_BP = 3, HR_DWARF_FP = 6, HR_DWARF_SP = 7, HR_DWARF_RETURN = 16, HR_REGISTER_COUNT };

/* Those that a walk follows from frame to frame, as bits. */
enum { HR_FOLLOWED_REGISTERS = 1 << HR_DWARF_BP | 1 << HR_DWARF_FP | 1 << HR_DWARF_SP };

/* The most that the kernel puts on the stack for a signal. A thread that uses AMX needs more, but
 * the kernel then refuses an alternate stack that is too small. */
enum { HR_SIGNAL_FRAME_BYTES = 4096 };

/* The distance between the stubs that HR_NUMBERED_STUBS makes. */
enum { HR_STUB_BYTES = 16 };

static inline int64_t hr_read_cycles(void) { return (int64_t)__builtin_ia32_rdtsc(); }

/* The cycle counter may be read ahead of earlier instructions, such as a load that misses. */
static inline void hr_finish_instructions(void) { __builtin_ia32_lfence(); }

/* x86 keeps stores in order, and loads, so only the compiler needs telling. */
static inline void hr_keep_order(void) { __atomic_signal_fence(__ATOMIC_SEQ_CST); }

/* HR_BUMP for the hot path, in one instruction. Compilers make three of an atomic load and store.
 */
static inline void hr_add(int64_t *counter, int64_t amount) {
    __asm__ volatile("addq %1, %0" : "+m"(*counter) : "er"(amount) : "cc");
}

/* Starts to take a cache line back from the cores that have read it. */
static inline void hr_prefetch_for_writing(const void *address) {
    __asm__("prefetchw %0" : : "m"(*(const char *)address));
}

struct hr_registers {
    uintptr_t values[HR_REGISTER_COUNT];
    uint32_t known; /* A bit for each. */
};

static inline bool hr_is_known(const struct hr_registers *registers, size_t number) {
    return number < HR_REGISTER_COUNT && registers->known >> number & 1;
}

static inline void hr_interrupted_registers(const ucontext_t *context,
                                            struct hr_registers *registers) {
    static const uint8_t in_context[HR_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t number = 0; number < HR_REGISTER_COUNT; number++)
        registers->values[number] = (uintptr_t)context->uc_mcontext.gregs[in_context[number]];
    registers->known = (1U << HR_REGISTER_COUNT) - 1;
}

/* The registers that a step from an ordinary call needs. */
struct hr_frame {
    uintptr_t pc, sp, fp;
};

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
 * to it skips one entry. pthread_create sets it, but ThreadSanitizer takes it for the thread's. */
static inline __attribute__((no_sanitize("thread"))) const void *
hr_thread_vector(pthread_t thread) {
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
