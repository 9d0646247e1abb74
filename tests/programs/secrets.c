/* Keeps secrets in registers and on its stack while it loops: 8 bytes of text, a number that could
 * be an address, and the indices of a gather. `secrets ROUNDS` gets them from its environment. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#ifdef WITH_MPI
#include <mpi.h>
#else
#define MPI_Init(argc, argv)
#define MPI_Finalize()
#endif

enum { N = 1 << 14, TABLE = 1 << 20 };
static int indices[N];
static double table[TABLE], sink;

__attribute__((noinline)) static void gather(uint64_t text, uint64_t number) {
    volatile uint64_t on_stack[] = {text, number};
    double sum = 0;
    for (int i = 0; i < N; i++) {
        sum += table[indices[i]];
        __asm__ volatile("" : "+r"(text), "+r"(number));
    }
    if (sum < 0)
        sink = (double)on_stack[0];
}

int main(int argc, char **argv) {
    const char *given_text = getenv("SECRET_TEXT"), *given_number = getenv("SECRET_NUMBER");
    if (argc != 2 || !given_text || !given_number)
        return 2;
    uint64_t text, number = strtoull(given_number, NULL, 0);
    memcpy(&text, given_text, sizeof text);
    for (uint32_t i = 0; i < N; i++)
        indices[i] = (int)(i * 2654435761U % TABLE);
    for (int i = 0; i < TABLE; i++)
        table[i] = 1;
    MPI_Init(&argc, &argv);
#pragma omp parallel
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--)
        gather(text, number);
    MPI_Finalize();
    return sink != 0;
}
