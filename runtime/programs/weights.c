#include "runtime/programs/weights.h"

#include <stdlib.h>
#include <string.h>

enum { CONSTANT = HR_MAX_TERMS, MAX_DEPTH = 32 };

/* A factor for each event, and then a constant, all over the divisor. */
struct sum {
    int64_t parts[HR_MAX_TERMS + 1], divisor;
};

static bool is_constant(const struct sum *sum) {
    for (int i = 0; i < HR_MAX_TERMS; i++)
        if (sum->parts[i])
            return false;
    return true;
}

static int64_t common_factor(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Small weights keep the products with counts from overflowing. */
static void cancel(struct sum *sum) {
    int64_t factor = sum->divisor;
    for (int i = 0; i <= CONSTANT; i++)
        factor = common_factor(factor, sum->parts[i]);
    for (int i = 0; i <= CONSTANT; i++)
        sum->parts[i] /= factor;
    sum->divisor /= factor;
}

/* Leaves the result in `left`. */
static bool apply(char operation, struct sum *left, struct sum right) {
    if (operation == '*' && is_constant(left)) {
        struct sum constant = *left;
        *left = right;
        right = constant;
    }
    bool scales = operation == '*' || operation == '/';
    int64_t factor = operation == '/' ? right.divisor : right.parts[CONSTANT];
    int64_t divisor = operation == '/' ? right.parts[CONSTANT] : right.divisor;
    int64_t sign = operation == '-' ? -1 : 1;
    if ((scales && !is_constant(&right)) ||
        __builtin_mul_overflow(left->divisor, divisor, &divisor) || divisor == 0)
        return false;
    for (int i = 0; i <= CONSTANT; i++)
        left->parts[i] =
            scales ? left->parts[i] * factor
                   : left->parts[i] * right.divisor + sign * right.parts[i] * left->divisor;
    left->divisor = divisor;
    cancel(left);
    return true;
}

/* Reads "N3", the fourth event, or a number. Returns its end, or NULL. */
static const char *read_operand(const char *text, int term_count, struct sum *operand) {
    bool is_event = *text == 'N';
    char *end = NULL;
    long number = strtol(text + is_event, &end, 10);
    if (end == text + is_event || (is_event && (number < 0 || number >= term_count)))
        return NULL;
    *operand = (struct sum){.divisor = 1};
    operand->parts[is_event ? number : CONSTANT] = is_event ? 1 : number;
    return end;
}

static bool evaluate(const char *postfix, int term_count, struct hr_formula *formula) {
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
    memcpy(formula->weights, stack[0].parts, sizeof formula->weights);
    formula->divisor = stack[0].divisor;
    return true;
}

bool hr_find_weights(const char *derived, const char *postfix, int term_count,
                     struct hr_formula *formula) {
    if (term_count > HR_MAX_TERMS)
        return false;
    if (strcmp(derived, "DERIVED_POSTFIX") == 0)
        return evaluate(postfix, term_count, formula);
    bool adds = strcmp(derived, "DERIVED_ADD") == 0;
    bool subtracts = strcmp(derived, "DERIVED_SUB") == 0;
    bool is_first = strcmp(derived, "NOT_DERIVED") == 0 || strcmp(derived, "DERIVED_CMPD") == 0;
    formula->divisor = 1;
    for (int i = 0; i < term_count; i++)
        formula->weights[i] = i == 0 || adds ? 1 : subtracts ? -1 : 0;
    return adds || subtracts || is_first;
}
