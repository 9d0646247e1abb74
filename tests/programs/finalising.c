/* Ways to reach MPI_Finalize that a collective of Headroom's could turn into a hang.
 *
 * Each rank makes five MPI_Allreduce calls. Rank 0 prints "together" at the end if it loaded the
 * parallel writer, and else "apart". */
#include "nap.h"

#include <fcntl.h>
#include <fenv.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

static int rank, ranks, thread_level = MPI_THREAD_SINGLE;

static void start(void) {
    MPI_Init_thread(NULL, NULL, thread_level, &(int){0});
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

static int in_finalize(MPI_Comm_delete_attr_function *destructor) {
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, destructor, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    return key;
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

static pthread_t gatherer;

static void *gather(void *unused) {
    int all[2] = {0};
    nap(rank ? 600 : 200);
    MPI_Allgather(&(int){100 + rank}, 1, MPI_INT, all, 1, MPI_INT, MPI_COMM_WORLD);
    expect(all[0] == 100 && all[1] == 101, "what was gathered");
    return unused;
}

static int join_gatherer(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    return pthread_join(gatherer, NULL);
}

/* A library's thread begins a collective while its rank is in MPI_Finalize. */
static void destructor_joins_thread(void) {
    thread_level = MPI_THREAD_MULTIPLE;
    start();
    in_finalize(join_gatherer);
    pthread_create(&gatherer, NULL, gather, NULL);
    nap(rank ? 400 : 0);
    finish();
}

static void destructor_has_run(void) {
    start();
    MPI_Comm_delete_attr(MPI_COMM_SELF, in_finalize(meet));
    finish();
}

static void root_broadcasts_alone(void) {
    start();
    if (rank == 0)
        MPI_Bcast(&(int){42}, 1, MPI_INT, 0, MPI_COMM_WORLD);
    finish();
}

/* The message arrives for a context that the next new communicator gets. */
static void unreceived_message(void) {
    start();
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    if (rank == 1) {
        nap(200);
        MPI_Send(&(int){7}, 1, MPI_INT, 0, 0, copy);
    }
    MPI_Comm_free(&copy);
    MPI_Barrier(MPI_COMM_WORLD);
    finish();
}

static void every_kind_of_receive(void) {
    start();
    int other = 1 - rank, word = 0;
    MPI_Request requests[2];
    MPI_Message message;
    for (int tag = 0; tag < 4; tag++)
        MPI_Send(&rank, 1, MPI_INT, other, tag, MPI_COMM_WORLD);
    MPI_Recv(&word, 1, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Mprobe(other, 1, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(&word, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Recv_init(&word, 1, MPI_INT, other, 2, MPI_COMM_WORLD, requests);
    MPI_Start(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Request_free(requests);
    MPI_Irecv(&word, 1, MPI_INT, other, 3, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&(int){0}, 1, MPI_INT, other, 9, MPI_COMM_WORLD, &requests[1]);
    MPI_Cancel(&requests[1]);
    MPI_Waitall(2, requests, (MPI_Status[2]){{0}});
    MPI_Sendrecv_replace(&word, 1, MPI_INT, other, 4, other, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(&word, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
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
static void leave_communicators(int left) {
    static MPI_Comm copies[3000];
    int count = 0;
    start();
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    while (count < 3000 && MPI_Comm_dup(MPI_COMM_SELF, &copies[count]) == MPI_SUCCESS)
        count++;
    while (left-- > 0)
        MPI_Comm_free(&copies[--count]);
    finish();
}

static void no_communicators_left(void) { leave_communicators(0); }
static void few_communicators_left(void) { leave_communicators(3); }

static void no_descriptors_left(void) {
    start();
    if (rank == 1) {
        nap(200);
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, 256});
        while (open("/dev/null", O_RDONLY | O_CLOEXEC) >= 0) {
        }
    }
    finish();
}

static void little_address_space(void) {
    start();
    char pages[64] = "";
    FILE *sizes = fopen("/proc/self/statm", "r");
    expect(sizes && fgets(pages, sizeof pages, sizes), "statm");
    if (sizes)
        fclose(sizes);
    rlim_t limit = strtoul(pages, NULL, 10) * (rlim_t)getpagesize() + (48 << 20);
    setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit});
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

/* The other ranks have made their last save by then. */
static void empties_folder_late(void) {
    start();
    if (rank == 0)
        expect(system("sleep 0.3; rm -r ./*.spool-*") == 0, "rm");
    finish();
}

/* Rank 0 has waited so long that it looks for the verdict only now and then. */
static void spool_deleted_after_verdict(void) {
    start();
    if (rank == 1) {
        expect(system("for i in $(seq 1000); do [ -e ./*.spool-*/together ] && break; sleep 0.003; "
                      "done && rm -rf ./*.spool-* &") == 0,
               "rm");
        nap(1200);
    }
    finish();
}

int main(int count, char **arguments) {
    static const struct scenario scenarios[] = {
        {"plain", plain},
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
        {"few-communicators-left", few_communicators_left},
        {"no-descriptors-left", no_descriptors_left},
        {"destructor-joins-thread", destructor_joins_thread},
        {"destructor-has-run", destructor_has_run},
        {"root-broadcasts-alone", root_broadcasts_alone},
        {"unreceived-message", unreceived_message},
        {"every-kind-of-receive", every_kind_of_receive},
        {"empties-folder-late", empties_folder_late},
        {"spool-deleted-after-verdict", spool_deleted_after_verdict},
        {"little-address-space", little_address_space},
        {"traps", traps},
        {"empties-folder", empties_folder},
        {NULL, NULL}};
    play(scenarios, count > 1 ? arguments[1] : "");
    return 0;
}
