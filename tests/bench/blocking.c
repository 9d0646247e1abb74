/* Prints the CPU time that Headroom's own thread takes for 128 threads, after the first seconds.
 *
 *   blocking asleep|waking|busy
 */
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 128, FIRST_SECONDS = 4, MEASURED_SECONDS = 8 };

static void *asleep(void *unused) {
    pause();
    return unused;
}

/* It has run between any two visits, so each costs a look. */
static void *waking(void *unused) {
    while (usleep(20000) == 0)
        continue;
    return unused;
}

/* At the lowest priority, so that it leaves the machine to others. */
static void *busy(void *unused) {
    pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){0});
    for (volatile unsigned long turns = 1; turns; turns++)
        continue;
    return unused;
}

static void read_line(const char *task, const char *name, char line[64]) {
    char path[64];
    snprintf(path, sizeof path, "%s/%s", task, name);
    FILE *file = fopen(path, "r");
    if (!file || !fgets(line, 64, file))
        *line = '\0';
    if (file)
        fclose(file);
}

static void print_own_thread(void) {
    glob_t tasks;
    if (glob("/proc/self/task/*", 0, NULL, &tasks) != 0)
        return;
    for (size_t i = 0; i < tasks.gl_pathc; i++) {
        char line[64];
        read_line(tasks.gl_pathv[i], "comm", line);
        if (strcmp(line, "headroom\n") == 0) {
            read_line(tasks.gl_pathv[i], "schedstat", line);
            printf("own_ns %s", line);
        }
    }
    globfree(&tasks);
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    void *(*routine)(void *) = !strcmp(mode, "busy")     ? busy
                               : !strcmp(mode, "waking") ? waking
                                                         : asleep;
    pthread_t thread;
    for (int i = 1; i < THREADS; i++)
        if (pthread_create(&thread, NULL, routine, NULL) != 0)
            return 1;
    sleep(FIRST_SECONDS);
    print_own_thread();
    sleep(MEASURED_SECONDS);
    print_own_thread();
    printf("seconds %d\n", MEASURED_SECONDS);
    return 0;
}
