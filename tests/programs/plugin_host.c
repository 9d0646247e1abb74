/* plugin_host ROUNDS [LIBRARY SECONDS]... [remove]
 * In each round it loads each library in turn, works in it for its part of SECONDS, and unloads it.
 * It prints each address at which it found `work`. With `remove` it then deletes the first. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    long rounds = strtol(argv[1], NULL, 10);
    for (long round = 0; round < rounds; round++)
        for (int i = 2; i + 1 < argc; i += 2) {
            void *library = dlopen(argv[i], RTLD_NOW);
            if (!library)
                return 1;
            void (*work)(double) = (void (*)(double))dlsym(library, "work");
            printf("%p\n", (void *)work);
            work(strtod(argv[i + 1], NULL) / (double)rounds);
            dlclose(library);
        }
    return argc % 2 ? remove(argv[2]) : 0;
}
