/* Compilers and flags of the hot source files. */
#include "postproc/analysis/code/build.h"
#include "postproc/analysis/code/functions.h"
#include "postproc/util/paths.h"
#include "postproc/util/words.h"
#include "postproc/views/report/views.h"

static const char unrecorded[] = "the flags were not recorded. gcc records them with -g, and clang "
                                 "with -g -grecord-command-line.";

static const struct hr_field build_fields[] = {
    {"score", "Compilation options score", HR_KIND_SHARE,
     "Share of checks passed, weighted by time: debug information, -O2 or higher, and a target "
     "that uses the machine's vector units. Unknown checks do not count",
     0},
    {"vector_isa", "Machine's vector units", HR_KIND_TEXT, "The widest that every node has", 0},
    {0}};

static const struct hr_field source_fields[] = {
    {"source", "Source", HR_KIND_TEXT, "The file's name, or the module's without debug information",
     0},
    {"coverage", "Coverage", HR_KIND_SHARE, "Its share of all sampled CPU time", 0},
    {"missing", "Missing", HR_KIND_TEXT, "Flags that would pass the failed checks", 0},
    {"compiler", "Compiler", HR_KIND_TEXT, "As it named itself", 0},
    {"flags", "Flags", HR_KIND_TEXT, "As the compiler recorded them", 0},
    {"debug_info", "Debug", HR_KIND_FLAG, "Whether it has debug information", HR_DETAIL},
    {"optimised", "Optimised", HR_KIND_FLAG, "Whether it was built with -O2 or higher", HR_DETAIL},
    {"uses_vector_units", "Target", HR_KIND_FLAG,
     "Whether its target has the machine's widest vectors", HR_DETAIL},
    {"module", "Module", HR_KIND_TEXT, "The executable or library that holds it", HR_DETAIL},
    {"file", "File", HR_KIND_TEXT, "Its full path when it was compiled", HR_DETAIL},
    {0}};

static void put_source(struct hr_section *table, const struct hr_source_build *source) {
    g_autofree char *missing = hr_flags_missing(&source->flags);
    hr_put_text(table, *source->file ? hr_file_name(source->file) : source->library->name);
    hr_put_number(table, source->coverage);
    hr_put_text(table, missing);
    hr_put_known_text(table, source->flags.compiler);
    hr_put_known_text(table, source->flags.options);
    for (int check = 0; check < HR_CHECK_COUNT; check++) {
        enum hr_verdict verdict = source->flags.verdicts[check];
        hr_put_known_integer(table,
                             verdict == HR_VERDICT_UNKNOWN ? -1 : verdict == HR_VERDICT_PASSED);
    }
    hr_put_text(table, source->library->name);
    hr_put_known_text(table, source->file);
}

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

void hr_view_build(const struct hr_run_model *run, struct hr_document *document) {
    if (document->sections->len == 0)
        document->csv_table = "sources";
    const struct hr_build *build = hr_build_of(run);
    struct hr_section *record =
        hr_add_record(document, "build", "Build", "How the user code was compiled", build_fields);
    hr_put_number(record, build->score);
    hr_put_known_text(record, build->vector_isa);
    const char *no_samples = hr_functions_of(run)->missing;
    hr_explain_null(record, "score",
                    no_samples ? no_samples : "no sample lies in a known function of user code.");
    hr_explain_null(record, "vector_isa", "the profile does not describe the processor.");
    add_summary(record, build);

    struct hr_section *table = hr_add_table(document, "sources", "Compilation options",
                                            "For each source file with samples", source_fields);
    table->text_rows = 20;
    for (size_t i = 0; i < build->count; i++)
        put_source(table, &build->sources[i]);
    hr_explain_null(table, "compiler", "the file does not name its compiler.");
    hr_explain_null(table, "flags", unrecorded);
    hr_explain_null(table, "optimised", unrecorded);
    hr_explain_null(table, "uses_vector_units",
                    "the flags, their target or the processor are unknown.");
}
