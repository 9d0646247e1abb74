/* Leaves known amounts of CPU time to child processes.
 *
 *   children SCENARIO
 */
#include "burn.h"
#include "nap.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

BURNER(in_parent)
BURNER(in_child)

static pid_t start_child(double seconds) {
    pid_t child = fork();
    expect(child >= 0, "fork");
    if (child == 0) {
        in_child(seconds);
        _exit(0);
    }
    return child;
}

static void wait_for_all(void) {
    while (wait(NULL) > 0) {
    }
}

static void none(void) { in_parent(0.3); }

static void workers(void) {
    start_child(0.2);
    start_child(0.2);
    wait_for_all();
}

static void grandchild(void) {
    if (fork() == 0) {
        start_child(0.2);
        in_child(0.2);
        wait_for_all();
        _exit(0);
    }
    wait_for_all();
}

/* As a pool's worker does, it outlives its work, and the kernel has told its parent nothing. */
static void never_waited_for(void) {
    int done[2], parent_lives[2];
    char byte = 0;
    expect(pipe(done) == 0 && pipe(parent_lives) == 0, "pipe");
    if (fork() == 0) {
        close(parent_lives[1]);
        in_child(0.4);
        _exit(write(done[1], &byte, 1) != 1 || read(parent_lives[0], &byte, 1) != 0);
    }
    expect(read(done[0], &byte, 1) == 1, "the child's word");
}

/* Its parent ends at once, so the kernel never adds its time to ours. */
static void orphan(void) {
    int lives[2];
    char byte = 0;
    expect(pipe(lives) == 0, "pipe");
    if (fork() == 0) {
        setsid();
        start_child(0.4);
        _exit(0);
    }
    close(lives[1]);
    wait_for_all();
    expect(read(lives[0], &byte, 1) == 0, "the daemon's end");
}

static void ignored(void) {
    signal(SIGCHLD, SIG_IGN);
    workers();
}

static void a_third(void) {
    start_child(0.2);
    wait_for_all();
    in_parent(0.4);
}

/* The team idles while the child works, which no change to the parent's own code would mend. */
static void between_regions(void) {
#pragma omp parallel
    in_parent(0.15);
    start_child(0.2);
    wait_for_all();
#pragma omp parallel
    in_parent(0.15);
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {{"none", none},
                                                {"workers", workers},
                                                {"grandchild", grandchild},
                                                {"never-waited-for", never_waited_for},
                                                {"orphan", orphan},
                                                {"ignored", ignored},
                                                {"a-third", a_third},
                                                {"between-regions", between_regions},
                                                {NULL, NULL}};
    play(scenarios, argc > 1 ? argv[1] : "");
    return 0;
}
