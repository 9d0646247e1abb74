/* Puts another function where Open MPI's table has the one behind MPI_Waitall, as a component or a
 * new layout might. It must get only the program's own call. With -DMARK, a library with a symbol
 * of Open MPI 5. */
#ifdef MARK
int ompi_mpi_instance_null;
#else
#include "nap.h"

#include <mpi.h>

typedef int wait_all(size_t count, MPI_Request *requests, MPI_Status *statuses);
extern wait_all *ompi_request_functions[8];
enum { WAIT_ALL = 6 };
static wait_all *usual;

static int other(size_t count, MPI_Request *requests, MPI_Status *statuses) {
    expect(statuses == MPI_STATUSES_IGNORE, "the program's own arguments");
    return usual(count, requests, statuses);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    usual = ompi_request_functions[WAIT_ALL];
    if (argc > 1)
        ompi_request_functions[WAIT_ALL] = other;
    int sent = 7, received = 0;
    MPI_Request requests[2];
    MPI_Irecv(&received, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]);
    MPI_Isend(&sent, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    expect(received == sent, "the message");
    ompi_request_functions[WAIT_ALL] = usual;
    return MPI_Finalize();
}
#endif
