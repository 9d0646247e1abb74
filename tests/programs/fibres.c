/* Programs with little stack, or with an alternate signal stack of their own. */
#include "burn.h"
#include "nap.h"

#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <ucontext.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

void headroom_runtime_phase_begin(const char *name) __attribute__((weak));
void headroom_runtime_phase_end(const char *name) __attribute__((weak));

enum { PAINT = 0x5a, LARGE = 1 << 20 };

BURNER(work)

static stack_t painted_stack(size_t size) {
    enum { GUARD = 1 << 16 };
    char *memory = mmap(NULL, GUARD + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    expect(mprotect(memory + GUARD, size, PROT_READ | PROT_WRITE) == 0, "a stack");
    return (stack_t){.ss_sp = memset(memory + GUARD, PAINT, size), .ss_size = size};
}

static size_t bytes_used(stack_t stack) {
    size_t untouched = 0;
    while (untouched < stack.ss_size && ((char *)stack.ss_sp)[untouched] == PAINT)
        untouched++;
    return stack.ss_size - untouched;
}

/* Prints how much of a fibre's stack the function takes. */
static void gauge(const char *name, void (*function)(void)) {
    static ucontext_t scheduler, fibre;
    stack_t stack = painted_stack(LARGE);
    getcontext(&fibre);
    fibre.uc_stack = stack;
    fibre.uc_link = &scheduler;
    makecontext(&fibre, function, 0);
    swapcontext(&scheduler, &fibre);
    printf("%s %zu\n", name, bytes_used(stack));
}

static void compute(void) { work(0.2); }
static void *compute_in_thread(void *unused) {
    gauge("thread", compute);
    return unused;
}

static void regions(void) {
    for (int i = 0; i < 300; i++) {
#pragma omp parallel num_threads(2)
        {
#pragma omp barrier
        }
    }
}

static void phase(void) {
    if (headroom_runtime_phase_begin) {
        headroom_runtime_phase_begin("phase");
        headroom_runtime_phase_end("phase");
    }
}

static void *library;
static void unload(void) { dlclose(library); }

#ifdef WITH_MPI
static void barrier(void) { MPI_Barrier(MPI_COMM_SELF); }
static void pause_and_resume(void) {
    MPI_Pcontrol(0);
    MPI_Pcontrol(1);
}
#endif

static void first_calls(void) {
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
    gauge("barrier", barrier);
    gauge("pause", pause_and_resume);
#endif
    gauge("regions", regions);
    gauge("phase", phase);
    library = dlopen("libresolv.so.2", RTLD_NOW);
    gauge("unload", unload);
    gauge("samples", compute);
    pthread_t thread;
    pthread_create(&thread, NULL, compute_in_thread, NULL);
    pthread_join(thread, NULL);
#ifdef WITH_MPI
    MPI_Finalize();
#endif
}

static bool has_no_signal_stack(void) {
    stack_t now;
    return sigaltstack(NULL, &now) == 0 && now.ss_flags == SS_DISABLE && !now.ss_sp && !now.ss_size;
}

static void disable_signal_stack(void) {
    expect(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0, "disabling");
    expect(has_no_signal_stack(), "none after disabling");
}

static void handle(void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR1, NULL, &action);
    expect(sigisemptyset(&action.sa_mask) && !sigismember(&action.sa_mask, SIGURG), "its mask");
}

static void busy_handler(int number) { work(number ? 0.1 : 0); }
static void brief_handler(int number) { work(number ? 1e-6 : 0); }

static void own_signal_stack(void) {
    stack_t own = painted_stack(1 << 16), before;
    expect(has_no_signal_stack(), "none at first");
    expect(sigaltstack(&own, &before) == 0 && before.ss_flags == SS_DISABLE, "none before");
    expect(sigaltstack(NULL, &before) == 0 && before.ss_sp == own.ss_sp, "its own");
    handle(brief_handler);
    raise(SIGUSR1);
    size_t one_frame = bytes_used(own);
    expect(one_frame > 0, "the handler runs on it");
    handle(busy_handler);
    raise(SIGUSR1);
    work(0.2);
    expect(bytes_used(own) < one_frame + 512, "never more than one frame on it");
    disable_signal_stack();
    munmap(own.ss_sp, own.ss_size);
    gauge("samples", compute);
}

static void change_stack_in_handler(int number) {
    stack_t own = painted_stack(1 << 16);
    expect(number && has_no_signal_stack(), "none in the handler");
    expect(sigaltstack(&own, NULL) == 0, "installing in a handler");
    disable_signal_stack();
}

static void no_signal_stack(void) {
    handle(change_stack_in_handler);
    raise(SIGUSR1);
    work(0.4);
}

static sigjmp_buf way_out;
static void jumping_handler(int number) { siglongjmp(way_out, number); }

static void handler_jumps_out(void) {
    handle(jumping_handler);
    if (!sigsetjmp(way_out, 0))
        raise(SIGUSR1);
    work(0.4);
}

/* Some timers fall due just while the signal has its default action, which is to ignore it. */
static void default_action_again_and_again(void) {
    while (clock() < CLOCKS_PER_SEC / 5)
        for (int i = 0; i < 100; i++)
            signal(SIGURG, SIG_DFL);
    work(0.2);
}

static void unfit(stack_t stack) {
    expect(sigaltstack(&stack, NULL) == 0, "installing");
    work(0.1);
    expect(bytes_used(stack) == 0, "untouched");
    disable_signal_stack();
    work(0.2);
}

static void tiny_signal_stack(void) { unfit(painted_stack(4096)); }

static void local_signal_stack(void) {
    char local[1 << 16];
    unfit((stack_t){.ss_sp = memset(local, PAINT, sizeof local), .ss_size = sizeof local});
}

/* As coroutine libraries do, which go on using what a handler left on the stack. */
static void momentary_signal_stacks(void) {
    stack_t stack = painted_stack(1 << 14);
    for (int i = 0; i < 200; i++) {
        sigaltstack(&stack, NULL);
        work(0.001);
        disable_signal_stack();
    }
    expect(bytes_used(stack) == 0, "untouched");
}

// NOLINTNEXTLINE(misc-no-recursion)
static int descend(const volatile char *above) {
    volatile char frame[1024] = {*above};
    return *above ? descend(frame) + frame[1] : 0;
}

static void overflow(void) { descend("deeper"); }

int main(int count, char **words) {
    static const struct scenario scenarios[] = {
        {"first-calls", first_calls},     {"own", own_signal_stack},
        {"none", no_signal_stack},        {"resets-signal", default_action_again_and_again},
        {"jumps-out", handler_jumps_out}, {"tiny", tiny_signal_stack},
        {"local", local_signal_stack},    {"momentary", momentary_signal_stacks},
        {"overflow", overflow},           {NULL, NULL}};
    play(scenarios, count > 1 ? words[1] : "");
}
