/* Does what it can while it holds one of the loader's locks: in a dl_iterate_phdr callback, or,
 * built as a library, in a constructor under dlopen. */
#include "nap.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

/* In team_barrier.c, which is a library of its own. */
void meet_team(void);

static void *wait_briefly(void *unused) {
    sem_t ready;
    sem_init(&ready, 0, 1);
    sem_wait(&ready);
    return unused;
}

static void do_everything(void) {
    nap(250); /* Headroom's thread now wants the lock too. */
    pthread_t thread;
    pthread_create(&thread, NULL, wait_briefly, NULL);
    pthread_join(thread, NULL);
#pragma omp parallel num_threads(2)
    {
#pragma omp for schedule(dynamic) nowait
        for (int i = 0; i < 4; i++)
            nap(1);
        meet_team();
    }
    dlclose(dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD));
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
#endif
    puts("done");
}

#ifdef AS_LIBRARY
static __attribute__((constructor)) void on_load(void) { do_everything(); }
#else
static int call_once(struct dl_phdr_info *module, size_t size, void *function) {
    (void)module, (void)size;
    ((void (*)(void))function)();
    return 1;
}

static void in_callback(void) { dl_iterate_phdr(call_once, (void *)do_everything); }

static void exit_late(void) {
    nap(250);
    puts("done");
    exit(0);
}

static void exit_in_callback(void) { dl_iterate_phdr(call_once, (void *)exit_late); }

static void do_nothing(void) {}

/* Headroom takes the loader's lock at each dlclose, and this one takes none itself. */
static void *close_for_ever(void *unused) {
    for (;;)
        dlclose(dlopen(NULL, RTLD_LAZY));
    return unused;
}

static void children_use_the_loader(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, close_for_ever, NULL);
    for (int i = 0, status; i < 200; i++) {
        if (fork() == 0) {
            alarm(10);
            dl_iterate_phdr(call_once, (void *)do_nothing);
            _exit(0);
        }
        expect(wait(&status) > 0 && status == 0, "the child lists its modules");
    }
    puts("done");
}

static void late_region(void) {
    nap(400);
#pragma omp parallel num_threads(2)
    nap(1);
}

static void *region_in_callback(void *unused) {
    dl_iterate_phdr(call_once, (void *)late_region);
    return unused;
}

/* The main thread's first region sets Headroom up while another thread holds the loader's list. */
static void start_beside_callback(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, region_in_callback, NULL);
    nap(100);
#pragma omp parallel num_threads(2)
    nap(1);
    pthread_join(thread, NULL);
    puts("done");
}

int main(int count, char **words) {
    static const struct scenario scenarios[] = {{"callback", in_callback},
                                                {"exit", exit_in_callback},
                                                {"start", start_beside_callback},
                                                {"children", children_use_the_loader},
                                                {NULL, NULL}};
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
#endif
    play(scenarios, count > 1 ? words[1] : "");
#ifdef WITH_MPI
    MPI_Finalize();
#endif
}
#endif
