/* Computes a little and writes a lot, waiting each time until the data is on the disk. */
#include "burn.h"

#include <fcntl.h>
#include <unistd.h>

BURNER(compute)

int main(void) {
    static char block[1 << 20];
    int file = open("output.bin", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    time_t end = time(NULL) + 2;
    compute(0.05);
    for (int i = 0; i < 1000 && time(NULL) < end; i++)
        if (pwrite(file, block, sizeof block, (off_t)(i % 8 * sizeof block)) < 0 ||
            fsync(file) != 0)
            return 1;
    return close(file) != 0;
}
