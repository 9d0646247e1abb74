#include "postproc/analysis/findings/loop_words.h"

enum { NAMED_LOOPS = 4 };

static struct hr_source_place place_of(const struct hr_run_model *run, const struct hr_loop *loop) {
    struct hr_source_place place =
        hr_source_place_of(&run->profile, loop->function->module, loop->offset);
    place.function = loop->name;
    if (*loop->file) {
        place.file = loop->file;
        place.line = loop->first_line;
    }
    return place;
}

char *hr_locate_finding_at_loops(struct hr_finding *finding, const struct hr_run_model *run,
                                 const GPtrArray *loops) {
    finding->place = place_of(run, loops->pdata[0]);
    g_autofree char *place = hr_source_place_text(&finding->place);
    return loops->len == 1 ? g_strdup_printf("the loop at %s", place)
                           : g_strdup_printf("the loop at %s and %u more", place, loops->len - 1);
}

void hr_name_further_loops(struct hr_finding *finding, const struct hr_run_model *run,
                           const GPtrArray *loops) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 1; i < MIN(loops->len, NAMED_LOOPS); i++) {
        struct hr_source_place place = place_of(run, loops->pdata[i]);
        g_autofree char *text = hr_source_place_text(&place);
        g_string_append_printf(names, "%s%s", i > 1 ? ", " : "", text);
    }
    if (names->len)
        hr_add_sentence(finding->evidence, "The %s at %s.",
                        loops->len > NAMED_LOOPS ? "next are"
                        : loops->len > 2         ? "others are"
                                                 : "other is",
                        names->str);
}

void hr_add_loop_times(const struct hr_run_model *run, const struct hr_loop *loop, double factor,
                       double *thread_s) {
    for (guint i = 0; loop->visits && i < loop->visits->len; i++) {
        const struct hr_loop_visit *visit = &g_array_index(loop->visits, struct hr_loop_visit, i);
        const struct hr_run_thread *thread = hr_run_thread(run, visit->rank, visit->thread);
        if (thread && thread->counted)
            thread_s[thread - run->threads] += factor * visit->time_s;
    }
}

double hr_share_of_loops(const struct hr_run_model *run, const GPtrArray *loops) {
    g_autofree double *thread_s = g_new0(double, run->thread_count + 1);
    for (guint i = 0; i < loops->len; i++)
        hr_add_loop_times(run, loops->pdata[i], 1, thread_s);
    double most_s = 0;
    for (size_t i = 0; i < run->thread_count; i++)
        most_s = fmax(most_s, thread_s[i]);
    return fmin(most_s / run->elapsed_s, 1);
}

void hr_tell_share_of_loops(const struct hr_finder *finder, struct hr_finding *finding,
                            const GPtrArray *loops) {
    double share = hr_share_of_loops(finder->run, loops);
    hr_explain_share(finder, finding, share,
                     loops->len > 1 ? "in these loops on one thread" : "in this loop on one thread",
                     hr_whole_run(finder->run));
    hr_add_sentence(finding->evidence, "%s %s of the run.",
                    loops->len > 1 ? "They take" : "It takes", HR_PERCENT(share));
}
