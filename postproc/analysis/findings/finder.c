#include "postproc/analysis/findings/finder.h"

#include <math.h>

/* A smaller gain is within the noise between two runs. */
static const double WORTH_MENTIONING = 1.03;
/* When nearly all the time is lost, the rest is too uncertain to divide by. */
static const double MAX_SPEEDUP = 1000;

struct hr_finding *hr_add_finding(struct hr_finder *finder, const char *kind, const char *view,
                                  enum hr_tier tier, const char *title) {
    struct hr_finding *finding = g_new(struct hr_finding, 1);
    *finding = (struct hr_finding){.kind = kind,
                                   .view = view,
                                   .tier = tier,
                                   .speedup = NAN,
                                   .weight = 1,
                                   .title = g_string_new(title),
                                   .evidence = g_string_new(""),
                                   .advice = g_string_new("")};
    g_ptr_array_add(finder->findings, finding);
    return finding;
}

struct hr_finding *hr_add_loss_finding(struct hr_finder *finder, const char *kind, const char *view,
                                       double speedup, const char *title) {
    if (!(speedup >= WORTH_MENTIONING))
        return NULL;
    struct hr_finding *finding = hr_add_finding(finder, kind, view, HR_TIER_MEASURED, title);
    finding->weight = speedup;
    finding->speedup = speedup < MAX_SPEEDUP ? speedup : NAN;
    return finding;
}

void hr_add_sentence(GString *text, const char *format, ...) {
    if (text->len > 0)
        g_string_append_c(text, ' ');
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);
}

char *hr_locate_finding(struct hr_finding *finding, const struct hr_run_model *run, uint64_t module,
                        uint64_t offset) {
    finding->place = hr_source_place_of(&run->profile, module, offset);
    return hr_source_place_text(&finding->place);
}

char *hr_locate_finding_in(struct hr_finding *finding, const struct hr_routine *routine) {
    finding->place = (struct hr_source_place){.module = routine->library->name,
                                              .function = routine->name,
                                              .file = *routine->file ? routine->file : NULL,
                                              .line = routine->line};
    return hr_source_place_text(&finding->place);
}

double hr_speedup_saving(const struct hr_run_model *run, double saved_s) {
    return saved_s >= run->elapsed_s ? INFINITY : run->elapsed_s / (run->elapsed_s - saved_s);
}

double hr_unexplained_s(const struct hr_finder *finder, double waited_s) {
    return fmax(waited_s - finder->explained_s, 0);
}
