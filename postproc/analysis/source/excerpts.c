#include "postproc/analysis/source/excerpts.h"

#include "postproc/analysis/code/functions.h"
#include "runtime/format/categories.h"

enum { MAX_CHOSEN_LINES = 250, CONTEXT_LINES = 3, MAX_CHARACTERS = 240, TAB_WIDTH = 8 };
static const double MIN_WEIGHT = 0.002;
/* A line that only leads to the time counts for so much of it: it is chosen from 5% on. */
static const double CALLER_WEIGHT = 0.04;

struct choice {
    const struct hr_line_cost *line;
    double weight;
};

static double share_of(double part, double whole) { return whole > 0 ? part / whole : 0; }

static int by_place(const void *left, const void *right) {
    const struct hr_line_cost *a = ((const struct choice *)left)->line;
    const struct hr_line_cost *b = ((const struct choice *)right)->line;
    int order = strcmp(a->file->recorded.file, b->file->recorded.file);
    uint64_t first = a->file->recorded.module, second = b->file->recorded.module;
    return order ? order : first != second ? (first < second ? -1 : 1) : a->line - b->line;
}

static int heavier_first(double a, double b) { return (a < b) - (a > b); }

static int by_weight(const void *left, const void *right) {
    int order = heavier_first(((const struct choice *)left)->weight,
                              ((const struct choice *)right)->weight);
    return order ? order : by_place(left, right);
}

static double weight_of(const struct hr_excerpts *all, const struct hr_line_cost *line) {
    double own = share_of(line->self_s + line->library_s, all->cpu_s) +
                 share_of(line->mpi_site_s, all->rank_time_s) +
                 share_of(line->blocked_site_s, all->thread_s);
    double below = share_of(line->callee_s, all->cpu_s) +
                   share_of(line->mpi_rank_s, all->rank_time_s) +
                   share_of(line->blocked_s, all->thread_s);
    if (line->is_wanted)
        return MAX(own, share_of(line->self_s, all->cpu_s) + below);
    return hr_is_system_header(line->file->recorded.file) ? own : MAX(own, CALLER_WEIGHT * below);
}

static GArray *choose_lines(const struct hr_excerpts *all, bool only_wanted) {
    const GPtrArray *files = all->costs.files;
    GArray *choices = g_array_new(false, false, sizeof(struct choice));
    for (guint i = 0; i < files->len; i++) {
        GHashTableIter lines;
        g_hash_table_iter_init(&lines, ((struct hr_costed_file *)files->pdata[i])->lines);
        for (void *line = NULL; g_hash_table_iter_next(&lines, NULL, &line);) {
            struct choice choice = {line, weight_of(all, line)};
            if (only_wanted ? choice.line->is_wanted && choice.weight > 0
                            : choice.weight >= MIN_WEIGHT)
                g_array_append_val(choices, choice);
        }
    }
    g_array_sort(choices, by_weight);
    g_array_set_size(choices, MIN(choices->len, MAX_CHOSEN_LINES));
    g_array_sort(choices, by_place);
    return choices;
}

static bool is_blank(const struct hr_source_text *text, int line) {
    g_autofree char *bytes = hr_source_text_line(text, line);
    return !*g_strchug(bytes);
}

/* Takes the chosen lines of one file, in order. */
static void cut_excerpts(GArray *excerpts, const struct hr_excerpt_file *file,
                         const struct choice *first, const struct choice *end) {
    const struct hr_source_text *text = file->found.text;
    int count = hr_source_line_count(text);
    while (first < end && first->line->line <= count) {
        struct hr_excerpt excerpt = {.file = file};
        const struct choice *hottest = first, *last = first;
        for (const struct choice *next = first;
             next < end && next->line->line <= count &&
             next->line->line - last->line->line <= 2 * CONTEXT_LINES + 2;
             last = next++) {
            excerpt.weight += next->weight;
            hottest = next->weight > hottest->weight ? next : hottest;
        }
        excerpt.hottest = hottest->line;
        excerpt.first_line = MAX(first->line->line - CONTEXT_LINES, 1);
        excerpt.last_line = MIN(last->line->line + CONTEXT_LINES, count);
        while (excerpt.first_line < first->line->line && is_blank(text, excerpt.first_line))
            excerpt.first_line++;
        while (excerpt.last_line > last->line->line && is_blank(text, excerpt.last_line))
            excerpt.last_line--;
        g_array_append_val(excerpts, excerpt);
        first = last + 1;
    }
}

