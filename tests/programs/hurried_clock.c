/* A preload. Once there is a file `finishing`, each sleep of a child that shares our memory, as the
 * one that waits for Headroom's helpers does, puts the clock forward by half a second. At exit it
 * prints the sum. */
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long process;
static _Atomic long halves;

static __attribute__((constructor)) void on_load(void) { process = syscall(SYS_getpid); }

static __attribute__((destructor)) void on_exit_print(void) {
    if (halves)
        printf("waited %ld\n", halves / 2);
}

int nanosleep(const struct timespec *length, struct timespec *left) {
    halves += syscall(SYS_getpid) != process && access("finishing", F_OK) == 0;
    return (int)syscall(SYS_nanosleep, length, left);
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_MONOTONIC)
        time->tv_sec += halves / 2;
    return result;
}
