/* Takes pieces off stored bytes, which may be cut short. */
#ifndef HR_FORMAT_INPUT_H
#define HR_FORMAT_INPUT_H

#include <string.h>

struct hr_input {
    const char *next;
    size_t left;
};

/* Both return NULL past the end. */

static inline const char *hr_take(struct hr_input *input, size_t size) {
    const char *bytes = input->next;
    if (size > input->left)
        return NULL;
    input->next += size;
    input->left -= size;
    return bytes;
}

static inline const char *hr_take_text(struct hr_input *input) {
    return hr_take(input, strnlen(input->next, input->left) + 1);
}

#endif
