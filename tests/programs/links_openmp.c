/* Links an OpenMP runtime and, without arguments, runs no region. Prints its number of threads and
 * the signals that it handles. */
#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

int main(int count, char **arguments) {
    (void)arguments;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strstr(line, "Threads:") || strstr(line, "SigCgt:"))
            fputs(line, stdout);
    if (count == 1)
        return 0;
#if defined AHEAD_IS_A_REGION
#pragma omp parallel
    puts("in a region");
#elif defined AHEAD_IS_A_LOCK
#pragma omp critical
    puts("alone");
#elif defined AHEAD_IS_A_PLUGIN
    dlopen(arguments[1], RTLD_NOW);
#endif
    return omp_get_max_threads();
}
