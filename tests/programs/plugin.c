/* A library whose `work` spends a third of its time in an exported function called NAME, and the
 * rest in a static one that lies just behind it. */
#include "burn.h"

#ifndef NAME
#define NAME exported
#endif

BURNER(NAME)
static void hidden(double seconds);
BURNER(hidden)

void work(double seconds) {
    NAME(seconds / 3);
    hidden(2 * seconds / 3);
}
