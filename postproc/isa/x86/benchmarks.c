#include "postproc/isa/benchmarks.h"

#ifdef __x86_64__

bool hr_isa_has_benchmarks(void) { return true; }

#define RUN_TRIAD(body, step, ending)                                                              \
    __asm__ volatile("1: " body "; add $" #step ", %[at]; cmp %[at], %[bytes]; jne 1b; " ending    \
                     : [at] "+&r"(at)                                                              \
                     : [a] "r"(a), [b] "r"(b), [c] "r"(c), [bytes] "r"(bytes)                      \
                     : "xmm0", "cc", "memory")

void hr_isa_run_triad(void *a, size_t bytes) {
    const char *b = (char *)a + bytes, *c = b + bytes;
    size_t at = 0;
    if (__builtin_cpu_supports("avx512f"))
        RUN_TRIAD("vmovapd (%[b],%[at]), %%zmm0; vaddpd (%[c],%[at]), %%zmm0, %%zmm0;"
                  "vmovapd %%zmm0, (%[a],%[at])",
                  64, "vzeroupper");
    else if (__builtin_cpu_supports("avx"))
        RUN_TRIAD("vmovapd (%[b],%[at]), %%ymm0; vaddpd (%[c],%[at]), %%ymm0, %%ymm0;"
                  "vmovapd %%ymm0, (%[a],%[at])",
                  32, "vzeroupper");
    else
        RUN_TRIAD("movapd (%[b],%[at]), %%xmm0; addpd (%[c],%[at]), %%xmm0;"
                  "movapd %%xmm0, (%[a],%[at])",
                  16, "");
}

/* Some CPUs add a constant in no time, but none a register. */
void hr_isa_run_chain(size_t rounds) {
    long value = 1;
    for (size_t round = 0; round < rounds; round++)
        __asm__ volatile(".rept %c1\n add %0, %0\n .endr" : "+r"(value) : "i"(HR_CHAIN_CYCLES));
}

#else

bool hr_isa_has_benchmarks(void) { return false; }
void hr_isa_run_triad(void *a, size_t bytes) { (void)a, (void)bytes; }
void hr_isa_run_chain(size_t rounds) { (void)rounds; }

#endif
