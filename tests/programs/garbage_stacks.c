/* Computes with garbage in its frame pointer and over its return addresses, on its own stack and
 * on fibres, while another thread unmaps and unloads what that garbage points to.
 * Arguments: a seed, and a build of plugin.c. */
#include "burn.h"
#include "nap.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { WORDS = 64, REGION_BYTES = 1 << 16 };

static unsigned seed;
static char *flickering;
static _Atomic uintptr_t library_code;
static atomic_bool is_done;

/* Both swap their return address for garbage[0] and spin above the rest. The tables of the first
 * say that its frame pointer is sound, and the second has none. */
void spin_with_wrong_tables(const uintptr_t *garbage),
    spin_without_tables(const uintptr_t *garbage);
#define SPIN                                                                                       \
    "pop %r8; mov %rbp, %r9; mov %rbx, %r10; mov $64, %ecx;"                                       \
    "1: pushq -8(%rdi,%rcx,8); loop 1b;"                                                           \
    "mov 8(%rdi), %rbp; mov 16(%rdi), %rbx; mov $20000, %ecx;"                                     \
    "2: dec %ecx; jnz 2b;"                                                                         \
    "add $512, %rsp; mov %r9, %rbp; mov %r10, %rbx; push %r8; ret;"
__asm__(".text; spin_with_wrong_tables: .cfi_startproc; .cfi_def_cfa %rbp, 16;"
        ".cfi_offset %rbp, -16;" SPIN ".cfi_endproc; spin_without_tables:" SPIN);

static void spin_on_garbage(void) {
    uintptr_t garbage[WORDS];
    for (int i = 0; i < WORDS; i++) {
        uintptr_t random = (uintptr_t)rand_r(&seed);
        const uintptr_t choices[] = {(uintptr_t)flickering + random % REGION_BYTES / 8 * 8,
                                     library_code + random % 256,
                                     (uintptr_t)qsort + random % 100000,
                                     (uintptr_t)spin_on_garbage + random % 1000,
                                     (uintptr_t)garbage - 1024 + random % 256 * 8,
                                     random * 0x9e3779b97f4a7c15 >> random % 64};
        garbage[i] = choices[rand_r(&seed) % 6];
    }
    (rand_r(&seed) % 2 ? spin_with_wrong_tables : spin_without_tables)(garbage);
}

static char *map(char *address, int protection) {
    return mmap(address, REGION_BYTES, protection,
                MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);
}

static void spin_on_a_fibre(void) {
    ucontext_t scheduler, fibre;
    getcontext(&fibre);
    fibre.uc_stack = (stack_t){.ss_sp = map(NULL, PROT_READ | PROT_WRITE), .ss_size = REGION_BYTES};
    fibre.uc_link = &scheduler;
    makecontext(&fibre, spin_on_garbage, 0);
    swapcontext(&scheduler, &fibre);
    munmap(fibre.uc_stack.ss_sp, REGION_BYTES);
}

static void *take_things_away(void *name) {
    while (!is_done) {
        void *library = dlopen(name, RTLD_NOW);
        expect(library != NULL, "a library");
        library_code = (uintptr_t)dlsym(library, "work");
        for (int i = 0; i < 20; i++)
            map(flickering, i % 2 ? PROT_NONE : PROT_READ);
        dlclose(library);
    }
    return NULL;
}

int main(int count, char **words) {
    expect(count == 3, "two arguments");
    seed = (unsigned)strtoul(words[1], NULL, 10);
    flickering = map(NULL, PROT_NONE);
    pthread_t thread;
    pthread_create(&thread, NULL, take_things_away, words[2]);
    while (cpu_seconds() < 1) {
        spin_on_garbage();
        spin_on_a_fibre();
    }
    is_done = true;
    pthread_join(thread, NULL);
    puts("survived");
}
