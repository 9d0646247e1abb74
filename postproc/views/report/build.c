/* Compilers and flags of the hot source files. */
#include "postproc/analysis/code/build.h"
#include "postproc/analysis/code/functions.h"
#include "postproc/analysis/code/scripts.h"
#include "postproc/util/paths.h"
#include "postproc/util/words.h"
#include "postproc/views/report/views.h"

static const char unrecorded[] = "the flags were not recorded. gcc records them with -g, and clang "
                                 "with -g -grecord-command-line.";

static void add_summary(struct hr_section *record, const struct hr_build *build) {
    static const char *const failures[HR_CHECK_COUNT] = {
        "without debug information", "built with less than -O2",
        "built for narrower vectors than the machine has"};
    for (int check = 0; check < HR_CHECK_COUNT; check++)
        if (build->failing[check] > 0)
            hr_add_note(record, "%s of the time is in code %s.",
                        hr_show(HR_KIND_SHARE, build->failing[check]).text, failures[check]);
    if (build->unknown[HR_CHECK_OPTIMISATION] > 0)
        hr_add_note(record, "%s of the time is in code whose flags are unknown.",
                    hr_show(HR_KIND_SHARE, build->unknown[HR_CHECK_OPTIMISATION]).text);
}

struct hr_section *hr_add_build(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_build *build = hr_build_of(run);
    struct hr_section *record =
        hr_add_record(document, "build", "Build", "How the user code was compiled");
    HR_ADD_COLUMN(record, "score", build->score, "Compilation options score", HR_KIND_SHARE,
                  "Share of checks passed, weighted by time: debug information, -O2 or higher, and "
                  "a target that uses the machine's vector units. Unknown checks do not count",
                  0);
    HR_ADD_COLUMN(record, "vector_isa", hr_known_text(build->target.vector_isa),
                  "Machine's vector units", HR_KIND_TEXT, "The widest that every node has", 0);
    const char *reason = hr_functions_of(run)->missing;
    reason = reason ? reason : hr_why_nothing_to_rebuild(run);
    hr_explain_null(record, "score",
                    reason ? reason : "no sample lies in a known function of user code.");
    hr_explain_null(record, "vector_isa", "the profile does not describe the processor.");
    add_summary(record, build);
    return record;
}

static int64_t passes(const struct hr_source_build *source, enum hr_check check) {
    enum hr_check_verdict verdict = source->flags.verdicts[check];
    return verdict == HR_VERDICT_UNKNOWN ? HR_NULL_INTEGER : verdict == HR_VERDICT_PASSED;
}

static const char *name_of(const struct hr_source_build *source) {
    return *source->file ? hr_file_name(source->file) : source->library->name;
}

struct hr_section *hr_add_sources(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_source_build *sources = hr_build_of(run)->sources;
    struct hr_section *table =
        hr_add_table(document, "sources", "Compilation options",
                     "For each source file with samples", hr_build_of(run)->count);
    table->text_rows = 20;
    HR_ADD_COLUMN(table, "source", name_of(&sources[row]), "Source", HR_KIND_TEXT,
                  "The file's name, or the module's without debug information", 0);
    HR_ADD_COLUMN(table, "coverage", sources[row].coverage, "Coverage", HR_KIND_SHARE,
                  "Its share of all sampled CPU time", 0);
    HR_ADD_COLUMN(table, "missing", hr_adopt_text(document, hr_flags_missing(&sources[row].flags)),
                  "Missing", HR_KIND_TEXT, "Flags that would pass the failed checks", 0);
    HR_ADD_COLUMN(table, "compiler", hr_known_text(sources[row].flags.compiler), "Compiler",
                  HR_KIND_TEXT, "As it named itself", 0);
    HR_ADD_COLUMN(table, "flags", hr_known_text(sources[row].flags.options), "Flags", HR_KIND_TEXT,
                  "As the compiler recorded them", 0);
    HR_ADD_COLUMN(table, "debug_info", passes(&sources[row], HR_CHECK_DEBUG), "Debug", HR_KIND_FLAG,
                  "Whether it has debug information", HR_DETAIL);
    HR_ADD_COLUMN(table, "optimised", passes(&sources[row], HR_CHECK_OPTIMISATION), "Optimised",
                  HR_KIND_FLAG, "Whether it was built with -O2 or higher", HR_DETAIL);
    HR_ADD_COLUMN(table, "uses_vector_units", passes(&sources[row], HR_CHECK_TARGET), "Target",
                  HR_KIND_FLAG, "Whether its target has the machine's widest vectors", HR_DETAIL);
    HR_ADD_COLUMN(table, "module", sources[row].library->name, "Module", HR_KIND_TEXT,
                  "The executable or library that holds it", HR_DETAIL);
    HR_ADD_COLUMN(table, "file", hr_known_text(sources[row].file), "File", HR_KIND_TEXT,
                  "Its full path when it was compiled", HR_DETAIL);
    hr_explain_null(table, "compiler", "the file does not name its compiler.");
    hr_explain_null(table, "flags", unrecorded);
    hr_explain_null(table, "optimised", unrecorded);
    hr_explain_null(table, "uses_vector_units",
                    "the flags, their target or the processor are unknown.");
    return table;
}

void hr_view_build(const struct hr_run_model *run, struct hr_document *document) {
    hr_add_build(run, document);
    hr_add_sources(run, document);
}
