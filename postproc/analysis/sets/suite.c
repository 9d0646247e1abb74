#include "postproc/analysis/sets/suite.h"

#include "postproc/analysis/sets/kinship.h"
#include "postproc/util/paths.h"

#include <string.h>

/* A benchmark is known by these, each as far as it is needed to tell the runs of one side apart. */
enum trait { FOLDER, PROGRAM, ARGUMENTS, LAYOUT, TRAIT_COUNT };

struct entry {
    struct hr_digest *digest;
    size_t side;
    const char *traits[TRAIT_COUNT]; /* Interned; NULL where a failed run does not show it. */
    const char *name;                /* Interned; grows trait by trait. */
    const char *named_layout;
};

const char *hr_benchmark_folder(const char *subfolder) {
    g_auto(GStrv) names = g_strsplit(subfolder, "/", -1);
    g_autoptr(GString) kept = g_string_new("");
    for (char **name = names; *name; name++)
        if (!g_regex_match_simple("^(r|run|rep|repeat|trial)?[-_.]?[0-9]+$", *name,
                                  G_REGEX_RAW | G_REGEX_CASELESS, 0))
            g_string_append_printf(kept, "%s%s", kept->len ? "/" : "", *name);
    return g_intern_string(kept->str);
}

const char *hr_arguments_of(const char *command) {
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, NULL))
        return g_intern_string("");
    g_autoptr(GString) arguments = g_string_new("");
    for (char **word = words + 1; *word; word++)
        g_string_append_printf(arguments, "%s%s", arguments->len ? " " : "",
                               **word == '/' ? hr_file_name(*word) : *word);
    return g_intern_string(arguments->str);
}

/* The layout in a name from a sweep, or NULL. */
static const char *named_layout(const struct hr_digest *digest) {
    struct hr_digest asked;
    return hr_read_sweep_name(digest, &asked) ? hr_layout_name(&asked) : NULL;
}

static GArray *list_entries(const GPtrArray *sides) {
    GArray *entries = g_array_new(false, false, sizeof(struct entry));
    for (guint side = 0; side < sides->len; side++) {
        const GPtrArray *digests = sides->pdata[side];
        for (guint i = 0; i < digests->len; i++) {
            struct hr_digest *digest = digests->pdata[i];
            struct entry entry = {digest,
                                  side,
                                  {hr_benchmark_folder(digest->subfolder), digest->program,
                                   hr_arguments_of(digest->command),
                                   digest->failure ? NULL : hr_layout_name(digest)},
                                  g_intern_string(""),
                                  named_layout(digest)};
            g_array_append_val(entries, entry);
        }
    }
    return entries;
}

/* Whether a record is of the profile that `other` is or of a repeat, on its own side or another. */
static bool has_same_file_name(const struct entry *record, const struct entry *other) {
    if (record->named_layout && other->named_layout)
        return record->traits[FOLDER] == other->traits[FOLDER] &&
               record->named_layout == other->named_layout;
    const char *wanted = hr_file_name(other->digest->path),
               *name = hr_file_name(record->digest->path);
    return record->traits[FOLDER] == other->traits[FOLDER] && g_str_has_prefix(name, wanted) &&
           strchr(name + strlen(wanted), '.') == strrchr(name, '.');
}

static bool has_same_command(const struct entry *a, const struct entry *b) {
    return !memcmp(a->traits, b->traits, LAYOUT * sizeof *a->traits);
}

/* A failed run has no layout, and its record may name a script or launcher instead of the program.
 * So it joins the benchmark of a good run: one with its command, or else with its file's name. */
static void match_failure(struct entry *failed, const struct entry *entries, size_t count) {
    const struct entry *best = NULL;
    int best_score = 0;
    bool program_is_known = false;
    for (const struct entry *other = entries; other < entries + count; other++)
        program_is_known |=
            !other->digest->failure && other->traits[PROGRAM] == failed->traits[PROGRAM];
    for (const struct entry *other = entries; other < entries + count; other++) {
        bool by_file = has_same_file_name(failed, other) &&
                       (!program_is_known || other->traits[PROGRAM] == failed->traits[PROGRAM]);
        int score = 2 * has_same_command(failed, other) + by_file;
        if (!other->digest->failure && score > best_score) {
            best = other;
            best_score = score;
        }
    }
    if (best)
        memcpy(failed->traits, best->traits, sizeof failed->traits);
    /* A point of a sweep that never succeeded is a benchmark of its own. */
    if (failed->named_layout &&
        (!best || (best->named_layout && best->named_layout != failed->named_layout)))
        failed->traits[LAYOUT] = failed->named_layout;
}

/* The names so far under which some side has runs that differ in this trait. */
static GHashTable *names_to_split(const GArray *entries, enum trait trait) {
    GHashTable *split = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        if (i > 0 && entry[-1].side != entry->side)
            g_hash_table_remove_all(seen);
        if (!entry->traits[trait])
            continue;
        const char *earlier = g_hash_table_lookup(seen, entry->name);
        if (earlier && earlier != entry->traits[trait])
            g_hash_table_add(split, (void *)entry->name);
        g_hash_table_insert(seen, (void *)entry->name, (void *)entry->traits[trait]);
    }
    return split;
}