static int compare_excerpts(const void *left, const void *right) {
    return heavier_first(((const struct hr_excerpt *)left)->weight,
                         ((const struct hr_excerpt *)right)->weight);
}

static int compare_files(const void *left, const void *right) {
    const struct hr_excerpt_file *a = *(void *const *)left, *b = *(void *const *)right;
    return heavier_first(a->weight, b->weight);
}

static void free_file(void *data) {
    struct hr_excerpt_file *file = data;
    g_clear_pointer(&file->found.text, hr_source_text_free);
    g_free(file->found.path);
    g_free(file);
}

/* The OpenMP bodies of a function are part of its text. */
static bool *with_bodies(const struct hr_catalogue *catalogue, const bool *chosen) {
    const struct hr_routine *routines = catalogue->routines;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < catalogue->routine_count; i++)
        if (chosen[i])
            g_hash_table_add(names, (char *)routines[i].name);
    bool *wanted = g_new(bool, catalogue->routine_count);
    for (size_t i = 0; i < catalogue->routine_count; i++)
        wanted[i] = chosen[i] || g_hash_table_contains(names, routines[i].parent);
    return wanted;
}

struct hr_excerpts *hr_excerpts_new(const struct hr_run_model *run, double rank_time_s,
                                    const struct hr_source_wishes *wishes) {
    g_autofree bool *wanted =
        wishes->functions ? with_bodies(hr_catalogue_of(run), wishes->functions) : NULL;
    struct hr_excerpts *result = g_new(struct hr_excerpts, 1);
    *result =
        (struct hr_excerpts){.costs = hr_line_costs(run, wanted),
                             .cpu_s = hr_functions_of(run)->cpu_s,
                             .rank_time_s = rank_time_s,
                             .files = g_ptr_array_new_with_free_func(free_file),
                             .excerpts = g_array_new(false, false, sizeof(struct hr_excerpt))};
    result->thread_s = result->cpu_s + result->costs.blocked_s;
    g_autoptr(GArray) choices = choose_lines(result, wanted != NULL);
    g_autoptr(hr_source_search) search = hr_source_search_new(run, wishes);
    const struct choice *all = (void *)choices->data;
    for (guint begin = 0, end = 0; begin < choices->len; begin = end) {
        struct hr_excerpt_file *file = g_new0(struct hr_excerpt_file, 1);
        file->costs = all[begin].line->file;
        for (; end < choices->len && all[end].line->file == file->costs; end++)
            file->weight += all[end].weight;
        file->found = hr_find_source(search, &file->costs->recorded);
        if (file->found.text)
            cut_excerpts(result->excerpts, file, all + begin, all + end);
        g_ptr_array_add(result->files, file);
    }
    g_array_sort(result->excerpts, compare_excerpts);
    g_ptr_array_sort(result->files, compare_files);
    return result;
}

void hr_excerpts_free(struct hr_excerpts *excerpts) {
    g_array_unref(excerpts->excerpts);
    g_ptr_array_unref(excerpts->files);
    g_ptr_array_unref(excerpts->costs.files);
    g_free(excerpts);
}

/* Formatting characters could reverse or hide the text that follows. */
static bool is_harmless(gunichar character) {
    GUnicodeType type = g_unichar_type(character);
    return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT &&
           type != G_UNICODE_LINE_SEPARATOR && type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *hr_presentable_line(const struct hr_source_text *text, int line) {
    g_autofree char *bytes = g_strchomp(hr_source_text_line(text, line));
    bool is_utf8 = g_utf8_validate(bytes, -1, NULL); /* Else it is taken for Latin-1. */
    GString *shown = g_string_new("");
    const char *at = bytes;
    for (int column = 0; *at && column < MAX_CHARACTERS;
         at = is_utf8 ? g_utf8_next_char(at) : at + 1) {
        gunichar character = is_utf8 ? g_utf8_get_char(at) : (guchar)*at;
        int width = character == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 1;
        if (character == '\t' || character == '\f')
            g_string_append_printf(shown, "%*s", width, "");
        else
            g_string_append_unichar(shown, is_harmless(character) ? character : 0xfffd);
        column += width;
    }
    g_string_append(shown, *at ? "…" : "");
    return g_string_free(shown, false);
}
