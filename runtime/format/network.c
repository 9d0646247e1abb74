#include "runtime/format/network.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

/* With quotes, which env files and module files hand on as they were typed. */
static const char SEPARATORS[] = ",; \t\r\n\"'";

bool hr_parse_network(const char *text, struct hr_network *network) {
    enum { NUMBERS = 4 };
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    double numbers[NUMBERS];
    bool valid = true;
    for (int i = 0; i < NUMBERS; i++) {
        char *end;
        numbers[i] = strtod_l(text + strspn(text, SEPARATORS), &end, plain);
        valid &= numbers[i] >= 1e-3 && numbers[i] <= 1e6;
        text = end;
    }
    freelocale(plain);
    if (!valid || text[strspn(text, SEPARATORS)])
        return false;
    *network = (struct hr_network){{numbers[0] * 1e-6, numbers[1] * 1e9},
                                   {numbers[2] * 1e-6, numbers[3] * 1e9}};
    return true;
}
