/* Rank 0 works for 200 ms in each round and rank 1 for 40 ms: a load balance of 0.6. Rank 1 then
 * polls, with a sleep after each failure. Its work is a sleep that follows a poll too. In the end
 * both write 64 blocks of 1 KiB through MPI-IO. */
#include "nap.h"

#include <mpi.h>

static void wait_politely(int round) {
    int done = 0, value;
    MPI_Request request;
    if (round % 2 == 0) {
        MPI_Irecv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
        while (MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done)
            nap(2);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return;
    }
    while (MPI_Iprobe(0, 0, MPI_COMM_WORLD, &done, MPI_STATUS_IGNORE), !done)
        nap(2);
    MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void write_blocks(int rank) {
    static char block[1024];
    MPI_File file;
    MPI_File_open(MPI_COMM_SELF, rank ? "right.dat" : "left.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY,
                  MPI_INFO_NULL, &file);
    for (int i = 0; i < 64; i++)
        MPI_File_write(file, block, sizeof block, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < 4; round++) {
        nap(rank ? 40 : 200);
        if (rank == 0)
            MPI_Send(&round, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        else
            wait_politely(round);
    }
    write_blocks(rank);
    return MPI_Finalize();
}
