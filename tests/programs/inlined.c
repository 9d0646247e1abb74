/* Spends 0.16 s in `leaf`, 0.08 s in `middle`, and 0.04 s in each of `in_header`, `elsewhere` and
 * `main`. All is inlined into `main`, `elsewhere` only under -flto. */
#include "inlined.h"

INLINED void leaf(double seconds) { /* defines leaf */
    SPIN(seconds);                  /* in leaf */
}

INLINED void middle(void) { /* defines middle */
    SPIN(0.08);             /* in middle */
    leaf(0.12);             /* middle calls leaf */
}

int main(void) { /* defines main */
    middle();    /* main calls middle */
    leaf(0.04);  /* main calls leaf */
    in_header(0.04);
    elsewhere(0.04);
    SPIN(0.04); /* in main */
    return 0;
}
