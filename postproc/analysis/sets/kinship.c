#include "postproc/analysis/sets/kinship.h"

#define BUILD_WORDS                                                                                \
    "old|new|before|after|base|baseline|orig|original|ref|main|master|head|pr|job|fast|slow|opt|"  \
    "fixed|patched|tuned|debug|release|gcc|gnu|clang|llvm|intel|exe|out|x|o[0-3]|v?[0-9]+|"        \
    "(?=[a-f]*[0-9])[0-9a-f]{7,}"

/* The words that say what ran, each with a space after it. The caller frees them. */
static char *telling_words(const char *name, const char *separators) {
    g_auto(GStrv) words = g_strsplit_set(name, separators, -1);
    GString *kept = g_string_new("");
    for (char **word = words; *word; word++)
        if (**word &&
            !g_regex_match_simple("^(" BUILD_WORDS ")$", *word, G_REGEX_RAW | G_REGEX_CASELESS, 0))
            g_string_append_printf(kept, "%s ", *word);
    return g_string_free(kept, false);
}

bool hr_programs_are_akin(const char *a, const char *b) {
    static const char separators[] = "-_.+0123456789";
    g_autofree char *first = telling_words(a, separators), *second = telling_words(b, separators);
    return g_str_has_prefix(first, second) || g_str_has_prefix(second, first);
}

/* In a folder's name, a number that is part of a word is more often a size, as in n100. */
bool hr_folders_are_akin(const char *a, const char *b) {
    static const char separators[] = "-_.+/: ";
    g_autofree char *first = telling_words(a, separators), *second = telling_words(b, separators);
    return !*first || !*second || g_str_equal(first, second);
}

/* Every program has a main one, and most share the functions of libraries. */
static bool is_own_function(const struct hr_digest *run, const struct hr_program_part *part) {
    return part->module == run->program && *part->name != '[' && !g_str_equal(part->name, "main") &&
           g_str_equal(part->key + 1, part->name);
}

/* The keys of those that have samples in any of the runs: a short one misses some. */
static GHashTable *own_functions(const GPtrArray *runs) {
    GHashTable *keys = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < runs->len; i++) {
        const struct hr_digest *run = runs->pdata[i];
        if (!run->parts[HR_FUNCTION])
            continue;
        GHashTableIter iterator;
        g_hash_table_iter_init(&iterator, run->parts[HR_FUNCTION]);
        for (void *key, *part; g_hash_table_iter_next(&iterator, &key, &part);)
            if (is_own_function(run, part))
                g_hash_table_add(keys, key);
    }
    return keys;
}

bool hr_share_no_function(const GPtrArray *a, const GPtrArray *b) {
    g_autoptr(GHashTable) first = own_functions(a), second = own_functions(b);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, first);
    for (void *key; g_hash_table_iter_next(&iterator, &key, NULL);)
        if (g_hash_table_contains(second, key))
            return false;
    return g_hash_table_size(first) && g_hash_table_size(second);
}
