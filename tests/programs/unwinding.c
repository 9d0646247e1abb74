/* Spends a tenth of a second under each kind of frame that is hard to unwind. Each function that
 * main calls is named for its kind. Its arguments are two builds of plugin.c. */
#include "burn.h"
#include "nap.h"

#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#define SECONDS 0.1
#define KEPT __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")
#define FOR_A_WHILE(times)                                                                         \
    for (double end = cpu_seconds() + SECONDS; cpu_seconds() < end;)                               \
        for (int turn = 0; turn < (times); turn++)

BURNER(burn)

KEPT void leaf(void) {
    burn(SECONDS);
    NO_TAIL_CALL();
}

KEPT void handler(int number) {
    (void)number;
    leaf(); // NOLINT(bugprone-signal-handler,cert-sig30-c)
    NO_TAIL_CALL();
}

KEPT void signal_frame(void) {
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    NO_TAIL_CALL();
}

/* Built with -fno-builtin, so that about half of the time is in the stub. */
KEPT void plt_stub(void) {
    FOR_A_WHILE(100000) {
        long value = turn;
        __asm__ volatile("" : "+r"(value));
        value = labs(value);
        __asm__ volatile("" : "+r"(value));
    }
}

KEPT void vdso(void) {
    struct timespec now;
    FOR_A_WHILE(1000)
    clock_gettime(CLOCK_MONOTONIC, &now);
}

/* gcc describes such a frame with DWARF expressions, and clang keeps its base in rbx. */
KEPT void realigned(int bytes) {
    _Alignas(256) volatile char aligned[256];
    volatile char *more = alloca((size_t)bytes);
    aligned[0] = more[0] = 1;
    leaf();
    aligned[1] = more[0];
}

static int compare(const void *a, const void *b) {
    leaf();
    return *(const int *)a - *(const int *)b;
}

KEPT void callback(void) {
    qsort((int[]){2, 1}, 2, sizeof(int), compare);
    NO_TAIL_CALL();
}

/* As a BLAS kernel is written: no tables, and data in the frame pointer. */
void kernel(void);
__asm__(".text; .globl kernel; .type kernel, @function; kernel:"
        "push %rbp; push %rbx; sub $200, %rsp; mov $200000, %ebp;"
        "1: dec %ebp; jnz 1b;"
        "add $200, %rsp; pop %rbx; pop %rbp; ret; .size kernel, .-kernel");

KEPT void without_tables(void) {
    FOR_A_WHILE(1)
    kernel();
}

KEPT void generated(void) {
    /* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
    static const unsigned char bytes[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
    char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code + 64, bytes, sizeof bytes);
    expect(mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0, "executable memory");
    ((void (*)(void (*)(void)))(code + 64))(leaf);
    munmap(code, 4096);
}

// NOLINTBEGIN(misc-no-recursion)
KEPT void descend(int levels) {
    levels ? descend(levels - 1) : leaf();
    NO_TAIL_CALL();
}

KEPT void deep(void) {
    descend(100000);
    NO_TAIL_CALL();
}

/* No cycle repeats, as in a search or a parser. */
void pong(int levels, unsigned random);
KEPT void ping(int levels, unsigned random) {
    random = random * 1103515245 + 12345;
    levels ? (random >> 16 & 1 ? ping : pong)(levels - 1, random) : leaf();
    NO_TAIL_CALL();
}

KEPT void pong(int levels, unsigned random) {
    random = random * 69069 + 1;
    levels ? (random >> 16 & 1 ? ping : pong)(levels - 1, random) : leaf();
    NO_TAIL_CALL();
}
// NOLINTEND(misc-no-recursion)

KEPT void tangled(void) {
    ping(5000, 1);
    NO_TAIL_CALL();
}

/* The kernel does not tell a blocked thread's frame pointer, which this frame's rule needs. */
KEPT void sleeps(int bytes) {
    volatile char *more = alloca((size_t)bytes);
    more[0] = 1;
    nap(100);
    NO_TAIL_CALL();
}

KEPT void tail_call(int bytes) { sleeps(bytes + 1); }

static jmp_buf way_out;

__attribute__((noreturn, noinline)) void never_returns(void) {
    leaf();
    longjmp(way_out, 1);
}

/* Its return address lies beyond its end. */
KEPT void ends_in_a_call(void) { never_returns(); }

KEPT void fibre(void) {
    leaf();
    NO_TAIL_CALL();
}

static void run_fibre(void) {
    enum { BYTES = 1 << 16 };
    ucontext_t scheduler, context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = malloc(BYTES), .ss_size = BYTES};
    context.uc_link = &scheduler;
    makecontext(&context, fibre, 0);
    swapcontext(&scheduler, &context);
    free(context.uc_stack.ss_sp);
}

KEPT void *thread(void *unused) {
    leaf();
    NO_TAIL_CALL();
    return unused;
}

/* The second library takes the place of the first. */
KEPT void unloaded(const char *name) {
    void *library = dlopen(name, RTLD_NOW);
    expect(library != NULL, "a library");
    ((void (*)(double))dlsym(library, "work"))(3 * SECONDS);
    dlclose(library);
}

int main(int count, char **words) {
    signal_frame();
    plt_stub();
    vdso();
    realigned(count);
    callback();
    without_tables();
    generated();
    deep();
    tangled();
    if (!setjmp(way_out))
        ends_in_a_call();
    tail_call(count);
    run_fibre();
    pthread_t handle;
    pthread_create(&handle, NULL, thread, NULL);
    pthread_join(handle, NULL);
    for (int i = 1; i < count; i++)
        unloaded(words[i]);
}
