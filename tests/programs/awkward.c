/* Things that programs do and that a preloaded profiler may upset. Each scenario checks what it
 * would see without one, and the program then prints "done". */
#include "burn.h"
#include "nap.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

BURNER(work)

static volatile sig_atomic_t caught;
static void count_signal(int number) { caught += number != 0; }
static void exit_at_once(int number) { _exit(number); }
static void exit_in_order(int number) { exit(number); } /* NOLINT: unsafe, and common. */

static void *idle(void *unused) { return unused; }
static void *busy(void *unused) {
    work(0.05);
    return unused;
}

static void run_thread(void *(*body)(void *), size_t stack_bytes) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    expect(pthread_create(&thread, &attributes, body, NULL) == 0, "a thread starts");
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static void plain(void) {
    run_thread(busy, 1 << 20);
    int sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic)
    for (int i = 1; i <= 100; i++) {
#pragma omp task
        nap(0);
        sum += i;
    }
    expect(sum == 5050, "the sum");
}

static void sleeps(void) {
    for (int i = 0; i < 300; i++) {
        work(0.0005);
        expect(poll(NULL, 0, i % 2) == 0, "poll");
        expect(select(0, NULL, NULL, NULL, &(struct timeval){0, 100}) == 0, "select");
        expect(nanosleep(&(struct timespec){0, 100000}, NULL) == 0, "nanosleep");
    }
}

static void blocked(void) {
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    sigprocmask(SIG_BLOCK, &all, NULL);
    work(0.05);
    expect(sigtimedwait(&all, NULL, &(struct timespec){0}) < 0, "no signal to wait for");
    work(0.05);
    struct pollfd signals = {signalfd(-1, &all, 0), POLLIN, 0};
    expect(poll(&signals, 1, 0) == 0, "no signal to read");
    expect(ppoll(NULL, 0, &(struct timespec){0, 1000}, &none) == 0, "ppoll");
}

static void killed_in_ppoll(void) {
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    sigprocmask(SIG_BLOCK, &all, NULL);
    raise(SIGTERM);
    ppoll(NULL, 0, &(struct timespec){1, 0}, &none);
}

static char *guarded_page;
static void open_page(int number) {
    count_signal(number);
    mprotect(guarded_page, 4096, PROT_WRITE); /* NOLINT: a system call. */
}

static void handlers(void) {
    expect(signal(SIGTERM, count_signal) == SIG_DFL, "SIGTERM had no handler");
    raise(SIGTERM);
    struct sigaction before;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = open_page}, &before);
    expect(before.sa_handler == SIG_DFL, "SIGSEGV had no handler");
    guarded_page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *(volatile char *)guarded_page = 1;
    expect(caught == 2, "both handlers ran");
    signal(SIGPROF, count_signal);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {0, 10000}}, NULL);
    work(0.2);
    expect(caught == 3, "one SIGPROF");
}

static void takes_sigurg(void) {
    work(0.05);
    expect(signal(SIGURG, count_signal) == SIG_DFL, "SIGURG had no handler");
    work(0.1);
    raise(SIGURG);
    expect(caught == 1, "only our own SIGURG");
}

static void children(void) {
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0) {
            run_thread(i ? idle : busy, 1 << 20);
            if (i % 2)
                execlp("sh", "sh", "-c", "exit 7", NULL);
            exit(7);
        }
        int status = 0;
        waitpid(child, &status, 0);
        expect(WIFEXITED(status) && WEXITSTATUS(status) == 7, "the child's status");
    }
    expect(system("i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done") == 0, "system");
    work(0.1);
}

static void replaced(void) {
    work(0.05);
    execl("/proc/self/exe", "awkward", "plain", NULL);
    expect(0, "exec");
}

