/* `dot` runs for two callers. The ranks share 0.4 s of CPU time in `solve`, and each spends the
 * seconds of the argument in `check`. */
#include "burn.h"

#include <mpi.h>
#include <stdlib.h>

static volatile int after_call; /* Keeps a call from becoming a jump. */

BURNER(dot)

__attribute__((noinline)) void solve(int ranks) {
    dot(0.4 / ranks);
    after_call = 1;
}

__attribute__((noinline)) void check(double seconds) {
    dot(seconds); /* </script><b>&amp; */
    after_call = 2;
}

int main(int argc, char **argv) {
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    solve(ranks);
    check(strtod(argv[1], NULL));
    MPI_Finalize();
    return 0;
}
