/* Lasts for so many seconds without using a core, and prints "done". With -fopenmp it first runs a
 * parallel region. Further words are a command that it runs beforehand. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(int count, char **words) {
    int threads = 0;
#ifdef _OPENMP
#pragma omp parallel reduction(+ : threads)
#endif
    threads++;
    if (count < 2 || (count > 2 && system(words[2]) != 0))
        return 2;
    long nanoseconds = (long)(1e9 * strtod(words[1], NULL));
    nanosleep(&(struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000}, NULL);
    return puts("done") < 0 || threads == 0;
}