static GPtrArray *unnamed_runs_with(const GArray *entries, enum trait trait, const char *value) {
    GPtrArray *runs = g_ptr_array_new();
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        if (!*entry->name && entry->traits[trait] == value)
            g_ptr_array_add(runs, entry->digest);
    }
    return runs;
}

static bool are_unrelated(const GArray *entries, enum trait trait, const char *a, const char *b) {
    if (trait == FOLDER)
        return !hr_folders_are_akin(a, b);
    g_autoptr(GPtrArray) first = unnamed_runs_with(entries, trait, a);
    g_autoptr(GPtrArray) second = unnamed_runs_with(entries, trait, b);
    return !hr_programs_are_akin(a, b) && hr_share_no_function(first, second);
}

/* For sides that have one benchmark each so far: whether a trait shows that it is not the same. */
static bool differs_across_sides(const GArray *entries, enum trait trait) {
    const char *first = NULL, *last = NULL;
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        if (*entry->name || !*entry->traits[trait] || entry->traits[trait] == last)
            continue;
        last = entry->traits[trait];
        first = first ? first : last;
        if (last != first && are_unrelated(entries, trait, first, last))
            return true;
    }
    return false;
}

static void extend_name(struct entry *entry, enum trait trait) {
    const char *value = entry->traits[trait];
    if (!value || !*value)
        return;
    g_autofree char *name = g_strconcat(entry->name, *entry->name ? " " : "", value, NULL);
    entry->name = g_intern_string(name);
}

static void name_entries(GArray *entries, bool always_matches) {
    struct entry *first = (struct entry *)entries->data, *end = first + entries->len;
    void *unnamed = (void *)g_intern_string("");
    for (struct entry *entry = first; entry < end; entry++)
        if (entry->digest->failure)
            match_failure(entry, first, entries->len);
    for (enum trait trait = FOLDER; trait < TRAIT_COUNT; trait++) {
        g_autoptr(GHashTable) split = names_to_split(entries, trait);
        if (!always_matches && trait <= PROGRAM && !g_hash_table_contains(split, unnamed) &&
            differs_across_sides(entries, trait))
            g_hash_table_add(split, unnamed);
        for (struct entry *entry = first; entry < end; entry++) {
            if (!g_hash_table_contains(split, entry->name))
                continue;
            if (trait > PROGRAM && !*entry->name)
                extend_name(entry, PROGRAM);
            extend_name(entry, trait);
        }
    }
}

static void free_benchmark(void *pointer) {
    struct hr_benchmark *benchmark = pointer;
    for (size_t side = 0; side < benchmark->side_count; side++) {
        g_ptr_array_unref(benchmark->repeats[side]);
        g_ptr_array_unref(benchmark->failures[side]);
    }
    g_free(benchmark->repeats);
    g_free(benchmark->failures);
    g_free(benchmark);
}

static struct hr_benchmark *new_benchmark(const struct entry *entry, size_t side_count) {
    struct hr_benchmark *benchmark = g_new(struct hr_benchmark, 1);
    *benchmark =
        (struct hr_benchmark){*entry->name ? entry->name : entry->traits[PROGRAM], side_count,
                              g_new(GPtrArray *, side_count), g_new(GPtrArray *, side_count)};
    for (size_t side = 0; side < side_count; side++) {
        benchmark->repeats[side] = g_ptr_array_new();
        benchmark->failures[side] = g_ptr_array_new();
    }
    return benchmark;
}

static int by_name(const void *left, const void *right) {
    return strverscmp((*(struct hr_benchmark *const *)left)->name,
                      (*(struct hr_benchmark *const *)right)->name);
}

GPtrArray *hr_sort_into_benchmarks(const GPtrArray *sides, bool always_matches) {
    g_autoptr(GArray) entries = list_entries(sides);
    name_entries(entries, always_matches);
    GPtrArray *benchmarks = g_ptr_array_new_with_free_func(free_benchmark);
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        struct hr_benchmark *benchmark = g_hash_table_lookup(named, entry->name);
        if (!benchmark) {
            benchmark = new_benchmark(entry, sides->len);
            g_hash_table_insert(named, (void *)entry->name, benchmark);
            g_ptr_array_add(benchmarks, benchmark);
        }
        GPtrArray **runs = entry->digest->failure ? benchmark->failures : benchmark->repeats;
        g_ptr_array_add(runs[entry->side], entry->digest);
    }
    g_ptr_array_sort(benchmarks, by_name);
    return benchmarks;
}

bool hr_is_missing(const struct hr_benchmark *benchmark, size_t side) {
    return hr_attempts(benchmark, 0) && !hr_attempts(benchmark, side);
}

const char *hr_benchmark_status(const struct hr_benchmark *benchmark, size_t side) {
    if (benchmark->failures[side]->len)
        return ((const struct hr_digest *)benchmark->failures[side]->pdata[0])->failure;
    return benchmark->repeats[side]->len ? "success" : "missing";
}
