#include "runtime/programs/weights.h"

#include <stdlib.h>
#include <string.h>

enum { CONSTANT = HR_MAX_TERMS, MAX_DEPTH = 32 };

/* A factor for each event, and then a constant. */
struct sum {
    int64_t parts[HR_MAX_TERMS + 1];
};

static bool is_constant(const struct sum *sum) {
    for (int i = 0; i < HR_MAX_TERMS; i++)
        if (sum->parts[i])
            return false;
    return true;
}

/* Leaves the result in `left`. */
static bool apply(char operation, struct sum *left, struct sum right) {
    if (operation == '*' && is_constant(left)) {
        struct sum constant = *left;
        *left = right;
        right = constant;
    }
    int64_t factor = right.parts[CONSTANT];
    for (int i = 0; i <= CONSTANT; i++)
        if (operation == '+')
            left->parts[i] += right.parts[i];
        else if (operation == '-')
            left->parts[i] -= right.parts[i];
        else if (operation == '*' && is_constant(&right))
            left->parts[i] *= factor;
        else if (operation == '/' && is_constant(&right) && factor && left->parts[i] % factor == 0)
            left->parts[i] /= factor;
        else
            return false;
    return true;
}

/* Reads "N3", the fourth event, or a number. Returns its end, or NULL. */
static const char *read_operand(const char *text, int term_count, struct sum *operand) {
    bool is_event = *text == 'N';
    char *end = NULL;
    long number = strtol(text + is_event, &end, 10);
    if (end == text + is_event || (is_event && (number < 0 || number >= term_count)))
        return NULL;
    *operand = (struct sum){0};
    operand->parts[is_event ? number : CONSTANT] = is_event ? 1 : number;
    return end;
}

static bool evaluate(const char *postfix, int term_count, int64_t weights[HR_MAX_TERMS]) {
    struct sum stack[MAX_DEPTH];
    int depth = 0;
    for (const char *next = postfix; *next;) {
        if (*next == '|' || *next == ' ') {
            next++;
        } else if (strchr("+-*/", *next)) {
            if (depth < 2 || !apply(*next++, &stack[depth - 2], stack[depth - 1]))
                return false;
            depth--;
        } else if (depth == MAX_DEPTH ||
                   !(next = read_operand(next, term_count, &stack[depth++]))) {
            return false;
        }
    }
    if (depth != 1 || stack[0].parts[CONSTANT] != 0)
        return false;
    memcpy(weights, stack[0].parts, HR_MAX_TERMS * sizeof *weights);
    return true;
}

bool hr_find_weights(const char *derived, const char *postfix, int term_count,
                     int64_t weights[HR_MAX_TERMS]) {
    if (term_count > HR_MAX_TERMS)
        return false;
    if (strcmp(derived, "DERIVED_POSTFIX") == 0)
        return evaluate(postfix, term_count, weights);
    bool adds = strcmp(derived, "DERIVED_ADD") == 0;
    bool subtracts = strcmp(derived, "DERIVED_SUB") == 0;
    bool is_first = strcmp(derived, "NOT_DERIVED") == 0 || strcmp(derived, "DERIVED_CMPD") == 0;
    for (int i = 0; i < term_count; i++)
        weights[i] = i == 0 || adds ? 1 : subtracts ? -1 : 0;
    return adds || subtracts || is_first;
}
