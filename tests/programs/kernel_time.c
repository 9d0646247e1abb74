/* Time that looks useful but goes to the kernel, in known amounts. */
#define _GNU_SOURCE
#include "burn.h"
#include "nap.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

enum { PAGE = 4096, BYTES = 1 << 20 };
static volatile int after_call; /* Keeps a call from becoming a jump. */

BURNER(compute)

/* The loop is one store to a page, so nearly all its time is the faults'. */
static KEPT void touch(double seconds) {
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
        volatile char *pages =
            mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int at = 0; at < BYTES; at += PAGE)
            pages[at] = 1;
        munmap((void *)pages, BYTES);
    }
}

static KEPT void draw(double seconds) {
    static char numbers[1 << 16];
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        expect(getrandom(numbers, sizeof numbers, 0) > 0, "getrandom");
}

static KEPT void rest(void) { after_call = usleep(10000); }

static KEPT void fetch(int file) {
    char byte;
    expect(read(file, &byte, 1) == 1, "read"); /* fetch */
}

/* 0.2 s in `rest` and 0.4 s in `fetch`. */
static KEPT void wait_for_child(void) {
    enum { BYTES_SENT = 20 };
    mkfifo("slow.fifo", 0600);
    int file = open("slow.fifo", O_RDWR);
    if (fork() == 0) {
        for (int i = 0; i < BYTES_SENT; i++)
            if (usleep(30000) != 0 || write(file, "x", 1) != 1)
                break;
        _exit(0);
    }
    for (int i = 0; i < BYTES_SENT; i++) {
        rest();
        fetch(file);
    }
}

static void everything(void) {
    compute(0.4);
    touch(0.4);
    draw(0.4);
    wait_for_child();
}

static void never_blocks(void) { compute(0.3); }

/* Files in /proc belong to root once a process is not dumpable, which a new user id makes it too.
 */
static void hidden(void) {
    enum { NOBODY = 65534 };
    bool is_root = geteuid() == 0;
    expect(is_root ? seteuid(NOBODY) == 0 : prctl(PR_SET_DUMPABLE, 0) == 0, "hiding");
    compute(0.05);
    nap(300);
    expect(!is_root || seteuid(0) == 0, "seteuid");
    prctl(PR_SET_DUMPABLE, 1);
}

static void scratch_files(void) {
    for (double end = cpu_seconds() + 0.5; cpu_seconds() < end;) {
        char name[] = "scratch-XXXXXX";
        int file = mkstemp(name);
        expect(file >= 0 && close(file) == 0 && unlink(name) == 0, "mkstemp");
    }
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static KEPT void *queue_up(void *unused) {
    pthread_mutex_lock(&mutex); /* queue_up */
    nap(100);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void queueing(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, queue_up, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {
        {"everything", everything},       {"never-blocks", never_blocks}, {"hidden", hidden},
        {"scratch-files", scratch_files}, {"queueing", queueing},         {0}};
    play(scenarios, argc > 1 ? argv[1] : "");
    return after_call;
}
