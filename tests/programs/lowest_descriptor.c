/* Relies on the lowest free descriptor, as a program with one thread may, while it computes, sleeps
 * and is saved. Prints how often that went wrong, and whether closing a pipe ended it. */

#include <fcntl.h>
#include <mpi.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static long count_surprises(double seconds) {
    int null = open("/dev/null", O_RDONLY), lowest = dup(null);
    close(lowest);
    long surprises = 0;
    double end = MPI_Wtime() + seconds;
    for (long round = 0; MPI_Wtime() < end; round++) {
        int number = round % 2 ? dup(null) : dup2(null, lowest);
        surprises += number != lowest || close(number) != 0;
        if (round % 2000 == 0)
            usleep(500);
    }
    return surprises;
}

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    long surprises = count_surprises(1.3);
    /* The test gives it both ends of one pipe. A copy of the writing end would keep that open. */
    struct pollfd reading = {.fd = (int)strtol(arguments[1], NULL, 10)};
    close((int)strtol(arguments[2], NULL, 10));
    printf("%ld %d\n", surprises, poll(&reading, 1, 0) == 1 && reading.revents & POLLHUP);
    MPI_Finalize();
}
