/* Stands in for a library that PAPI loads: it leaves the file "loaded", and crashes if CRASHES. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static __attribute__((constructor)) void on_load(void) {
    close(creat("loaded", 0600));
#ifdef CRASHES
    puts("chatter");
    fputs("chatter\n", stderr);
    abort();
#endif
}
