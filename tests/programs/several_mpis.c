/* Loads each library that it is given privately, as Python does, and has it use the MPI that it is
 * linked with. With -DUSER, such a library; with -DUSER=2, its constructor works too. With
 * -DSTAND_IN, a serial stand-in like libmpiseq. */
#ifdef STAND_IN
int MPI_Init(void) { return 0; }
int MPI_Barrier(void) { return 0; }
int MPI_Finalize(void) { return 0; }
int MPI_Comm_size(void *comm, int *size) {
    *size = comm ? 42 : 0;
    return 0;
}
#elif defined USER
#include <mpi.h>
#include <stdio.h>

void start(void) { MPI_Init(NULL, NULL); }
void end(void) { MPI_Finalize(); }

void work(void) {
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD);
    printf("%d ", size);
}

#if USER == 2
static __attribute__((constructor)) void on_load(void) { work(); }
#endif
#else
#include <dlfcn.h>
#include <string.h>

static void call(void *library, const char *name) { ((void (*)(void))dlsym(library, name))(); }

/* A + before a name asks for the global scope. */
int main(int argc, char **argv) {
    enum { MOST = 8 };
    void *libraries[MOST];
    int binding = strcmp(argv[1], "lazy") == 0 ? RTLD_LAZY : RTLD_NOW;
    for (int i = 2; i < argc && i < MOST; i++) {
        int is_global = argv[i][0] == '+';
        libraries[i] = dlopen(argv[i] + is_global, binding | (is_global ? RTLD_GLOBAL : 0));
        call(libraries[i], "start");
        call(libraries[i], "work");
    }
    for (int i = 2; i < argc && i < MOST; i++) {
        call(libraries[i], "work");
        call(libraries[i], "end");
    }
}
#endif
