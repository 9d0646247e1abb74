/* Ways to reach MPI_Finalize that a collective of Headroom's could turn into a hang.
 *
 * Each rank makes five MPI_Allreduce calls. Rank 0 prints "together" at the end if it loaded the
 * parallel writer, and else "apart". */
#include "nap.h"

#include <fenv.h>
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/time.h>
#include <unistd.h>

static int rank, ranks;

static void start(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0, sum; i < 5; i++) {
        MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        expect(sum == i * ranks, "the sum");
    }
}

static void finish(void) {
    MPI_Finalize();
    FILE *maps = fopen("/proc/self/maps", "r");
    bool has_writer = false;
    for (char line[4096]; maps && fgets(line, sizeof line, maps);)
        has_writer |= strstr(line, "/writer.so") != NULL;
    if (maps)
        fclose(maps);
    if (rank == 0)
        puts(has_writer ? "together" : "apart");
}

static void plain(void) {
    start();
    finish();
}

static void last_rank_after(long milliseconds) {
    start();
    if (rank == ranks - 1)
        nap(milliseconds);
    finish();
}

static void late(void) { last_rank_after(300); }
static void very_late(void) { last_rank_after(3500); }

static void in_finalize(MPI_Comm_delete_attr_function *destructor) {
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, destructor, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

static int meet(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    return MPI_Barrier(MPI_COMM_WORLD);
}

/* The others reach MPI_Finalize only after rank 0's destructor has run. */
static void destructor_waits(void) {
    start();
    if (rank == 0)
        in_finalize(meet);
    else
        MPI_Barrier(MPI_COMM_WORLD);
    finish();
}

static int receive_broadcast(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    int answer = 0;
    MPI_Bcast(&answer, 1, MPI_INT, 0, MPI_COMM_WORLD);
    expect(answer == 42, "the broadcast");
    return MPI_SUCCESS;
}

/* All ranks reach MPI_Finalize, but a collective is still under way. */
static void destructor_receives(void) {
    start();
    if (rank == 0)
        MPI_Bcast(&(int){42}, 1, MPI_INT, 0, MPI_COMM_WORLD);
    else
        in_finalize(receive_broadcast);
    finish();
}

/* The message moves only while rank 0 lets MPI run. */
static void buffered_send(void) {
    enum { BYTES = 8 << 20 };
    static char message[BYTES], buffer[BYTES + MPI_BSEND_OVERHEAD];
    start();
    if (rank == 0) {
        MPI_Buffer_attach(buffer, sizeof buffer);
        MPI_Bsend(message, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else if (rank == 1) {
        nap(200);
        MPI_Recv(message, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    finish();
}

static void finish_on_error(MPI_Comm *comm, int *code, ...) {
    (void)comm, (void)code;
    finish();
    exit(0);
}

static void error_handler(void) {
    start();
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(finish_on_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    if (rank == 0)
        MPI_Send(&rank, 1, MPI_INT, ranks, 0, MPI_COMM_WORLD);
    finish();
}

static void finish_on_signal(int number) {
    (void)number;
    finish();
    exit(0);
}

static void signal_handler(void) {
    start();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = finish_on_signal}, NULL);
    if (rank == 0)
        raise(SIGUSR1);
    finish();
}

static void exit_handler(void) {
    atexit(finish);
    start();
}

static bool finishes_in_destructor;
static void destructor(void) {
    finishes_in_destructor = true;
    start();
}

static __attribute__((destructor)) void at_unload(void) {
    if (finishes_in_destructor)
        finish();
}

static void session_first(void) {
#if MPI_VERSION >= 4
    const char *number = getenv("PMI_RANK");
    bool has_session = number && *number == '0';
    MPI_Session session;
    if (has_session)
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    plain();
    if (has_session)
        MPI_Session_finalize(&session);
#endif
}

static int never_copy(MPI_Comm comm, int key, void *state, void *value, void *copy, int *copied) {
    (void)comm, (void)key, (void)state, (void)value, (void)copy, (void)copied;
    abort();
}

static void attribute_on_world(void) {
    start();
    int key;
    MPI_Comm_create_keyval(never_copy, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    finish();
}

/* MPICH has about 2,000. */
static void no_communicators_left(void) {
    start();
    MPI_Comm copy;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    for (int i = 0; i < 3000 && MPI_Comm_dup(MPI_COMM_SELF, &copy) == MPI_SUCCESS; i++) {
    }
    finish();
}

static void traps(void) {
    enum { TRAPPED = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };
    feenableexcept(TRAPPED);
    plain();
    expect(fegetexcept() == TRAPPED, "the traps");
}

static void empties_folder(void) {
    start();
    if (rank == 0)
        expect(system("rm -r ./*.spool-*") == 0, "rm");
    MPI_Barrier(MPI_COMM_WORLD);
    finish();
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {{"plain", plain},
                                                {"late", late},
                                                {"very-late", very_late},
                                                {"destructor-waits", destructor_waits},
                                                {"destructor-receives", destructor_receives},
                                                {"buffered-send", buffered_send},
                                                {"error-handler", error_handler},
                                                {"signal-handler", signal_handler},
                                                {"exit-handler", exit_handler},
                                                {"destructor", destructor},
                                                {"session-first", session_first},
                                                {"attribute-on-world", attribute_on_world},
                                                {"no-communicators-left", no_communicators_left},
                                                {"traps", traps},
                                                {"empties-folder", empties_folder},
                                                {NULL, NULL}};
    play(scenarios, count > 1 ? arguments[1] : "");
    return 0;
}
