#include "runtime/format/controls.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Returns the character's bytes, or 0 if they are not UTF-8. mbrtowc would follow the program's
 * locale. */
static size_t decode(const unsigned char *text, uint32_t *character) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    *character = *text;
    if (*text < 0x80)
        return 1;
    size_t length = *text < 0xc0 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : *text < 0xf5 ? 4 : 0;
    *character &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *character = *character << 6 | (text[i] & 0x3f);
    }
    return *character >= least[length] ? length : 0;
}

static bool is_control(uint32_t character) {
    return character < ' ' || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

void hr_mask_controls(char *text) {
    char *end = text;
    while (*text) {
        uint32_t character;
        size_t length = decode((const unsigned char *)text, &character);
        if (length == 0 || is_control(character))
            *end++ = '?';
        else
            end = (char *)memmove(end, text, length) + length;
        text += length ? length : 1;
    }
    *end = '\0';
}
