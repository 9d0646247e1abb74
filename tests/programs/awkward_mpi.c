/* Unusual uses of MPI, on two ranks. Rank 0 prints "done" at the end. */
#include "nap.h"

#include <locale.h>
#include <mpi.h>
#include <sys/wait.h>
#include <unistd.h>

static char *program;
static int rank;

static void start(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

static void five_sums(MPI_Comm comm, MPI_Op sum) {
    for (int i = 0; i < 5; i++) {
        int total = 0;
        MPI_Allreduce(&(int){rank + 1}, &total, 1, MPI_INT, sum, comm);
        expect(total == 3, "the sum");
    }
}

static void plain(void) {
    start();
    five_sums(MPI_COMM_WORLD, MPI_SUM);
    int theirs = -1;
    MPI_Request request;
    MPI_Irecv(&theirs, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect(theirs == 1 - rank, "the message");
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Barrier(copy);
    MPI_Comm_free(&copy);
    MPI_Finalize();
}

static void add_with_mpi(void *in, void *in_and_out, int *count, MPI_Datatype *type) {
    MPI_Reduce_local(in, in_and_out, *count, *type, MPI_SUM);
    MPI_Barrier(MPI_COMM_SELF);
}

static int destructions;
static int meet(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    destructions++;
    return MPI_Barrier(MPI_COMM_WORLD);
}

static void meet_in_finalize(void) {
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, meet, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

static void callbacks(void) {
    start();
    MPI_Op sum;
    MPI_Op_create(add_with_mpi, 1, &sum);
    five_sums(MPI_COMM_WORLD, sum);
    meet_in_finalize();
    MPI_Finalize();
    expect(destructions == 1, "the destructor ran once");
}

static void spawns(void) {
    start();
    MPI_Comm others;
    MPI_Comm_get_parent(&others);
    if (others == MPI_COMM_NULL)
        MPI_Comm_spawn(program, (char *[]){"spawns", NULL}, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD,
                       &others, MPI_ERRCODES_IGNORE);
    five_sums(MPI_COMM_WORLD, MPI_SUM);
    MPI_Barrier(others);
    MPI_Comm_disconnect(&others);
    MPI_Finalize();
}

static void session(void) {
#if MPI_VERSION >= 4
    MPI_Session own;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &own);
    MPI_Group_from_session_pset(own, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    five_sums(comm, MPI_SUM);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&own);
#endif
}

static void forks(void) {
    start();
    pid_t child = fork();
    if (child == 0)
        exit(0);
    int status = -1;
    waitpid(child, &status, 0);
    expect(status == 0 && system("true") == 0, "the children's status");
    five_sums(MPI_COMM_WORLD, MPI_SUM);
    MPI_Finalize();
}

static void moves(void) {
    expect(chdir("..") == 0, "chdir");
    plain();
}

static void german(void) {
    expect(setlocale(LC_ALL, "") && *localeconv()->decimal_point == ',', "a decimal comma");
    plain();
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {
        {"plain", plain}, {"callbacks", callbacks}, {"spawns", spawns}, {"session", session},
        {"forks", forks}, {"moves", moves},         {"german", german}, {NULL, NULL}};
    program = arguments[0];
    play(scenarios, count > 1 ? arguments[1] : "");
    if (rank == 0)
        puts("done");
    return 0;
}
