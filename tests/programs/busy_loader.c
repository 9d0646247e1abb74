/* busy_loader MPI_USER OTHER_USER [SECONDS], with two libraries made of several_mpis.c. While the
 * first works, threads load and unload the second, look names up, list modules, and fork. */
#define _GNU_SOURCE
#include "nap.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void *first;
static const char *other_path;
static _Atomic int is_over;

static void call(void *library, const char *name) { ((void (*)(void))dlsym(library, name))(); }

static void *load(void *flags) {
    while (!is_over) {
        void *other = dlopen(other_path, (int)(long)flags);
        call(other, "work");
        dlclose(other);
    }
    return NULL;
}

static void look_up_once(void) {
    expect(dlsym(first, "MPI_Barrier") && !dlerror(), "MPI through a handle");
    expect(!dlsym(RTLD_DEFAULT, "GOMP_parallel") && dlerror(), "no OpenMP");
    expect(dlsym(RTLD_NEXT, "puts") != NULL, "the C library");
}

/* As an unwinder does. */
static int dwell(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)module, (void)size, (void)unused;
    return usleep(200) + 1;
}

static void *look_up(void *unused) {
    while (!is_over) {
        look_up_once();
        dl_iterate_phdr(dwell, NULL);
        usleep(200);
    }
    return unused;
}

static void *fork_children(void *unused) {
    while (!is_over) {
        pid_t child = fork();
        if (child == 0) {
            look_up_once();
            _exit(0);
        }
        int status = -1;
        expect(waitpid(child, &status, 0) == child && status == 0, "a child that ends well");
    }
    return unused;
}

int main(int argc, char **argv) {
    first = dlopen(argv[1], RTLD_NOW);
    other_path = argv[2];
    call(first, "start");
    pthread_t threads[4];
    pthread_create(&threads[0], NULL, load, (void *)RTLD_NOW);
    pthread_create(&threads[1], NULL, load, (void *)(RTLD_LAZY | RTLD_DEEPBIND));
    pthread_create(&threads[2], NULL, look_up, NULL);
    pthread_create(&threads[3], NULL, fork_children, NULL);
    for (int round = 0; round < 50 * (argc > 3 ? atoi(argv[3]) : 1); round++) {
        call(first, "work");
        usleep(10000);
    }
    is_over = 1;
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    call(first, "end");
    return puts("done") < 0;
}
