// Rank 0 leaves one failing MPI_Send as the argument says, then works for 0.2 s in a deeper frame.
// Both ranks then make 100 sums, which they check.
#include "nap.h"

#include <csetjmp>
#include <mpi.h>
#include <stdexcept>
#include <string>

static std::jmp_buf recovery;
static int rank;

static void fail() { MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD); }
static void throwing(MPI_Comm *, int *, ...) { throw std::runtime_error("MPI"); }
static void jumping(MPI_Comm *, int *, ...) { std::longjmp(recovery, 1); }

static void handle_with(MPI_Comm_errhandler_function *function) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(function, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
}

// The exception ends inside MPI_Comm_free, so the nap after it is still MPI's time.
static int catch_in_destructor(MPI_Comm, int, void *, void *) {
    try {
        fail();
    } catch (const std::exception &) {
    }
    nap(200);
    return MPI_SUCCESS;
}

static void escape(const std::string &way) {
    handle_with(way == "jump" ? jumping : throwing);
    if (way == "jump") {
        if (!setjmp(recovery))
            fail();
    } else if (way == "throw") {
        try {
            fail();
        } catch (const std::exception &) {
        }
    } else {
        int key;
        MPI_Comm own;
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, catch_in_destructor, &key, nullptr);
        MPI_Comm_dup(MPI_COMM_SELF, &own);
        MPI_Comm_set_attr(own, key, nullptr);
        MPI_Comm_free(&own);
    }
}

static __attribute__((noinline)) void work_and_sum() {
    volatile char deep[1 << 14];
    deep[0] = 0;
    nap(200 + deep[0]);
    for (int i = 0, sum; i < 100; i++) {
        MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        expect(sum == 2 * i, "the sum");
    }
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        escape(arguments[1]);
    work_and_sum();
    return MPI_Finalize();
}
