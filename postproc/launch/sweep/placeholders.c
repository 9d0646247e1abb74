#include "postproc/launch/sweep/placeholders.h"

#include <math.h>
#include <string.h>

#define COUNT "(?:ranks|threads|cores)\\b"
#define FUNCTION "(?:sqrt|cbrt|pow|log2?|int|round|floor|ceil|min|max)"
/* Braces that hold a count alone, or start a calculation that has one. That leaves out a shell's
 * ${threads} and {ranks,threads}, JSON's {threads: 4} and awk's {threads++}. */
#define CANDIDATE                                                                                  \
    "(?<![$])[{]([ (]*(?:" COUNT " *(?:(?:[*/^%](?!=)|[-+] *(?:[0-9]|" COUNT "))[^{}]*)?|"         \
    "(?:[0-9.][\\w.+-]* *[-+*/^%]|" FUNCTION "[(])[^{}]*" COUNT "[^{}]*))[}]"

/* The value is factor * ranks^rank_power * threads^thread_power / divisor. */
struct placeholder {
    long double factor, divisor; /* These hold whole numbers of 64 bits exactly. */
    int rank_power, thread_power;
};

static GRegex *new_candidate_regex(void) {
    /* Words are bytes: they need not be UTF-8. */
    return g_regex_new(CANDIDATE, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
}

static bool add_operand(struct placeholder *placeholder, const char *operand, bool divides) {
    bool is_cores = !g_ascii_strcasecmp(operand, "cores");
    bool has_ranks = is_cores || !g_ascii_strcasecmp(operand, "ranks");
    bool has_threads = is_cores || !g_ascii_strcasecmp(operand, "threads");
    placeholder->rank_power += divides ? -has_ranks : has_ranks;
    placeholder->thread_power += divides ? -has_threads : has_threads;
    if (has_ranks || has_threads)
        return true;
    char *end;
    double number = g_ascii_strtod(operand, &end);
    *(divides ? &placeholder->divisor : &placeholder->factor) *= number;
    return end > operand && !*end && number >= 0 && isfinite(number) && placeholder->divisor > 0;
}

static bool parse(const GMatchInfo *match, struct placeholder *placeholder) {
    g_autofree char *text = g_match_info_fetch(match, 1);
    *placeholder = (struct placeholder){.factor = 1, .divisor = 1};
    for (const char *at = text;; at++) {
        size_t length = strcspn(at, "*/");
        g_autofree char *operand = g_strstrip(g_strndup(at, length));
        if (!add_operand(placeholder, operand, at > text && at[-1] == '/'))
            return false;
        at += length;
        if (!*at)
            return true;
    }
}

static long double value_at(const struct placeholder *placeholder, struct hr_job_layout layout) {
    return placeholder->factor * powl(layout.ranks, placeholder->rank_power) *
           powl(layout.threads, placeholder->thread_power) / placeholder->divisor;
}

/* Those that can be read. The first that cannot goes to `unread`, which the caller frees. */
static GArray *list_placeholders(const char *const *words, char **unread) {
    GArray *list = g_array_new(false, false, sizeof(struct placeholder));
    g_autoptr(GRegex) regex = new_candidate_regex();
    for (; words && *words; words++) {
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(regex, *words, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            struct placeholder placeholder;
            if (parse(match, &placeholder))
                g_array_append_val(list, placeholder);
            else if (unread && !*unread)
                *unread = g_match_info_fetch(match, 0);
        }
    }
    return list;
}

bool hr_check_placeholders(const char *const *words, struct hr_error *error) {
    g_autofree char *unread = NULL;
    g_array_unref(list_placeholders(words, &unread));
    return !unread ||
           hr_fail(error,
                   "cannot fill in %s: a placeholder can only multiply and divide, as in "
                   "{cores*1e3} or {4096/ranks}. For more, use a shell: "
                   "sh -c './app $(({cores} + 1))'",
                   unread);
}

static gboolean fill(const GMatchInfo *match, GString *word, gpointer layout) {
    struct placeholder placeholder;
    if (!parse(match, &placeholder)) {
        g_autofree char *as_typed = g_match_info_fetch(match, 0);
        g_string_append(word, as_typed);
        return false;
    }
    /* Fifteen digits drop the binary error of a factor such as 0.1. */
    long double value = value_at(&placeholder, *(const struct hr_job_layout *)layout);
    g_string_append_printf(word, value >= 1e14 ? "%.0Lf" : "%.15Lg", value);
    return false;
}

void hr_append_filled(GPtrArray *command, const char *const *words, struct hr_job_layout layout) {
    g_autoptr(GRegex) regex = new_candidate_regex();
    for (; *words; words++)
        g_ptr_array_add(command,
                        g_regex_replace_eval(regex, *words, -1, 0, 0, fill, &layout, NULL));
}

bool hr_mentions_ranks(const char *const *words) {
    g_autoptr(GArray) list = list_placeholders(words, NULL);
    bool mentions = false;
    for (guint i = 0; i < list->len; i++)
        mentions |= g_array_index(list, struct placeholder, i).rank_power != 0;
    return mentions;
}

static bool is_size_in_step(const struct placeholder *placeholder, const GArray *layouts) {
    const struct hr_job_layout *first = (void *)layouts->data;
    bool grows = false;
    for (const struct hr_job_layout *layout = first; layout < first + layouts->len; layout++) {
        double cores = (double)layout->ranks * layout->threads / (first->ranks * first->threads);
        if (!(fabsl(value_at(placeholder, *layout) / value_at(placeholder, *first) / cores - 1) <
              1e-9))
            return false;
        grows |= cores > 1;
    }
    return grows && placeholder->factor != placeholder->divisor;
}

bool hr_sizes_grow_with_cores(const char *const *words, const GArray *layouts) {
    g_autoptr(GArray) list = list_placeholders(words, NULL);
    bool grows = false;
    for (guint i = 0; i < list->len; i++)
        grows |= is_size_in_step(&g_array_index(list, struct placeholder, i), layouts);
    return grows;
}
