/* Prints all that a process can see of its own state, at several stages of its life, as lines of
 * stage, item and value between tabs. It first gives much of that state unusual values, before any
 * library's constructor runs. Built plain, with OpenMP or with WITH_MPI. */
#include "burn.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>
#include <xmmintrin.h>
#ifdef _OPENMP
#include <omp.h>
#endif
#ifdef WITH_MPI
#include <mpi.h>
#endif

BURNER(work)

#define LENGTH(array) (sizeof(array) / sizeof *(array))

static const char *stage;
static volatile sig_atomic_t deliveries[NSIG];
static char *first_environment[4096];

static __attribute__((format(printf, 2, 3))) void show(const char *item, const char *format, ...) {
    va_list values;
    va_start(values, format);
    printf("%s\t%s\t", stage, item);
    vprintf(format, values);
    putchar('\n');
    va_end(values);
}

static const char *numbered(const char *item, int number) {
    static char text[64];
    snprintf(text, sizeof text, "%s %d", item, number);
    return text;
}

static unsigned long bits_of(const sigset_t *set) {
    unsigned long bits = 0;
    for (int number = 1; number < NSIG; number++)
        bits |= (unsigned long)(sigismember(set, number) == 1) << (number - 1);
    return bits;
}

/* Addresses change from run to run. */
static const char *owner_of(sighandler_t handler) {
    Dl_info module;
    if (handler == SIG_DFL || handler == SIG_IGN)
        return handler == SIG_DFL ? "default" : "ignored";
    return dladdr((void *)handler, &module) ? module.dli_fname : "unknown";
}

static void show_signals(void) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            show(numbered("signal", number), "%s, flags %x, mask %lx", owner_of(action.sa_handler),
                 action.sa_flags, bits_of(&action.sa_mask));
    }
    sigset_t set;
    pthread_sigmask(SIG_BLOCK, NULL, &set);
    show("signal mask", "%lx", bits_of(&set));
    sigpending(&set);
    show("pending signals", "%lx", bits_of(&set));
    stack_t stack;
    sigaltstack(NULL, &stack);
    show("sigaltstack", "flags %x, size %zu", stack.ss_flags, stack.ss_size);
    for (int which = ITIMER_REAL; which <= ITIMER_PROF; which++) {
        struct itimerval timer;
        getitimer(which, &timer);
        show(numbered("itimer", which), "every %ld s, running %d", timer.it_interval.tv_sec,
             timer.it_value.tv_sec > 0);
    }
}

static void show_children(void) {
    siginfo_t child = {0};
    show("SIGCHLD deliveries", "%d", deliveries[SIGCHLD]);
    show("has a child to wait for", "%d",
         waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0);
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    show("children used resources", "%d", usage.ru_minflt > 0);
}

static void show_kernel_settings(void) {
    for (int which = 0; which < RLIMIT_NLIMITS; which++) {
        struct rlimit limit;
        getrlimit(which, &limit);
        show(numbered("rlimit", which), "%lu %lu", limit.rlim_cur, limit.rlim_max);
    }
    static const int returned[] = {PR_GET_DUMPABLE,     PR_GET_KEEPCAPS,   PR_GET_SECCOMP,
                                   PR_GET_NO_NEW_PRIVS, PR_GET_TIMERSLACK, PR_GET_THP_DISABLE,
                                   PR_GET_SECUREBITS,   PR_MCE_KILL_GET};
    for (size_t i = 0; i < LENGTH(returned); i++)
        show(numbered("prctl", returned[i]), "%d", prctl(returned[i], 0L, 0L, 0L, 0L));
    static const int stored[] = {PR_GET_PDEATHSIG, PR_GET_CHILD_SUBREAPER, PR_GET_TSC};
    for (size_t i = 0; i < LENGTH(stored); i++) {
        int value = -1;
        prctl(stored[i], &value);
        show(numbered("prctl", stored[i]), "%d", value);
    }
    char text[4096] = "";
    prctl(PR_GET_NAME, text);
    show("thread name", "%s", text);
    show("folder", "%s", getcwd(text, sizeof text));
    mode_t mask = umask(0);
    umask(mask);
    show("umask", "%o", mask);
    show("personality", "%x", personality(0xffffffff));
}

static void show_scheduling(void) {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    show("affinity", "%d CPUs, %lx", CPU_COUNT(&allowed), allowed.__bits[0]);
    show("scheduling", "policy %d, nice %d, I/O %ld", sched_getscheduler(0),
         getpriority(PRIO_PROCESS, 0), syscall(SYS_ioprio_get, 1L, 0L));
    int policy = -1, state = 0, type = 0;
    syscall(SYS_get_mempolicy, &policy, NULL, 0L, NULL, 0L);
    show("memory policy", "%d", policy);
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &state);
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type);
    show("cancellation", "%d %d", state, type);
}

