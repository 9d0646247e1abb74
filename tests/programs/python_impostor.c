/* Exports what tells a Python's version and kind, and has none of its structures. With -DCOMPLETE
 * it exports all that Headroom looks for, and then calls MPI through python_binding.c. */
#include "burn.h"

#include <stdlib.h>

#ifndef VERSION
#define VERSION 0x030b02f0
#endif

const unsigned long Py_Version = VERSION;

const char *Py_GetVersion(void) { return ""; }

#ifdef MARK
void MARK(void) {}
#endif

#ifdef COMPLETE
#include <mpi.h>

int barrier(void);

void *_PyRuntime[64];

void *PyGILState_GetThisThreadState(void) { return _PyRuntime; }

int _Py_IsFinalizing(void) { return 0; }

BURNER(_PyEval_EvalFrameDefault)

/* Its fields point to each other, or to nothing. */
int main(void) {
    MPI_Init(NULL, NULL);
    for (int round = 0; round < 100; round++) {
        for (int i = 0; i < 64; i++)
            _PyRuntime[i] = rand() % 4 ? &_PyRuntime[rand() % 32] : (void *)(long)rand();
        _PyEval_EvalFrameDefault(0.002);
        barrier();
    }
    MPI_Finalize();
}
#else
BURNER(interpret)

int main(void) { interpret(0.06); }
#endif
