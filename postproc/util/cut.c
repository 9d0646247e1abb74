#include "postproc/util/cut.h"

#include "postproc/util/namesakes.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { MOST_MARKS = 4, LEAST_BEFORE_SUFFIX = 5, ROOM_FOR_MARK = 8 };

struct cut {
    const char *name;
    char *base; /* What is cut: the name, or its shortened form. */
    char *shown;
    size_t marks[MOST_MARKS], mark_count; /* Characters of `base` that tell it from other names. */
};

static size_t character_width(const char *at) {
    gunichar character = g_utf8_get_char(at);
    return character < 0x80                   ? 1
           : g_unichar_iszerowidth(character) ? 0
                                              : 1 + !!g_unichar_iswide(character);
}

size_t hr_text_width(const char *text) {
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

/* A last part in brackets if there is room for it, and else the empty end. */
static const char *suffix_of(const struct cut *cut, size_t width) {
    const char *text = cut->base;
    size_t before = LEAST_BEFORE_SUFFIX + ROOM_FOR_MARK * cut->mark_count;
    const char *start = g_str_has_suffix(text, ")")   ? g_strrstr(text, " (")
                        : g_str_has_suffix(text, "]") ? g_strrstr(text, " [")
                                                      : NULL;
    return start && hr_text_width(start) + before <= width ? start : text + strlen(text);
}

/* How far a character is from those that say most. The start counts half as much as the end, and
 * both count little once there are marks. Without marks, no two characters are equally far. */
static size_t remoteness(const struct cut *cut, size_t position, size_t length) {
    if (position >= length)
        return 0;
    size_t step = cut->mark_count ? 3 : 2;
    size_t least = MIN(2 * step * position + 3, step * (length - position));
    for (size_t i = 0; i < cut->mark_count; i++) {
        size_t mark = cut->marks[i];
        least = MIN(least, position >= mark ? 2 * (position - mark) : 4 * (mark - position) - 1);
    }
    return least;
}

static char *keep_within(const struct cut *cut, size_t reach, size_t length) {
    GString *kept = g_string_new("");
    bool is_in_gap = false;
    size_t position = 0;
    for (const char *at = cut->base; *at; at = g_utf8_next_char(at)) {
        bool keeps = remoteness(cut, position++, length) <= reach;
        if (keeps)
            g_string_append_len(kept, at, g_utf8_next_char(at) - at);
        else if (!is_in_gap)
            g_string_append(kept, "…");
        is_in_gap = !keeps;
    }
    return g_string_free(kept, FALSE);
}

/* Keeps as much as fits, by bisection. */
static void show(struct cut *cut, size_t width) {
    g_free(cut->shown);
    if (hr_text_width(cut->base) <= width) {
        cut->shown = g_strdup(cut->base);
        return;
    }
    size_t length = (size_t)g_utf8_pointer_to_offset(cut->base, suffix_of(cut, width));
    cut->shown = g_strdup("…");
    for (size_t low = 0, high = 3 * length + 1; low < high;) {
        size_t reach = low + (high - low) / 2;
        g_autofree char *kept = keep_within(cut, reach, length);
        if (hr_text_width(kept) > width) {
            high = reach;
            continue;
        }
        low = reach + 1;
        g_free(cut->shown);
        cut->shown = g_steal_pointer(&kept);
    }
}

char *hr_cut_name(const char *name, size_t width) {
    g_autofree char *base = g_strdup(name);
    struct cut cut = {.name = name, .base = base};
    show(&cut, width);
    return cut.shown;
}

/* In characters, or SIZE_MAX if there is none. */
static size_t first_difference(const char *one, const char *other) {
    size_t position = 0;
    for (; g_utf8_get_char(one) == g_utf8_get_char(other); position++) {
        if (!*one)
            return SIZE_MAX;
        one = g_utf8_next_char(one);
        other = g_utf8_next_char(other);
    }
    return position;
}

/* Names that read alike get a mark where they part, or go back to their full form if shortening
 * took that away. Returns false if they are all one name. */
static bool tell_apart(const GPtrArray *alike, size_t width) {
    struct cut **cuts = (struct cut **)alike->pdata;
    size_t parting = SIZE_MAX;
    bool are_one_name = true;
    for (guint i = 1; i < alike->len; i++) {
        parting = MIN(parting, first_difference(cuts[0]->base, cuts[i]->base));
        are_one_name &= strcmp(cuts[0]->name, cuts[i]->name) == 0;
    }
    for (guint i = 0; i < alike->len && !are_one_name; i++) {
        if (parting == SIZE_MAX) {
            g_free(cuts[i]->base);
            cuts[i]->base = g_strdup(cuts[i]->name);
            cuts[i]->mark_count = 0;
        } else if (cuts[i]->mark_count < MOST_MARKS) {
            cuts[i]->marks[cuts[i]->mark_count++] = parting;
        }
        show(cuts[i], width);
    }
    return !are_one_name;
}

static bool tell_all_apart(struct cut *cuts, size_t count, size_t width) {
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < count; i++) {
        if (!g_hash_table_contains(groups, cuts[i].shown))
            g_hash_table_insert(groups, g_strdup(cuts[i].shown), g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(groups, cuts[i].shown), &cuts[i]);
    }
    bool has_changed = false;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, groups);
    for (void *alike; g_hash_table_iter_next(&iterator, NULL, &alike);)
        has_changed |= tell_apart(alike, width);
    return has_changed;
}

char **hr_cut_names(char *const *names, size_t width,
                    char *(*shorten)(const char *, size_t width)) {
    size_t count = g_strv_length((char **)names);
    g_autofree struct cut *cuts = g_new0(struct cut, count);
    g_autofree char **bases = g_new(char *, count);
    for (size_t i = 0; i < count; i++)
        bases[i] = shorten ? shorten(names[i], width) : g_strdup(names[i]);
    hr_mark_namesakes(bases, (const char *const *)names, count);
    for (size_t i = 0; i < count; i++) {
        cuts[i].name = names[i];
        cuts[i].base = bases[i];
        show(&cuts[i], width);
    }
    for (int round = 0; round < 2 * MOST_MARKS && tell_all_apart(cuts, count, width); round++)
        continue;
    char **shown = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        shown[i] = cuts[i].shown;
        g_free(cuts[i].base);
    }
    return shown;
}
