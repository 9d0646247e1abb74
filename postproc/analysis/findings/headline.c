#include "postproc/analysis/findings/headline.h"

#include "postproc/analysis/findings/finder.h"
#include "postproc/analysis/findings/together.h"
#include "postproc/analysis/loops/loops.h"
#include "postproc/isa/isa.h"
#include "postproc/util/paths.h"

#include <math.h>

/* A check on a file's flags repeats the advice of a finding with a number on a loop in that file.
 */
static bool repeats_counted(const GPtrArray *findings, const struct hr_finding *finding) {
    if (strcmp(finding->kind, "target") != 0 || !finding->place.file)
        return false;
    for (size_t i = 0; i < findings->len; i++) {
        const struct hr_finding *other = findings->pdata[i];
        if (hr_counts_together(other) && strcmp(other->kind, "vectorise_loop") == 0 &&
            other->place.file &&
            strcmp(hr_file_name(other->place.file), hr_file_name(finding->place.file)) == 0)
            return true;
    }
    return false;
}

/* Whether acting on it could save time that the figure does not count. */
static bool is_uncounted_gain(const struct hr_finding *finding) {
    static const char *const not_about_time[] = {"healthy", "debug_information", "memory_growth",
                                                 NULL};
    bool is_costless_load =
        finding->saves == HR_SAVES_CORE_WAITS && strcmp(finding->view, "placement") == 0;
    return !hr_counts_together(finding) && finding->tier != HR_TIER_CAVEAT && !is_costless_load &&
           !g_strv_contains(not_about_time, finding->kind);
}

static bool loses_nearly_all(const struct hr_run_model *run) {
    const GPtrArray *findings = hr_findings_of(run);
    for (size_t i = 0; i < findings->len; i++) {
        const struct hr_finding *finding = findings->pdata[i];
        if (finding->tier == HR_TIER_MEASURED && finding->weight >= HR_MAX_SPEEDUP)
            return true;
    }
    return false;
}

static const char nearly_all_is_lost[] =
    "nearly all the time is lost, and the rest is too uncertain to divide by.";

static const char *unknown_because(const struct hr_run_model *run) {
    if (run->cut_short)
        return "the run did not finish.";
    if (!run->timed || run->elapsed_s <= 0 || run->lacks_ranks)
        return hr_run_unknown_because(run);
    if (loses_nearly_all(run))
        return nearly_all_is_lost;
    const GPtrArray *findings = hr_findings_of(run);
    bool promises = false, has_range = false, has_other_loss = false;
    for (size_t i = 0; i < findings->len; i++) {
        const struct hr_finding *finding = findings->pdata[i];
        promises |= finding->speedup > 1 || finding->speedup_low > 1;
        has_range |= hr_counts_together(finding);
        has_other_loss |= finding->tier <= HR_TIER_MEASURED && is_uncounted_gain(finding);
    }
    if (promises)
        return NULL;
    if (hr_has_finding(findings, "gpu_wait"))
        return "the GPU's work is not measured.";
    if (run->threads_unmeasured)
        return run->threads_unmeasured;
    return has_other_loss && !has_range ? "only a trial can tell what the findings gain." : NULL;
}

static void describe_omissions(const struct hr_run_model *run, struct hr_headline *headline) {
    const GPtrArray *findings = hr_findings_of(run);
    const struct hr_loops *loops = hr_run_loops(run);
    size_t count = 0;
    for (size_t i = 0; i < findings->len; i++)
        count +=
            is_uncounted_gain(findings->pdata[i]) && !repeats_counted(findings, findings->pdata[i]);
    if (!hr_isa_has_decoder)
        g_strlcpy(headline->omits, "this build analyses no loops", sizeof headline->omits);
    else if (loops->left_to_report)
        g_strlcpy(headline->omits, "loops are left to the report", sizeof headline->omits);
    /* A compute node may lack it where the login node does not, so this has to show. */
    else if (loops->count > 0 && !*loops->model)
        g_strlcpy(headline->omits, "loops need llvm-mca", sizeof headline->omits);
    else if (count > 0)
        g_snprintf(headline->omits, sizeof headline->omits, "%s %s no number",
                   hr_show_count(count, "finding").text, count == 1 ? "has" : "have");
    else if (run->threads_unmeasured)
        g_strlcpy(headline->omits, "some work is not measured", sizeof headline->omits);
}

struct hr_headline hr_headline_of(const struct hr_run_model *run) {
    struct hr_headline headline = {NAN, NAN, NAN, .unknown_because = unknown_because(run),
                                   .first = hr_findings_of(run)->pdata[0]};
    if (headline.unknown_because)
        return headline;
    headline.speedup = hr_speedup_together(run, HR_LIKELY);
    headline.low = fmin(hr_speedup_together(run, HR_AT_LEAST), headline.speedup);
    headline.high = fmax(hr_speedup_together(run, HR_AT_MOST), headline.speedup);
    describe_omissions(run, &headline);
    return headline;
}

double hr_headline_saving(const struct hr_headline *headline) {
    bool is_beyond_figures = headline->unknown_because == nearly_all_is_lost;
    return 1 - 1 / (is_beyond_figures ? HR_MAX_SPEEDUP : headline->speedup);
}

char *hr_headline_text(const struct hr_headline *headline, const char *times_sign) {
    GString *text = g_string_new("");
    if (headline->unknown_because) {
        /* A reason may go on with advice, which is not for a headline. */
        const char *reason = headline->unknown_because, *end = strstr(reason, ". ");
        g_string_printf(text, "unknown, as %.*s", (int)(end ? end - reason : INT_MAX), reason);
        if (g_str_has_suffix(text->str, "."))
            g_string_truncate(text, text->len - 1);
        return g_string_free(text, FALSE);
    }
    g_string_printf(text, "%s%s", hr_show(HR_KIND_NUMBER, headline->speedup).text, times_sign);
    if (headline->high > headline->low)
        g_string_append_printf(text, " (%s to %s)", hr_show(HR_KIND_NUMBER, headline->low).text,
                               hr_show(HR_KIND_NUMBER, headline->high).text);
    if (*headline->omits)
        g_string_append_printf(text, " or more, as %s", headline->omits);
    return g_string_free(text, FALSE);
}
