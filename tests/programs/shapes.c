/* Loops of known shape. Bounds come from variables, so that no compiler unrolls a loop away, and
 * the variable ROUNDS says how often to run them all. */
#include <stdlib.h>

#define APART __attribute__((noinline))
enum { SIZE = 64 };

int planes = 5, rows = 7, length = SIZE;
double grid[8][8][SIZE], values[SIZE], table[SIZE];
int kinds[SIZE], where[SIZE];
volatile double sink;
volatile int tally[8];

APART void nest(void) {
    for (int i = 0; i < planes; i++)
        for (int j = 0; j < rows; j++)
            for (int k = 0; k < length; k++)
                sink = grid[i][j][k] * 3;
}

APART void branches(void) {
    for (int i = 0; i < length; i++) {
        if (kinds[i] & 1)
            tally[0]++;
        sink = values[i];
        if (where[i] & 2)
            tally[1]++;
    }
}

APART void cases(void) {
    for (int i = 0; i < length; i++)
        switch (kinds[i]) {
        case 0:
            sink = values[i] + 1;
            break;
        case 1:
            tally[1] += 3;
            break;
        case 2:
            tally[2] ^= i;
            /* fallthrough */
        case 3:
            sink = values[i] * values[i];
            tally[3]--;
            break;
        case 4:
            tally[4] = tally[5] * 7;
            break;
        case 5:
            tally[6] |= tally[7];
            break;
        default:
            tally[0] = i;
        }
}

APART void callee(int i) { sink = values[i]; }

APART void calling(void) {
    for (int i = 0; i < length; i++)
        callee(i);
}

APART void indirect(void) {
    for (int i = 0; i < length; i++)
        sink = table[where[i]];
}

APART double reduction(void) {
    double sum = 0;
    for (int i = 0; i < length; i++)
        sum += values[i];
    return sum;
}

APART void recurrence(void) {
    for (int i = 1; i < length; i++)
        table[i] = table[i - 1] * 0.5 + values[i];
}

int main(void) {
    const char *rounds = getenv("ROUNDS");
    for (int i = 0; i < length; i++) {
        kinds[i] = i % 7;
        where[i] = i * 5 % SIZE;
        values[i] = i;
    }
    for (long round = rounds ? strtol(rounds, NULL, 10) : 1; round > 0; round--) {
        nest();
        branches();
        cases();
        calling();
        indirect();
        sink = reduction();
        recurrence();
    }
    return 0;
}
