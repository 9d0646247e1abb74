/* Keeps secrets in registers and on its stack while it loops: 8 bytes of text, a number that could
 * be an address, and the indices of a gather. `secrets ROUNDS` gets them from its environment. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { N = 1 << 14, TABLE = 1 << 20 };
static int indices[N];
static double table[TABLE];

__attribute__((noinline)) static void gather(uint64_t text, uint64_t number) {
    volatile uint64_t on_stack[] = {text, number};
    for (int i = 0; i < N; i++) {
        table[indices[i]] += 1;
        __asm__ volatile("" : "+r"(text), "+r"(number));
    }
    on_stack[0] = on_stack[1];
}

int main(int argc, char **argv) {
    const char *given_text = getenv("SECRET_TEXT"), *given_number = getenv("SECRET_NUMBER");
    if (argc != 2 || !given_text || !given_number)
        return 2;
    uint64_t text, number = strtoull(given_number, NULL, 0);
    memcpy(&text, given_text, sizeof text);
    for (uint32_t i = 0; i < N; i++)
        indices[i] = (int)(i * 2654435761U % TABLE);
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--)
        gather(text, number);
    return table[0] < 0;
}