static void churn(void) {
    /* In batches, because on a busy machine each hand-over to a new thread takes a time slice. */
    enum { BATCH = 50 };
    for (int i = 0; i < 100000 / BATCH; i++) {
        pthread_t threads[BATCH];
        for (int j = 0; j < BATCH; j++)
            expect(pthread_create(&threads[j], NULL, idle, NULL) == 0, "a thread starts");
        for (int j = 0; j < BATCH; j++)
            pthread_join(threads[j], NULL);
    }
}

static void *contend(void *unused) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    work(0.002);
    nap(10);
    pthread_mutex_unlock(&lock);
    dlclose(dlopen("libm.so.6", RTLD_NOW));
    return unused;
}

/* Threads come, wait and go for long enough that a snapshot is taken among them. */
static void crowd(void) {
    enum { THREADS = 4 };
    for (int round = 0; round < 25; round++) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            pthread_create(&threads[i], NULL, contend, NULL);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
}

static void *busy_with_a_full_stack(void *unused) {
    volatile char filler[40 << 10];
    filler[0] = 0;
    plain();
    work(0.1);
    return filler[0] ? NULL : unused;
}

static void small_stacks(void) {
    run_thread(busy, (size_t)PTHREAD_STACK_MIN);
    run_thread(busy_with_a_full_stack, 64 << 10);
}

static void *forever(void *unused) {
    while (pause()) {
    }
    return unused;
}

static void cancels(void) {
    for (int i = 0; i < 200; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, forever, NULL);
        pthread_cancel(thread);
        pthread_join(thread, NULL);
    }
}

static void *outlive_main(void *unused) {
    work(0.1);
    puts("done");
    return unused;
}

static void main_exits(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, outlive_main, NULL);
    pthread_exit(NULL);
}

/* Forking and starting threads are where the profiler takes its locks. */
static void interrupted(void (*handler)(int)) {
    signal(SIGALRM, handler);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20000}}, NULL);
    for (;;)
        run_thread(idle, 1 << 16);
}
static void handler_exits(void) { interrupted(exit_in_order); }
static void handler_exits_at_once(void) { interrupted(exit_at_once); }

static void *take_over_descriptors(void *unused) {
    enum { FILES = 16 };
    work(0.02);
    closefrom(STDERR_FILENO);
    int files[FILES];
    for (int i = 0; i < FILES; i++) {
        char name[16];
        snprintf(name, sizeof name, "data%d", i);
        files[i] = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
        expect(pwrite(files[i], "mine", 4, 0) == 4, "a write");
    }
    work(0.1);
    for (int i = 0; i < FILES; i++)
        expect(lseek(files[i], 0, SEEK_CUR) == 0, "nobody else uses our files");
    return unused;
}

static void closes_all(void) {
    run_thread(take_over_descriptors, 1 << 20);
    for (int file = STDERR_FILENO; file < 16; file++)
        expect(lseek(file, 0, SEEK_CUR) == 0, "our files are still open");
}

static void german(void) {
    expect(setlocale(LC_ALL, "") && *localeconv()->decimal_point == ',', "a decimal comma");
    plain();
}

int main(int count, char **arguments) {
    expect(errno == 0, "errno starts at zero");
    static const struct scenario scenarios[] = {{"plain", plain},
                                                {"sleeps", sleeps},
                                                {"blocked", blocked},
                                                {"killed-in-ppoll", killed_in_ppoll},
                                                {"handlers", handlers},
                                                {"takes-sigurg", takes_sigurg},
                                                {"children", children},
                                                {"replaced", replaced},
                                                {"churn", churn},
                                                {"crowd", crowd},
                                                {"small-stacks", small_stacks},
                                                {"cancels", cancels},
                                                {"main-exits", main_exits},
                                                {"handler-exits", handler_exits},
                                                {"handler-exits-at-once", handler_exits_at_once},
                                                {"closes-all", closes_all},
                                                {"german", german},
                                                {NULL, NULL}};
    for (char *name = strtok(count > 1 ? arguments[1] : "", ","); name; name = strtok(NULL, ","))
        play(scenarios, name);
    puts("done");
    return 0;
}
