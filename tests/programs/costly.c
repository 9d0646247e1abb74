/* Does little but what costs Headroom most, and prints its CPU time. */
#include "nap.h"

#include <dlfcn.h>
#include <headroom.h>
#include <pthread.h>

static void *nothing(void *unused) { return unused; }

static void threads(void) {
    for (int i = 0; i < 3000; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, nothing, NULL);
        pthread_join(thread, NULL);
    }
}

static void phases(void) {
    for (int i = 0; i < 200000; i++) {
        headroom_phase_begin("step");
        headroom_phase_end("step");
    }
}

static void unloads(void) {
    for (int i = 0; i < 40000; i++)
        dlclose(dlopen("libc.so.6", RTLD_NOW));
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {
        {"threads", threads}, {"phases", phases}, {"unloads", unloads}, {NULL, NULL}};
    clock_t before = clock();
    play(scenarios, argv[argc - 1]);
    printf("%f\n", (double)(clock() - before) / CLOCKS_PER_SEC);
    return 0;
}
