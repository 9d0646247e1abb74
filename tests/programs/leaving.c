/* Ways for an OpenMP program to end other than by returning from main. The arguments are played in
 * turn. */
#include "nap.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static void region(long milliseconds) {
#pragma omp parallel
    nap(milliseconds);
}

/* Long enough for a spool. */
static void long_region(void) { region(1300); }
static void short_region(void) { region(10); }

static void all_threads_exit(void) {
#pragma omp parallel num_threads(8)
    {
#pragma omp barrier
        exit(4);
    }
}

static pthread_barrier_t ready;

static void *exit_when_ready(void *unused) {
    pthread_barrier_wait(&ready);
    exit(0);
    return unused;
}

static void thread_exits_as_main_returns(void) {
    pthread_t thread;
    pthread_barrier_init(&ready, NULL, 2);
    pthread_create(&thread, NULL, exit_when_ready, NULL);
    pthread_barrier_wait(&ready);
}

static void region_in_exit_handler(void) { atexit(short_region); }
static void exits_at_once(void) { _exit(4); }
static void exits_quickly(void) { quick_exit(4); }

static void becomes_echo(void) {
    execlp("no-such-program", "no-such-program", NULL);
    execl("/no/such/program", "program", NULL);
    execlp("echo", "echo", "one", "two", NULL);
}

static void becomes_env(void) { execle("/usr/bin/env", "env", NULL, (char *[]){"A=1", NULL}); }

static void becomes_echo_by_folder(void) {
    execveat(open("/usr/bin", O_PATH), "echo", (char *[]){"echo", "three", NULL}, environ, 0);
}

/* The last two pass for programs until the kernel is asked. */
static void fails_to_exec(void) {
    static char too_long[1 << 20];
    memset(too_long, 'x', sizeof too_long - 1);
    expect(execl("/", "/", NULL) == -1 && errno == EACCES, "the error for a folder");
    expect(execl("/bin/sh", "sh", too_long, NULL) == -1 && errno == E2BIG, "the error for a word");
    close(open("empty", O_WRONLY | O_CREAT, 0700));
    expect(execl("empty", "empty", NULL) == -1 && errno == ENOEXEC, "the error for a file");
    unlink("empty");
}

static void child_of_vfork_exits(void) {
    // NOLINTBEGIN(*vfork,clang-analyzer-unix.Vfork): programs do this.
    if (vfork() == 0)
        exit(1);
    // NOLINTEND(*vfork,clang-analyzer-unix.Vfork)
    int status;
    expect(wait(&status) > 0 && WEXITSTATUS(status) == 1, "the child's status");
}

static void exits(void) { exit(4); }
static void becomes_daemon(void) { expect(daemon(1, 1) == 0, "daemon"); }
static void ends_only_thread(void) { syscall(SYS_exit, 4); }

static void empties_folder(void) { expect(system("rm -r ./*.spool-*") == 0, "rm"); }

static void leave_in_handler(int number) {
    if (number == SIGALRM)
        _exit(4);
    exit(4); // NOLINT(bugprone-signal-handler): programs do this.
}

/* The allocator of allocator_lock.c raises the signal while it holds its lock. */
static void exit_inside_malloc(int number) {
    signal(number, leave_in_handler);
    free(realloc(malloc(1), 1000 + (size_t)number));
    expect(0, "the signal");
}

static void exits_at_once_in_malloc(void) { exit_inside_malloc(SIGALRM); }
static void exits_in_malloc(void) { exit_inside_malloc(SIGUSR1); }

static void enters_namespace(void) {
    if (unshare(CLONE_NEWUSER) != 0)
        printf("unshare: %s\n", strerror(errno));
}

static void takes_own_descriptors(void) {
    for (int way = 0; way < 2; way++) {
        int ends[2];
        char byte;
        if (pipe2(ends, O_NONBLOCK) != 0 ||
            (way ? close_range(ends[1], ends[1], CLOSE_RANGE_UNSHARE)
                 : unshare(CLONE_FILES) || close(ends[1])) != 0 ||
            read(ends[0], &byte, 1) != 0)
            printf("no end of the pipe: %s\n", strerror(errno));
    }
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {{"long", long_region},
                                                {"short", short_region},
                                                {"all-exit", all_threads_exit},
                                                {"both-exit", thread_exits_as_main_returns},
                                                {"region-at-exit", region_in_exit_handler},
                                                {"_exit", exits_at_once},
                                                {"quick_exit", exits_quickly},
                                                {"echo", becomes_echo},
                                                {"env", becomes_env},
                                                {"execveat", becomes_echo_by_folder},
                                                {"vfork", child_of_vfork_exits},
                                                {"exit", exits},
                                                {"daemon", becomes_daemon},
                                                {"SYS_exit", ends_only_thread},
                                                {"failed-exec", fails_to_exec},
                                                {"empties-folder", empties_folder},
                                                {"_exit-in-malloc", exits_at_once_in_malloc},
                                                {"exit-in-malloc", exits_in_malloc},
                                                {"unshare", enters_namespace},
                                                {"unshare-files", takes_own_descriptors},
                                                {NULL, NULL}};
    for (int i = 1; i < count; i++)
        play(scenarios, arguments[i]);
    return 0;
}
