/* Uses of dlsym that a stand-in for it could upset. With -DTOOL, a tool that finds MPI's functions
 * through the library's handle. With -DLIBRARY, one whose look-ups depend on who asks. With
 * -DALLOCATOR, a tool that looks up `free` when that is first called. With -DNEXT, one that
 * links no MPI. With -DBY_VERSION, one that stands in front of dlsym itself. */
#define _GNU_SOURCE
#include "nap.h"

#include <dlfcn.h>

#ifdef TOOL
#include <mpi.h>

static int pass_on(const char *name, MPI_Comm comm) {
    return ((int (*)(MPI_Comm))dlsym(dlopen("libmpi.so.40", RTLD_LAZY), name))(comm);
}

int MPI_Barrier(MPI_Comm comm) { return puts("tool") < 0 || pass_on("MPI_Barrier", comm); }
#if TOOL == 2
int PMPI_Barrier(MPI_Comm comm) { return pass_on("PMPI_Barrier", comm); }
#endif
#elif defined NEXT
int MPI_Init(int *count, char ***words) {
    return ((int (*)(int *, char ***))dlsym(RTLD_NEXT, "MPI_Init"))(count, words);
}
#elif defined BY_VERSION
void *dlsym(void *handle, const char *name) {
    return ((void *(*)(void *, const char *))dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.2.5"))(handle,
                                                                                           name);
}
#elif defined ALLOCATOR
void free(void *block) {
    static void (*next)(void *);
    if (!next)
        next = (void (*)(void *))dlsym(RTLD_NEXT, "free");
    next(block);
}
#elif defined LIBRARY
int MPI_Send(void) { return 42; }

void look_up(void) {
    expect(dlsym(RTLD_DEFAULT, "look_up") == (void *)look_up, "a private library's own scope");
    expect(dlsym(RTLD_NEXT, "look_up") == NULL, "nothing after it");
    expect(dlsym(RTLD_NEXT, "MPI_Send") == NULL, "no MPI after it");
}
#else
int main(int argc, char **argv) {
    void *library = dlopen(argv[argc - 1], RTLD_NOW);
    ((void (*)(void))dlsym(library, "look_up"))();
    expect(!dlsym(library, "MPI_Recv") && strstr(dlerror(), "MPI_Recv"), "the loader's message");
    expect(!dlsym(RTLD_DEFAULT, "MPI_Init") && strstr(dlerror(), "MPI_Init"), "no MPI");
    expect(!dlsym(RTLD_NEXT, "PMPI_Init") && dlerror(), "nor one after us");
    expect(!dlsym(dlopen(NULL, RTLD_NOW), "GOMP_parallel") && dlerror(), "no OpenMP");
    expect(!dlsym(library, "missing"), "a failure");
    void *send = dlsym(library, "MPI_Send");
    expect(!dlerror(), "no message after a success");
    Dl_info place;
    expect(dladdr(send, &place) && strcmp(place.dli_fname, argv[argc - 1]) == 0,
           "the very function, in a library that is no MPI");
    return puts("done") < 0;
}
#endif
