/* Handles that are freed during a call, or are invalid. For two ranks.
 *
 *   handles SCENARIO...
 */
#include "nap.h"

#include <mpi.h>
#include <pthread.h>

#define WORLD MPI_COMM_WORLD

static int rank, data[64], errors;
static MPI_Comm reversed;
static MPI_Datatype four;

static void *send_four(void *unused) {
    MPI_Ssend(data, 1, four, 0, 0, reversed);
    return unused;
}

/* While rank 0 sends, it frees the type and the communicator, and makes others that may get their
 * handles. */
static void freed(void) {
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Type_contiguous(4, MPI_INT, &four);
    MPI_Type_commit(&four);
    if (rank == 1) {
        MPI_Probe(1, 0, reversed, MPI_STATUS_IGNORE);
        MPI_Barrier(WORLD);
        MPI_Barrier(WORLD);
        MPI_Recv(data, 4, MPI_INT, 1, 0, reversed, MPI_STATUS_IGNORE);
        MPI_Comm_free(&reversed);
        return;
    }
    pthread_t sender;
    pthread_create(&sender, NULL, send_four, NULL);
    MPI_Barrier(WORLD);
    MPI_Datatype type = four;
    MPI_Comm comm = reversed;
    MPI_Type_free(&type);
    MPI_Comm_free(&comm);
    MPI_Type_contiguous(9, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Barrier(WORLD);
    pthread_join(sender, NULL);
}

/* MPI gives each new type the handle of the one before. */
static void reused(void) {
    for (int length = 1; length <= 10; length++) {
        MPI_Datatype type, copy;
        MPI_Type_contiguous(length, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Type_dup(type, &copy);
        MPI_Bcast(data, 1, type, 0, WORLD);
        MPI_Type_free(&type);
        MPI_Bcast(data, 1, copy, 1, WORLD);
        MPI_Type_free(&copy);
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature */
static void count_error(MPI_Comm *comm, int *code, ...) {
    (void)comm, (void)code;
    errors++;
}

static void fails_once(int result, const char *what) {
    expect(result != MPI_SUCCESS && errors == 1, what);
    errors = 0;
}

static void invalid(void) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Datatype no_type = MPI_DATATYPE_NULL;
    MPI_Comm no_comm = MPI_COMM_NULL, world = WORLD, made;
    fails_once(MPI_Send(data, 1, no_type, 0, 0, WORLD), "a send of no type");
    fails_once(MPI_Send(data, 1, MPI_INT, 0, 0, no_comm), "a send on no communicator");
    fails_once(MPI_Bcast(data, 1, no_type, 0, WORLD), "a broadcast of no type");
    fails_once(MPI_Barrier(no_comm), "a barrier on no communicator");
    fails_once(MPI_Comm_dup(no_comm, &made), "a copy of no communicator");
    fails_once(MPI_Type_commit(&no_type), "committing no type");
    fails_once(MPI_Type_free(&no_type), "freeing no type");
    fails_once(MPI_Comm_free(&no_comm), "freeing no communicator");
#ifdef MPICH_VERSION
    /* Its handles are numbers, which it checks. */
    fails_once(MPI_Comm_free(&world), "freeing the world");
    fails_once(MPI_Send(data, 1, 12345, 0, 0, WORLD), "a send of a wild type");
    fails_once(MPI_Barrier(12345), "a barrier on a wild communicator");
    fails_once(MPI_Type_free(&(MPI_Datatype){12345}), "freeing a wild type");
#endif
    MPI_Barrier(world);
    expect(errors == 0, "no further error");
}

int main(int argc, char **argv) {
    static const struct scenario scenarios[] = {
        {"freed", freed}, {"reused", reused}, {"invalid", invalid}, {NULL, NULL}};
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    for (int i = 1; i < argc; i++)
        play(scenarios, argv[i]);
    return MPI_Finalize();
}
