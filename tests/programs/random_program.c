/* random_program SEED: a hybrid program of random steps. All ranks draw the same numbers, so they
 * take the same steps, but each for its own length. A rank prints the bytes that it has received.
 */
#include "burn.h"
#include "nap.h"

#include <headroom.h>
#include <mpi.h>
#include <omp.h>
#include <sys/mman.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { STEPS = 24, ROOM = 1 << 18, MOST_THREADS = 3 };

static int rank, ranks, left, right;
static unsigned seed;
static long received;
static char out[ROOM], in[MOST_THREADS][ROOM];

BURNER(solve)
BURNER(smooth)

static int draw(int choices) { return rand_r(&seed) % choices; }

/* Up to 12 ms, and not the same on all ranks. */
static int milliseconds(void) { return (draw(13) + rank * draw(13)) % 13; }

static int draw_size(void) { return draw(ROOM) >> draw(18); }

static void compute(void) { (draw(2) ? solve : smooth)(1e-3 * milliseconds()); }
static void sleep_a_little(void) { nap(milliseconds()); }
static void barrier(void) { MPI_Barrier(WORLD); }

static void broadcast(void) {
    int size = draw_size();
    MPI_Bcast(in, size, MPI_BYTE, 0, WORLD);
    received += rank ? size : 0;
}

static void reduce(void) {
    int size = draw_size();
    MPI_Allreduce(out, in, size, MPI_BYTE, MPI_BOR, WORLD);
    received += size;
}

static void pass_on(void) {
    MPI_Request requests[3] = {MPI_REQUEST_NULL};
    int size = draw_size(), way = draw(3), done = 0;
    MPI_Irecv(in, ROOM, MPI_BYTE, left, 9, WORLD, requests + 1);
    compute();
    MPI_Isend(out, size, MPI_BYTE, right, 9, WORLD, requests + 2);
    while (way > 0 && !done) {
        MPI_Testall(3, requests, &done, MPI_STATUSES_IGNORE);
        if (way == 2)
            nap(1);
    }
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    received += size;
}

static void region(void) {
    int length = milliseconds(), locks = draw(2);
#pragma omp parallel num_threads(1 + draw(MOST_THREADS))
    {
        solve(0.5e-3 * length * omp_get_thread_num());
        if (locks) {
#pragma omp critical
            nap(length / 2);
        }
    }
}

static void threads_exchange(void) {
    int size = draw_size();
    nap(3L * milliseconds());
#pragma omp parallel num_threads(MOST_THREADS)
    MPI_Sendrecv(out, size, MPI_BYTE, right, omp_get_thread_num(), in[omp_get_thread_num()], ROOM,
                 MPI_BYTE, left, omp_get_thread_num(), WORLD, MPI_STATUS_IGNORE);
    received += (long)MOST_THREADS * size;
}

static void touch_pages(void) {
    size_t bytes = (size_t)(1 + milliseconds()) << 20;
    char *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    expect(pages != MAP_FAILED, "memory");
    memset(pages, 1, bytes);
    munmap(pages, bytes);
}

static void write_file(void) {
    MPI_File file;
    MPI_File_open(WORLD, "random.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, (MPI_Offset)rank * ROOM, out, draw_size(), MPI_BYTE,
                          MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void pause_a_little(void) {
    MPI_Pcontrol(0);
    compute();
    MPI_Pcontrol(1);
}

int main(int argc, char **argv) {
    static void (*const steps[])(void) = {
        compute, sleep_a_little,   barrier,     broadcast,  reduce,        pass_on,
        region,  threads_exchange, touch_pages, write_file, pause_a_little};
    enum { KINDS = sizeof steps / sizeof *steps };
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    left = (rank + ranks - 1) % ranks;
    right = (rank + 1) % ranks;
    seed = (unsigned)strtoul(argv[1], NULL, 10);
    /* Each program has a favourite step, so that some are lopsided. */
    for (int i = 0, favourite = draw(KINDS); i < STEPS; i++) {
        const char *phase = draw(2) ? "first" : "second";
        headroom_phase_begin(phase);
        steps[draw(3) ? draw(KINDS) : favourite]();
        headroom_phase_end(phase);
    }
    nap(3L * milliseconds());
    printf("%ld\n", received);
    return MPI_Finalize();
}
