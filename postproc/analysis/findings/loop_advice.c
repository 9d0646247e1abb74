#include "postproc/analysis/findings/loop_advice.h"

#include "postproc/analysis/findings/rebuild.h"
#include "postproc/symbols/languages.h"

/* More than this many remedies are not read. */
enum { TOLD_OBSTACLES = 2 };
/* Of a loop's instructions on data, this share is packed if the compiler vectorised it. */
static const double VECTORISED = 0.75;

/* One loop, and what is known of how it was written and built. */
struct subject {
    const struct hr_loop *loop;
    const struct hr_source_build *source;
    bool is_fortran, is_vectorised;
    int machine_bits;
    struct hr_finding *finding;
};

static void tell(const struct subject *subject, const char *obstacle, const char *remedy) {
    hr_add_sentence(subject->finding->evidence, "%s", obstacle);
    hr_add_sentence(subject->finding->advice, "%s", remedy);
}

static void tell_of_dependency(const struct subject *subject) {
    tell(subject,
         "Each iteration needs a result of the one before, so they cannot run side by side.",
         "No flag changes that. If there are several independent chains (columns, particles, "
         "systems), make the loop over those the innermost. Otherwise it takes another algorithm.");
}

static void tell_of_strides(const struct subject *subject) {
    if (subject->loop->body.accesses[HR_STRIDE_INDIRECT])
        tell(subject,
             subject->is_fortran
                 ? "It finds its data through an index, as in x(index(i)), one element at a time."
                 : "It finds its data through an index or a pointer, as in x[index[i]], one "
                   "element at a time.",
             "Sort or renumber the data so that what is used together lies together, or copy it "
             "into a plain array once if it is used many times.");
    else
        tell(subject, "It jumps through memory, where vectors need neighbouring elements.",
             subject->is_fortran
                 ? "Let the innermost loop run over the first index, as i in a(i,j). Keep each "
                   "component of a derived type in an array of its own, and declare assumed-shape "
                   "arguments and pointers contiguous."
                 : "Let the innermost loop run over the last index, as j in a[i][j], and keep each "
                   "member of a struct in an array of its own.");
}

static void tell_of_calls(const struct subject *subject) {
    const struct hr_flags *flags = &subject->source->flags;
    g_autofree char *across = hr_flags_to_gain(flags, HR_INLINES_ACROSS_FILES);
    g_autofree char *fast = hr_flags_to_gain(flags, HR_REORDERS);
    hr_add_sentence(subject->finding->evidence, "It calls a function in each iteration.");
    hr_add_sentence(subject->finding->advice,
                    "If that function is yours, let the compiler inline it: %s%s%s.",
                    subject->is_fortran ? "move it into the same file"
                                        : "define it in the same file or in a header",
                    *across ? ", or compile and link with " : "", across);
    /* The C library declares its vector functions only under -ffast-math. */
    if (flags->identity.family == HR_GCC && *fast && !subject->is_fortran)
        hr_add_sentence(subject->finding->advice,
                        "For exp, log, sin and the like, %s brings in vector versions, whose last "
                        "digits may differ.",
                        fast);
}

static void tell_of_branches(const struct subject *subject) {
    tell(subject, "Its iterations take different branches.",
         subject->is_fortran
             ? "Move tests that do not change out of the loop, and treat boundaries in loops of "
               "their own. For the rest, compute both values and choose with merge(a, b, test)."
             : "Move tests that do not change out of the loop, and treat boundaries in loops of "
               "their own. For the rest, compute both values and choose with test ? a : b.");
}

static void tell_of_exit(const struct subject *subject) {
    tell(subject, "It ends on a test of its data, so its length is not known when it starts.",
         "Work through blocks of a fixed length, such as 64, and test once after each block.");
}

static void tell_of_variable(const struct subject *subject) {
    tell(
        subject,
        "It writes one variable to memory in each iteration, as if that might be part of an array.",
        "Keep the value in a plain local variable during the loop, and store it afterwards.");
}

static void tell_of_nest(const struct subject *subject) {
    tell(subject, "It holds other loops, and compilers vectorise only the innermost.",
         "Move its own work into a separate loop. If the inner loops are short, give them a "
         "constant length, so that the compiler unrolls them.");
}

