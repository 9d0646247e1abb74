/* Every way to find or complete a message. Rank 0 sends three, late, and rank 1 checks all that
 * MPI tells it. How often it polls is not known beforehand, so it counts and prints that. */
#include "nap.h"

#include <mpi.h>

#define WORLD MPI_COMM_WORLD

enum { MESSAGES = 3, CAPACITY = 64, DELAY = 100 };

static int rank, polls;
static int in[MESSAGES][CAPACITY];
static MPI_Request requests[MESSAGES];

/* Each scenario runs twice: with an array of statuses here, and with NULL to ignore them. */
static MPI_Status *statuses;
#define STATUS (statuses ? statuses : MPI_STATUS_IGNORE)
#define STATUSES (statuses ? statuses : MPI_STATUSES_IGNORE)

/* Message `tag` has 10, 20 or 30 ints. */
static int length_of(int tag) { return 10 * (tag + 1); }

static void send_late(void) {
    int out[CAPACITY];
    MPI_Barrier(WORLD);
    nap(DELAY);
    for (int tag = 0; tag < MESSAGES; tag++) {
        for (int i = 0; i < CAPACITY; i++)
            out[i] = 100 * tag + i + 1;
        MPI_Send(out, length_of(tag), MPI_INT, 1, tag, WORLD);
    }
}

static void check_status(int tag, int position) {
    if (!statuses)
        return;
    int count;
    MPI_Get_count(&statuses[position], MPI_INT, &count);
    expect(statuses[position].MPI_SOURCE == 0 && statuses[position].MPI_TAG == tag &&
               count == length_of(tag),
           "a status");
}

static void check_received(int tag, int position) {
    expect(tag >= 0 && tag < MESSAGES && requests[tag] == MPI_REQUEST_NULL, "a finished request");
    check_status(tag, position);
    for (int i = 0; i < CAPACITY; i++)
        expect(in[tag][i] == (i < length_of(tag) ? 100 * tag + i + 1 : 0), "a message's data");
}

static void poll_again(void) {
    nap(1);
    polls++;
}

static void post_receives(void) {
    for (int tag = 0; tag < MESSAGES; tag++)
        MPI_Irecv(in[tag], CAPACITY, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, &requests[tag]);
}

/* A function that polls is called once before the barrier, when nothing can have arrived. Those
 * that take requests are called once more at the end, when all are null. */

static void test(void) {
    int done;
    post_receives();
    MPI_Test(&requests[0], &done, STATUS);
    expect(!done, "no message yet");
    MPI_Barrier(WORLD);
    for (int tag = 0; tag < MESSAGES; tag++) {
        for (done = 0; !done; poll_again())
            MPI_Test(&requests[tag], &done, STATUS);
        check_received(tag, 0);
    }
    MPI_Test(&requests[0], &done, STATUS);
    expect(done, "a null request");
}

static void testany(void) {
    int done, tag;
    post_receives();
    MPI_Testany(MESSAGES, requests, &tag, &done, STATUS);
    expect(!done && tag == MPI_UNDEFINED, "no message yet");
    MPI_Barrier(WORLD);
    for (int i = 0; i < MESSAGES; i++) {
        for (done = 0; !done; poll_again())
            MPI_Testany(MESSAGES, requests, &tag, &done, STATUS);
        check_received(tag, 0);
    }
    MPI_Testany(MESSAGES, requests, &tag, &done, STATUS);
    expect(done && tag == MPI_UNDEFINED, "null requests");
}

static void testall(void) {
    int done;
    post_receives();
    MPI_Testall(MESSAGES, requests, &done, STATUSES);
    expect(!done, "no message yet");
    MPI_Barrier(WORLD);
    for (; !done; poll_again())
        MPI_Testall(MESSAGES, requests, &done, STATUSES);
    for (int tag = 0; tag < MESSAGES; tag++)
        check_received(tag, tag);
    MPI_Testall(MESSAGES, requests, &done, STATUSES);
    expect(done, "null requests");
}

