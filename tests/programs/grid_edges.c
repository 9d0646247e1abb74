/* Neighbourhood collectives on three ranks in a line, so that two neighbours are MPI_PROC_NULL.
 * In a ring none is, and in a star the others only send to rank 0.
 *
 *   grid_edges grid|copy|graph|ring|star|alone
 */
#include <mpi.h>
#include <string.h>

static MPI_Comm make_line(const char *kind) {
    int rank, ranks;
    MPI_Comm line, copy;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (strcmp(kind, "alone") == 0) {
        MPI_Cart_create(MPI_COMM_SELF, 1, (int[]){1}, (int[]){0}, 0, &line);
    } else if (strcmp(kind, "graph") == 0) {
        int sides[2] = {rank > 0 ? rank - 1 : MPI_PROC_NULL,
                        rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL};
        int weights[2] = {1, 1};
        MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 2, sides, weights, 2, sides, weights,
                                       MPI_INFO_NULL, 0, &line);
    } else if (strcmp(kind, "ring") == 0) {
        int sides[2] = {(rank + ranks - 1) % ranks, (rank + 1) % ranks};
        int *volatile none = MPI_UNWEIGHTED; /* gcc would take the constant for an empty array. */
        MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 2, sides, none, 2, sides, none,
                                       MPI_INFO_NULL, 0, &line);
    } else if (strcmp(kind, "star") == 0) {
        int weights[2] = {1, 1};
        MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, rank ? 0 : 2, (int[]){1, 2}, weights,
                                       rank > 0, (int[]){0}, weights, MPI_INFO_NULL, 0, &line);
    } else {
        MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, (int[]){0}, 0, &line);
    }
    if (strcmp(kind, "copy") != 0)
        return line;
    MPI_Request request;
    MPI_Comm_idup(line, &copy, &request);
    for (int done = 0; !done;)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Comm_free(&line);
    return copy;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm line = make_line(argv[1]);
    char out[200] = {0}, in[200];
    int same[2] = {10, 10}, sent[2] = {1, 20}, received[2] = {20, 1}, places[2] = {0, 100};
    MPI_Aint offsets[2] = {0, 100};
    MPI_Neighbor_allgather(out, 10, MPI_CHAR, in, 10, MPI_CHAR, line);
    MPI_Neighbor_allgatherv(out, 10, MPI_CHAR, in, same, places, MPI_CHAR, line);
    MPI_Neighbor_alltoall(out, 100, MPI_CHAR, in, 100, MPI_CHAR, line);
    if (strcmp(argv[1], "star") == 0)
        return MPI_Finalize();
    MPI_Neighbor_alltoallv(out, sent, places, MPI_CHAR, in, received, places, MPI_CHAR, line);
    MPI_Neighbor_alltoallw(out, sent, offsets, (MPI_Datatype[]){MPI_INT, MPI_CHAR}, in, received,
                           offsets, (MPI_Datatype[]){MPI_CHAR, MPI_INT}, line);
    MPI_Comm_free(&line);
    return MPI_Finalize();
}