/* Those that only a change of the source removes, the hardest first. Returns whether it has any. */
static bool tell_of_obstacles(const struct subject *subject) {
    static const struct {
        enum hr_loop_need need;
        void (*tell)(const struct subject *);
    } obstacles[] = {{HR_NEEDS_LOOP_SPLIT, tell_of_nest},
                     {HR_NEEDS_CALLS_INLINED, tell_of_calls},
                     {HR_NEEDS_DEPENDENCY_BROKEN, tell_of_dependency},
                     {HR_NEEDS_CONTIGUOUS_DATA, tell_of_strides},
                     {HR_NEEDS_KNOWN_COUNT, tell_of_exit},
                     {HR_NEEDS_BRANCHES_REMOVED, tell_of_branches},
                     {HR_NEEDS_LOCAL_VARIABLE, tell_of_variable}};
    int told = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(obstacles) && told < TOLD_OBSTACLES; i++)
        if (subject->loop->needs & obstacles[i].need) {
            obstacles[i].tell(subject);
            told++;
        }
    return told > 0;
}

/* Where the flags are unknown, the machine code shows which of them cannot be at fault. */
static unsigned abilities_for(const struct subject *subject) {
    unsigned needs = subject->loop->needs;
    bool are_known = *subject->source->flags.options;
    bool is_narrow = subject->loop->body.vector_bits < subject->machine_bits;
    unsigned wanted = is_narrow ? HR_FULL_WIDTH : 0;
    if (!subject->is_vectorised)
        wanted |= HR_VECTORISES;
    if (are_known || (needs & HR_NEEDS_WIDER_TARGET) || (subject->is_vectorised && is_narrow))
        wanted |= HR_HAS_TARGET;
    if ((needs & HR_NEEDS_FAST_MATH) && !subject->is_vectorised)
        wanted |= HR_REORDERS;
    if ((needs & HR_NEEDS_NO_ERRNO) && !subject->is_fortran)
        wanted |= HR_IGNORES_ERRNO;
    if ((needs & HR_NEEDS_NO_TRAPS) && subject->source->flags.identity.family == HR_GCC)
        wanted |= HR_IGNORES_TRAPS;
    return wanted;
}

static void describe_build(const struct subject *subject, unsigned lacking) {
    const struct hr_flags *flags = &subject->source->flags;
    GString *evidence = subject->finding->evidence;
    if (subject->is_vectorised && subject->loop->body.vector_bits < subject->machine_bits)
        hr_add_sentence(evidence, "It uses %d of the %d bits in this CPU's vectors%s.",
                        subject->loop->body.vector_bits, subject->machine_bits,
                        *flags->options && !(lacking & HR_HAS_TARGET) && (lacking & HR_FULL_WIDTH)
                            ? (flags->caps_width ? ", as its flags ask"
                                                 : ", as the compiler prefers unless it is told")
                            : "");
    if ((lacking & HR_VECTORISES) && flags->switched_off)
        hr_add_sentence(evidence, "It was built with %s.", flags->switched_off);
    else if ((lacking & HR_VECTORISES) && flags->level == 2)
        hr_add_sentence(evidence, "At -O2 this version of gcc vectorises %s.",
                        flags->identity.version >= 1200 ? "only the simplest loops" : "nothing");
    if (lacking & HR_REORDERS)
        hr_add_sentence(evidence, "It gathers a sum or the like in one variable, and the compiler "
                                  "must keep to the order of the terms.");
    if (lacking & HR_IGNORES_ERRNO)
        hr_add_sentence(evidence, "It tests each square root, only so as to set errno.");
    if (lacking & HR_IGNORES_TRAPS)
        hr_add_sentence(evidence, "It rounds to whole numbers, which gcc does one at a time in "
                                  "case the program traps floating-point exceptions.");
}

/* "#pragma omp simd before the loop, with -fopenmp-simd". The caller frees it. */
static char *directive(const struct subject *subject, const char *clause) {
    g_autofree char *flag = hr_flags_to_gain(&subject->source->flags, HR_OBEYS_OMP_SIMD);
    return g_strdup_printf("`%s simd%s` on the line before the loop%s%s",
                           subject->is_fortran ? "!$omp" : "#pragma omp", clause,
                           *flag ? ", building with " : "", flag);
}

static void tell_of_reordering(const struct subject *subject) {
    g_autofree char *words = directive(subject, " reduction(+:SUM)");
    hr_add_sentence(
        subject->finding->advice,
        "%s lets the compiler reorder arithmetic: results may change in the last digits, and tests "
        "for NaN may fail. To allow that in this loop alone, leave the flag out and put %s. "
        "Write the name of your variable for SUM.",
        hr_dialect_of(subject->source->flags.identity)->reorder, words);
}

static bool needs_many_overlap_tests(const struct hr_loop *loop) {
    /* gcc's vect-max-version-for-alias-checks is 10, and LLVM's runtime-memory-check-threshold 8.
     */
    enum { MOST_TESTS = 8 };
    int written = loop->observed.written_streams, read = loop->observed.streams - written;
    return loop->body.vector_share < VECTORISED &&
           written * read + written * (written - 1) / 2 > MOST_TESTS;
}

