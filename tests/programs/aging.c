/* Runs until samples thin out: 4 s in early(), then 5 s of which first() has a quarter. */
#include "burn.h"

BURNER(early)
BURNER(first)
BURNER(second)

int main(void) {
    early(4);
    while (cpu_seconds() < 9) {
        first(0.0017);
        second(0.0053);
    }
    return 0;
}
