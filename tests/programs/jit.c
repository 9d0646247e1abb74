/* Generates two counting loops, and runs the first for 0.3 s and the second for 0.1 s. The argument
 * says how it announces them in perf's map file, whose name it prints. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "burn.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { PAGE = 4096, APART = 64 };

/* dec rdi; jnz back; ret */
static const unsigned char LOOP[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
/* push rbp; mov rbp, rsp; call rdi; pop rbp; ret */
static const unsigned char CALL[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};

static char path[64];
static const char *way;

static int is(const char *name) { return strcmp(way, name) == 0; }

static void announce(const char *mode, const char *format, const char *code, const char *name) {
    FILE *map = fopen(path, mode);
    fprintf(map, format, (unsigned long)code, sizeof CALL, name);
    fclose(map);
}

static void append(const char *code, const char *name) {
    announce("a", "%lx %zx %s\n", code, name);
}

__attribute__((noinline)) void run(const char *code, double seconds) {
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        ((void (*)(long))code)(1000000);
}

static void write_rubbish(const char *code) {
    FILE *map = fopen(path, "a");
    unsigned long start = (unsigned long)code;
    fprintf(map, "\n\nwords\n%lx\n%lx 8\n%lx -8 negative\n%lx 0 empty\n", start, start, start,
            start);
    fprintf(map, "%lx ffffffffffffffff wraps\n1%016lx 8 overflows\n", start, start);
    fprintf(map, "10 10 %0*d %lx 8 inside_long_line\n", 100000, 0, start);
    for (unsigned i = 0, state = 1; i < 100000; i++)
        fputc((int)((state = state * 1664525 + 1013904223) >> 24), map);
    fputc('\n', map);
    fclose(map);
}

static void write_many(void) {
    FILE *map = fopen(path, "a");
    if (ftruncate(fileno(map), 20L << 30) != 0) /* A hole, which takes no room. */
        exit(2);
    for (unsigned long i = 0; i < 400000; i++)
        fprintf(map, "\n%lx 40 filler_%lu", 0x10000000 + i * 0x40, i);
    fputc('\n', map);
    fclose(map);
}

static void before_running(const char *first, const char *second, int rank) {
    if (is("huge"))
        write_many();
    if (is("pipe"))
        mkfifo(path, 0600);
    if (is("untidy")) {
        announce("a", " 0x%016lX\t0X%zX  %s \r\n", first, "first_kernel");
        announce("a", "%lx %zx %s", second, "second_kernel");
    } else if (is("odd names")) {
        append(first, "JS:*a b;c \"<x>\" \033[31m\xff");
    } else if (!is("pipe") && !is("late")) {
        append(first, "first_kernel");
        if (first != second && !is("rewritten"))
            append(second, rank == 0 ? "second_kernel" : "only_on_rank_1");
    }
    if (is("rubbish"))
        write_rubbish(first);
    if (is("stale"))
        utimensat(AT_FDCWD, path, (struct timespec[]){{1000, 0}, {1000, 0}}, 0);
}

static void in_library(void) {
    static char block[1 << 20];
    for (double end = cpu_seconds() + 0.1; cpu_seconds() < end;)
        __asm__ volatile("" ::"r"(memset(block, 1, sizeof block)) : "memory");
}

/* Works while the interrupted address looks like one that Headroom makes up for a name. */
static void forge_address(int number, siginfo_t *information, void *context) {
    (void)number, (void)information;
    volatile greg_t *slot = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP], real = *slot;
    *slot = 1L << 50 | 0xfff0L << 32 | 0x1000;
    for (double end = cpu_seconds() + 0.1; cpu_seconds() < end;)
        continue;
    *slot = real;
}

int main(int count, char **arguments) {
    int rank = 0;
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    way = arguments[count - 1];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    puts(path);
    fflush(stdout);
    unlink(path);
    char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *first = page + (long)rank * APART, *second = is("reused") ? first : page + PAGE / 2;
    memcpy(first, LOOP, sizeof LOOP);
    memcpy(second, is("calling") ? CALL : LOOP, is("calling") ? sizeof CALL : sizeof LOOP);
    mprotect(page, PAGE, PROT_READ | PROT_EXEC);

    before_running(first, second, rank);
    if (is("forged")) {
        sigaction(SIGUSR1,
                  &(struct sigaction){.sa_sigaction = forge_address, .sa_flags = SA_SIGINFO}, NULL);
        raise(SIGUSR1);
    }
    run(first, 0.3);
    if (is("reused") || is("rewritten"))
        announce(is("reused") ? "a" : "w", "%lx %zx %s\n", second, "second_kernel");
    if (is("calling"))
        ((void (*)(void (*)(void)))second)(in_library);
    else
        run(second, 0.1);
    if (is("late")) {
        append(first, "first_kernel");
        append(second, "second_kernel");
    }
    if (is("killed")) {
        usleep(2200000); /* Past a save. */
        raise(SIGKILL);
    }
#ifdef WITH_MPI
    MPI_Finalize();
#endif
}