static void complete_some(__typeof__(&MPI_Waitsome) complete) {
    int count, tags[MESSAGES];
    MPI_Barrier(WORLD);
    for (int left = MESSAGES; left > 0; left -= count, poll_again()) {
        complete(MESSAGES, requests, &count, tags, STATUSES);
        expect(count >= 0 && count <= left, "the number of finished requests");
        for (int i = 0; i < count; i++)
            check_received(tags[i], i);
    }
    complete(MESSAGES, requests, &count, tags, STATUSES);
    expect(count == MPI_UNDEFINED, "null requests");
}

static void testsome(void) {
    int count, tags[MESSAGES];
    post_receives();
    MPI_Testsome(MESSAGES, requests, &count, tags, STATUSES);
    expect(count == 0, "no message yet");
    complete_some(MPI_Testsome);
}

static void waitsome(void) {
    post_receives();
    complete_some(MPI_Waitsome);
}

static void waitany(void) {
    int tag;
    post_receives();
    MPI_Barrier(WORLD);
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Waitany(MESSAGES, requests, &tag, STATUS);
        check_received(tag, 0);
    }
    MPI_Waitany(MESSAGES, requests, &tag, STATUS);
    expect(tag == MPI_UNDEFINED, "null requests");
}

static void receive_probed(int tag) {
    check_status(tag, 0);
    MPI_Recv(in[tag], length_of(tag), MPI_INT, 0, tag, WORLD, STATUS);
    check_received(tag, 0);
}

static void probe(void) {
    MPI_Barrier(WORLD);
    for (int tag = 0; tag < MESSAGES; tag++) {
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, STATUS);
        receive_probed(tag);
    }
}

static void iprobe(void) {
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, STATUS);
    expect(!found, "no message yet");
    MPI_Barrier(WORLD);
    for (int tag = 0; tag < MESSAGES; tag++) {
        for (found = 0; !found; poll_again())
            MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, STATUS);
        receive_probed(tag);
    }
}

static void mprobe(void) {
    MPI_Message message;
    MPI_Barrier(WORLD);
    for (int tag = 0; tag < MESSAGES; tag++) {
        MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, STATUS);
        check_status(tag, 0);
        MPI_Mrecv(in[tag], CAPACITY, MPI_INT, &message, STATUS);
        expect(message == MPI_MESSAGE_NULL, "a received message's handle");
        check_received(tag, 0);
    }
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, STATUS);
    expect(message == MPI_MESSAGE_NO_PROC, "the message of no process");
    MPI_Mrecv(NULL, 0, MPI_INT, &message, STATUS);
}

static void improbe(void) {
    MPI_Message message;
    int found;
    MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &message, STATUS);
    expect(!found, "no message yet");
    MPI_Barrier(WORLD);
    for (int tag = 0; tag < MESSAGES; tag++) {
        for (found = 0; !found; poll_again())
            MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &message, STATUS);
        check_status(tag, 0);
        MPI_Imrecv(in[tag], CAPACITY, MPI_INT, &message, &requests[tag]);
        MPI_Wait(&requests[tag], STATUS);
        check_received(tag, 0);
    }
}

static void receive(const char *name, MPI_Status *wanted) {
    static const struct scenario scenarios[] = {
        {"Test", test},       {"Testany", testany},   {"Testall", testall}, {"Testsome", testsome},
        {"Waitany", waitany}, {"Waitsome", waitsome}, {"Probe", probe},     {"Iprobe", iprobe},
        {"Mprobe", mprobe},   {"Improbe", improbe},   {NULL, NULL}};
    statuses = wanted;
    memset(in, 0, sizeof in);
    for (int tag = 0; tag < MESSAGES; tag++)
        requests[tag] = MPI_REQUEST_NULL;
    play(scenarios, name);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    for (int i = 1; i < argc; i++) {
        if (rank == 0) {
            send_late();
            send_late();
        } else {
            MPI_Status wanted[MESSAGES] = {0};
            polls = 0;
            receive(argv[i], wanted);
            receive(argv[i], NULL);
            printf("%s %d\n", argv[i], polls);
        }
    }
    return MPI_Finalize();
}