static void tell_of_overlap(const struct subject *subject, bool flags_allow) {
    g_autofree char *words = directive(subject, "");
    const char *report = hr_dialect_of(subject->source->flags.identity)->report;
    if (!flags_allow)
        hr_add_sentence(subject->finding->advice,
                        "The flags alone may not do, as the compiler gives up on a loop with this "
                        "many arrays if they might overlap.");
    else if (*subject->source->flags.options)
        hr_add_sentence(
            subject->finding->evidence,
            "Its flags allow vectors, so the compiler may fear that its arrays overlap.");
    hr_add_sentence(subject->finding->advice,
                    "If no iteration uses what another one writes, say so: put %s.", words);
    if (subject->is_fortran)
        hr_add_sentence(subject->finding->advice,
                        "Allocatable arrays in place of pointers tell the compiler the same.");
    else
        hr_add_sentence(subject->finding->advice, "Or declare its pointers %s.",
                        g_str_has_suffix(subject->source->file, ".c") ? "restrict" : "__restrict");
    if (*report)
        hr_add_sentence(subject->finding->advice, "With %s the compiler gives its own reason.",
                        report);
}

static void advise_on_flags(const struct subject *subject) {
    const struct hr_flags *flags = &subject->source->flags;
    unsigned wanted = abilities_for(subject), lacking = wanted & ~flags->abilities;
    describe_build(subject, lacking);
    bool has_flags = hr_advise_flags(subject->source, wanted, subject->finding);
    /* A target or a width alone makes no vectors out of scalar code. */
    bool is_explained = *flags->options && (lacking & ~(HR_HAS_TARGET | HR_FULL_WIDTH));
    if ((lacking & HR_REORDERS) && *hr_dialect_of(flags->identity)->reorder)
        tell_of_reordering(subject);
    else if (!subject->is_vectorised && !is_explained)
        tell_of_overlap(subject, true);
    else if (!subject->is_fortran && needs_many_overlap_tests(subject->loop))
        tell_of_overlap(subject, false);
    else if (!has_flags)
        hr_add_sentence(subject->finding->advice,
                        "Its flags allow the full width, so the compiler took it for short, or it "
                        "was written for narrower vectors. Make the longest loop the innermost.");
}

static bool is_fortran(const char *file) {
    enum hr_language language = hr_language_of(file);
    return language == HR_FIXED_FORTRAN || language == HR_FREE_FORTRAN;
}

void hr_advise_on_loop(const struct hr_finder *finder, const struct hr_loop *loop,
                       struct hr_finding *finding) {
    const struct hr_run_model *run = finder->measured;
    struct subject subject = {.loop = loop,
                              .source = hr_build_of_function(run, loop->function),
                              .is_vectorised = loop->body.vector_share >= VECTORISED,
                              .machine_bits = hr_run_loops(run)->machine_vector_bits,
                              .finding = finding};
    struct hr_source_build unknown = {
        .library = hr_library_at(hr_catalogue_of(run), loop->function->module), .file = ""};
    unknown.flags = hr_flags_read("", false, &hr_build_of(run)->target);
    subject.source = subject.source ? subject.source : &unknown;
    subject.is_fortran = is_fortran(loop->file) || is_fortran(subject.source->file) ||
                         strstr(subject.source->flags.compiler, "Fortran");
    if (hr_demote_if_packaged(run, subject.source, finding)) {
        gsize advised = finding->advice->len;
        bool needs_source = tell_of_obstacles(&subject);
        g_string_truncate(finding->advice, advised);
        if (needs_source)
            hr_add_sentence(finding->advice,
                            "Only a change of its source would help. See whether the program has "
                            "an option for a faster variant, or show this to its authors.");
        else
            hr_advise_on_package(run, subject.source, finding);
    } else if (tell_of_obstacles(&subject)) {
        g_autofree char *flags = hr_flags_to_gain(&subject.source->flags, abilities_for(&subject));
        if (*flags)
            hr_add_sentence(finding->advice, "After that, it needs %s%s.", flags,
                            abilities_for(&subject) & ~subject.source->flags.abilities & HR_REORDERS
                                ? ", which may change results in the last digits"
                                : "");
    } else {
        advise_on_flags(&subject);
    }
    hr_flags_clear(&unknown.flags);
}

void hr_tell_of_like_model(const struct hr_finder *finder, struct hr_finding *finding) {
    const struct hr_loops *loops = hr_run_loops(finder->measured);
    const struct hr_microarchitecture *cpu = hr_build_of(finder->measured)->target.kind;
    if (loops->assumed && *loops->model && !(cpu && strcmp(cpu->target, loops->model) == 0))
        hr_add_sentence(
            finding->evidence,
            "The estimate uses LLVM's timings for a like CPU (%s), as it has none for %s.",
            loops->model, cpu ? cpu->name : "this one");
}