static int entries_of(const char *path) {
    DIR *folder = opendir(path);
    int count = -2;
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

static void show_resources(void) {
    int low = 0;
    for (int number = 0; number < 512; number++)
        low += fcntl(number, F_GETFD) >= 0;
    show("low descriptors", "%d", low);
    show("descriptors", "%d", entries_of("/proc/self/fd"));
    int inherited = 0;
    for (int number = 0; number < 8192; number++)
        inherited += fcntl(number, F_GETFD) == 0;
    show("descriptors that exec keeps", "%d", inherited);
    for (int number = 0; number <= STDERR_FILENO; number++)
        show(numbered("flags of descriptor", number), "%x", fcntl(number, F_GETFL));
    show("threads", "%d", entries_of("/proc/self/task"));
    pthread_key_t key;
    pthread_key_create(&key, NULL);
    pthread_key_delete(key);
    show("thread keys", "%u", key);
}

/* Launchers set other values in each run, so this shows what became of each variable. */
static void show_environment(void) {
    for (char **entry = environ; *entry; entry++) {
        char **first = first_environment, item[256];
        while (*first && strcmp(*first, *entry) != 0)
            first++;
        snprintf(item, sizeof item, "variable %.*s", (int)strcspn(*entry, "="), *entry);
        show(item, *first ? "as at the start" : "set since");
    }
}

/* Each look takes the next value of sequences that any other caller would advance. */
static void show_c_library(void) {
    show("random", "%ld", random());
    show("lrand48", "%ld", lrand48());
    const char *token = strtok(NULL, " ");
    show("strtok", "%s", token ? token : "nothing");
    show("getopt", "%d %d", optind, opterr);
    show("locale", "%s, global %d", setlocale(LC_ALL, NULL), uselocale(NULL) == LC_GLOBAL_LOCALE);
    show("time zone", "%s", tzname[0]);
    show("streams", "wide %d %d, stderr's buffer %zu, errors %d %d", fwide(stdin, 0),
         fwide(stderr, 0), __fbufsize(stderr), ferror(stdout), ferror(stderr));
    static const char *const foreign[] = {"PAPI_start", "pfm_initialize", "H5open",
                                          "hwloc_topology_init"};
    for (size_t i = 0; i < LENGTH(foreign); i++)
        show(foreign[i], "in the global scope %d", dlsym(RTLD_DEFAULT, foreign[i]) != NULL);
}

/* What any call may overwrite, set anew before each stage. */
static void set_traps(void) {
    (void)!dlsym(RTLD_DEFAULT, "the_programs_failed_lookup");
    feclearexcept(FE_ALL_EXCEPT);
    errno = EXDEV;
}

static void look(const char *name) {
    int error = errno;
    fenv_t floating_point;
    fegetenv(&floating_point);
    unsigned sse = _mm_getcsr();
    const char *loader_error = dlerror();
    stage = name;
    show("errno", "%d", error);
    show("dlerror", "%s", loader_error ? loader_error : "none");
    show("floating-point modes", "%x %x", floating_point.__control_word, sse & ~_MM_EXCEPT_MASK);
    unsigned flags = (floating_point.__status_word | sse) & FE_ALL_EXCEPT;
    show("floating-point exceptions", "%x", flags & ~FE_INEXACT);
    show("inexact flag", "%x", flags & FE_INEXACT);
    show_signals();
    show_children();
    show_kernel_settings();
    show_scheduling();
    show_resources();
    show_environment();
    show_c_library();
    fflush(stdout);
    set_traps();
}

/* Long enough for samples to arrive. */
static void work_and_look(const char *name) {
    work(0.03);
    look(name);
}

static void count_delivery(int number) { deliveries[number]++; }
static void look_at_exit(void) { look("exit"); }

static void set_signals(void) {
    static const int handled[] = {SIGPROF, SIGVTALRM, SIGALRM, SIGCHLD, SIGIO, SIGUSR1, SIGPIPE};
    struct sigaction action = {.sa_handler = count_delivery, .sa_flags = SA_RESTART};
    sigaddset(&action.sa_mask, SIGHUP);
    for (size_t i = 0; i < LENGTH(handled); i++)
        sigaction(handled[i], &action, NULL);
    sigaction(SIGRTMIN + 2, &action, NULL); /* PAPI's signal for overflows. */
    signal(SIGHUP, SIG_IGN);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR2);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    raise(SIGUSR2);
    for (int which = ITIMER_REAL; which <= ITIMER_PROF; which++)
        setitimer(which, &(struct itimerval){{1000 + which, 0}, {1000, 0}}, NULL);
}

static void set_state(int count, char **arguments, char **environment) {
    (void)count, (void)arguments;
    for (size_t i = 0; environment[i] && i + 1 < LENGTH(first_environment); i++)
        first_environment[i] = strdup(environment[i]);
    static char tokens[] = "0 1 2 3 4 5 6 7 8 9";
    (void)!strtok(tokens, " ");
    srandom(12);
    srand48(12);
    set_signals();
    umask(027);
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max < 1024 ? files.rlim_max : 1024;
    setrlimit(RLIMIT_NOFILE, &files);
    fesetround(FE_TOWARDZERO);
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    atexit(look_at_exit); /* The first to be registered runs last. */
    set_traps();
}

static __attribute__((used, section(".preinit_array"))) __typeof__(&set_state) early = set_state;

static void *in_thread(void *unused) {
    look("thread start");
    work_and_look("thread");
    return unused;
}

int main(void) {
    look("start");
    setlocale(LC_ALL, "C.UTF-8");
    set_traps();
#ifdef WITH_MPI
    int one = 1, sum = 0, provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    look("MPI_Init");
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    look("MPI_Allreduce");
#endif
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
    for (int turn = 0; turn < 2; turn++) {
        if (omp_get_thread_num() == turn)
            work_and_look(turn ? "worker" : "region");
#pragma omp barrier
    }
    look("after the region");
#endif
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    work_and_look("work");
#ifdef WITH_MPI
    MPI_Finalize();
    look("MPI_Finalize");
#endif
    return 0;
}
