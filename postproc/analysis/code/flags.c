#include "postproc/analysis/code/flags.h"

#include <fnmatch.h>
#include <glib.h>

/* What a command line has said so far. */
struct reading {
    int level;      /* Of -O. */
    int target;     /* An enum hr_vector_units. */
    int added;      /* The widest that a -m flag turns on, */
    int allowed;    /* and that none turns off. */
    bool is_native; /* Taken to have been compiled on the kind of node that ran it. */
    const char *march, *mtune, *switched_off; /* NULL if not given. */
    int width;                                /* That was asked for, or 0. */
    bool asks_to_vectorise;
    unsigned abilities;
};

/* Options that turn abilities on and off. */
static const struct {
    const char *patterns;
    unsigned on, off;
} switches[] = {
    {"-ffast-math -Ofast -ffp-model=fast -fast", HR_REORDERS | HR_IGNORES_ERRNO | HR_IGNORES_TRAPS,
     0},
    {"-fno-fast-math", 0, HR_REORDERS | HR_IGNORES_ERRNO | HR_IGNORES_TRAPS},
    {"-fassociative-math -funsafe-math-optimizations -fp-model=fast* -hfp[34]", HR_REORDERS, 0},
    {"-fno-associative-math -fno-unsafe-math-optimizations -fp-model=precise -fp-model=strict "
     "-fp-model=source -fp-model=consistent",
     0, HR_REORDERS},
    {"-fno-trapping-math -funsafe-math-optimizations", HR_IGNORES_TRAPS, 0},
    {"-ftrapping-math", 0, HR_IGNORES_TRAPS},
    {"-fno-math-errno", HR_IGNORES_ERRNO, 0},
    {"-fmath-errno", 0, HR_IGNORES_ERRNO},
    {"-fopenmp -fopenmp=* -fopenmp-simd -qopenmp -qopenmp-simd -fiopenmp -mp -mp=* -homp",
     HR_OBEYS_OMP_SIMD, 0},
    {"-flto -flto=* -fltrans -ipo -Minline*", HR_INLINES_ACROSS_FILES, 0},
};

static bool is_among(const char *option, const char *patterns) {
    g_auto(GStrv) each = g_strsplit(patterns, " ", -1);
    for (char **pattern = each; *pattern; pattern++)
        if (fnmatch(*pattern, option, 0) == 0)
            return true;
    return false;
}

static void read_loop_option(struct reading *reading, const char *option) {
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++)
        if (is_among(option, switches[i].patterns))
            reading->abilities = (reading->abilities | switches[i].on) & ~switches[i].off;
    if (is_among(option, "-fno-tree-vectorize -fno-tree-loop-vectorize -fno-vectorize -no-vec "
                         "-Mnovect -hvector0")) {
        reading->switched_off = option;
    } else if (is_among(option, "-ftree-vectorize -ftree-loop-vectorize -fvectorize -vec "
                                "-Mvect* -hvector[123]")) {
        /* In gcc the option for loops alone outweighs the general one, wherever it stands. */
        if (!reading->switched_off || !strstr(reading->switched_off, "loop") ||
            strstr(option, "loop"))
            reading->switched_off = NULL;
        reading->asks_to_vectorise = true;
    }
    if (is_among(option, "-mprefer-vector-width=none -qopt-zmm-usage=high -Mvect=*simd:512* "
                         "-force-vector-width=8")) {
        reading->width = 512;
    } else if (is_among(option, "-mprefer-vector-width=* -hpreferred_vector_width=*")) {
        reading->width = (int)g_ascii_strtoll(strchr(option, '=') + 1, NULL, 10);
    } else if (g_str_has_prefix(option, "-mtune=")) {
        reading->mtune = option + strlen("-mtune=");
    }
}

static void read_optimisation(struct reading *reading, const char *level) {
    if (g_ascii_isdigit(*level))
        reading->level = *level - '0';
    else /* -O, -Og, -Os and -Oz leave out the loop optimisations. */
        reading->level = strcmp(level, "fast") == 0 ? 3 : 1;
}

static void read_target(struct reading *reading, const char *name) {
    reading->is_native = !g_ascii_strcasecmp(name, "native") || !g_ascii_strcasecmp(name, "host");
    reading->target = hr_target_isa(name);
    reading->march = name;
}

static void read_extension(struct reading *reading, const char *name) {
    bool is_off = g_str_has_prefix(name, "no-");
    name += is_off ? strlen("no-") : 0;
    /* Every part of AVX-512 brings its foundation, but only the foundation takes it all away. */
    bool is_avx512 = is_off ? strcmp(name, "avx512f") == 0 : g_str_has_prefix(name, "avx512");
    int isa = is_avx512 ? HR_ISA_AVX512 : (int)hr_isa_named(name);
    if (isa <= HR_ISA_SSE2)
        return;
    reading->added = is_off ? reading->added : MAX(reading->added, isa);
    reading->allowed = is_off ? MIN(reading->allowed, isa - 1) : MAX(reading->allowed, isa);
}

static void read_option(struct reading *reading, const char *option, bool is_intel) {
    if (g_str_has_prefix(option, "-O")) {
        read_optimisation(reading, option + strlen("-O"));
    } else if (strcmp(option, "-fast") == 0) {
        reading->level = 3;
        reading->is_native = true;
    } else if (is_among(option, "-tp=skylake -tp=icelake")) { /* NVIDIA means the servers. */
        read_target(reading, "skylake-avx512");
    } else if (g_str_has_prefix(option, "-march=") || g_str_has_prefix(option, "-tp=")) {
        read_target(reading, strchr(option, '=') + 1);
    } else if (is_intel && g_str_has_prefix(option, "-x") && option[2]) {
        read_target(reading, option + strlen("-x"));
    } else if (is_intel && g_str_has_prefix(option, "-ax")) {
        g_auto(GStrv) targets = g_strsplit(option + strlen("-ax"), ",", -1);
        for (char **target = targets; *target; target++)
            reading->added = MAX(reading->added, (int)hr_target_isa(*target));
    } else if (g_str_has_prefix(option, "-m")) {
        read_extension(reading, option + strlen("-m"));
    }
}

static enum hr_check_verdict verdict(bool passed) {
    return passed ? HR_VERDICT_PASSED : HR_VERDICT_FAILED;
}

static enum hr_check_verdict judge_target(const struct reading *reading, int machine) {
    if (machine == HR_ISA_UNKNOWN)
        return HR_VERDICT_UNKNOWN;
    int reached = reading->is_native ? machine : MAX(reading->target, reading->added);
    if (reached < machine && reading->target == HR_ISA_UNKNOWN && reading->allowed >= machine)
        return HR_VERDICT_UNKNOWN;
    return verdict(MIN(reached, reading->allowed) >= machine);
}

/* From gcc 12 on, -O2 vectorises only loops that need no extra code: those of a known length. */
static bool vectorises(const struct hr_flags *flags, const struct reading *reading) {
    int least_level = flags->identity.family == HR_GCC ? 3 : 2;
    return !reading->switched_off &&
           reading->level >= (reading->asks_to_vectorise ? 2 : least_level);
}

/* The machine's whole width is used once the target is right. */
static bool has_full_width(const struct hr_flags *flags, const struct reading *reading) {
    enum hr_vector_units isa = hr_isa_named(flags->target.vector_isa);
    if (reading->width)
        return reading->width >= (isa == HR_ISA_AVX512 ? 512 : 256);
    if (isa != HR_ISA_AVX512)
        return true;
    const char *tuned_for = reading->mtune ? reading->mtune : reading->march;
    if (flags->verdicts[HR_CHECK_TARGET] != HR_VERDICT_PASSED &&
        (flags->for_target.stays_at_256_bits || !reading->mtune))
        return !flags->for_target.stays_at_256_bits;
    if (!tuned_for || strcmp(tuned_for, "native") == 0)
        return flags->target.is_amd && !hr_is_intel(flags->identity);
    return !hr_prefers_256_bits(flags->identity, tuned_for);
}

static void judge_options(struct hr_flags *flags) {
    bool is_intel = hr_is_intel(flags->identity);
    bool optimises_by_default =
        is_intel && !strstr(flags->options, "-g ") && !g_str_has_suffix(flags->options, "-g");
    struct reading reading = {.level = optimises_by_default ? 2 : 0,
                              .target = HR_ISA_SSE2,
                              .allowed = HR_ISA_AVX512,
                              .abilities = is_intel ? HR_REORDERS : 0};
    /* Some vendors' options may be two words. */
    g_autoptr(GString) joined = g_string_new(" ");
    g_string_append(joined, flags->options);
    g_string_replace(joined, " -h ", " -h", 0);
    g_string_replace(joined, " -fp-model ", " -fp-model=", 0);
    g_string_replace(joined, " -tp ", " -tp=", 0);
    g_auto(GStrv) options = g_strsplit(joined->str + 1, " ", -1);
    for (char **option = options; *option; option++) {
        read_option(&reading, *option, is_intel);
        read_loop_option(&reading, *option);
    }
    int machine = hr_isa_named(flags->target.vector_isa);
    flags->level = reading.level;
    flags->unoptimised = reading.level == 0;
    flags->verdicts[HR_CHECK_OPTIMISATION] = verdict(reading.level >= 2);
    flags->verdicts[HR_CHECK_TARGET] = judge_target(&reading, machine);
    flags->switched_off = g_strdup(reading.switched_off);
    flags->caps_width = reading.width && !has_full_width(flags, &reading);
    /* gcc records -march=native as a list of all that the CPU has and lacks. */
    flags->bars_units = reading.allowed < machine && !strstr(flags->options, "l1-cache-size");
    flags->abilities = reading.abilities | (reading.level >= 2 ? HR_OPTIMISES : 0) |
                       (vectorises(flags, &reading) ? HR_VECTORISES : 0) |
                       (flags->verdicts[HR_CHECK_TARGET] != HR_VERDICT_FAILED ? HR_HAS_TARGET : 0) |
                       (has_full_width(flags, &reading) ? HR_FULL_WIDTH : 0);
}

struct hr_flags hr_flags_read(const char *producer, bool has_debug_info,
                              const struct hr_target *target) {
    const char *options = strstr(producer, " -");
    while (options && !g_ascii_isalpha(options[2]) && options[2] != '-') /* A dash in its name. */
        options = strstr(options + 1, " -");
    struct hr_flags flags = {.compiler = options ? g_strndup(producer, options - producer)
                                                 : g_strdup(producer),
                             .options = g_strdup(options ? options + 1 : ""),
                             .verdicts = {[HR_CHECK_DEBUG] = verdict(has_debug_info)},
                             .target = *target};
    char *driver = strstr(flags.compiler, " /"); /* clang records its own path as well. */
    if (driver)
        *driver = '\0';
    flags.identity = hr_compiler_named(flags.compiler);
    flags.for_target = hr_flags_for_target(flags.identity, target);
    if (options)
        judge_options(&flags);
    else if (!flags.for_target.stays_at_256_bits)
        flags.abilities = HR_FULL_WIDTH;
    return flags;
}

void hr_flags_clear(struct hr_flags *flags) {
    g_free(flags->compiler);
    g_free(flags->options);
    g_free(flags->switched_off);
}

static void add_flag(GString *text, bool is_needed, const char *flag) {
    if (is_needed && *flag)
        g_string_append_printf(text, "%s%s", text->len ? " " : "", flag);
}

static void add_vectoriser(GString *text, const struct hr_flags *flags) {
    add_flag(text, flags->level < (flags->identity.family == HR_GCC ? 3 : 2), "-O3");
    if (flags->switched_off)
        add_flag(text, true,
                 strstr(flags->switched_off, "loop") ? "-ftree-loop-vectorize"
                                                     : hr_dialect_of(flags->identity)->vectorise);
}

char *hr_flags_to_gain(const struct hr_flags *flags, unsigned wanted) {
    const struct hr_dialect *dialect = hr_dialect_of(flags->identity);
    bool has_avx512 = hr_isa_named(flags->target.vector_isa) == HR_ISA_AVX512;
    unsigned lacking = wanted & ~flags->abilities;
    GString *text = g_string_new("");
    if (lacking & HR_VECTORISES)
        add_vectoriser(text, flags);
    else
        add_flag(text, lacking & HR_OPTIMISES, "-O2");
    if (lacking & HR_HAS_TARGET) {
        add_flag(text, !strstr(flags->options, flags->for_target.text) || !flags->bars_units,
                 flags->for_target.text);
        add_flag(text, flags->bars_units, has_avx512 ? "-mavx512f -mavx512vl" : "-mavx2");
    }
    add_flag(text, lacking & HR_FULL_WIDTH,
             has_avx512 ? dialect->full_width : "-mprefer-vector-width=256");
    add_flag(text, lacking & HR_REORDERS, dialect->reorder);
    add_flag(text, (lacking & HR_IGNORES_ERRNO) && !(lacking & HR_REORDERS), dialect->no_errno);
    add_flag(text, (lacking & HR_IGNORES_TRAPS) && !(lacking & HR_REORDERS), "-fno-trapping-math");
    add_flag(text, lacking & HR_OBEYS_OMP_SIMD, dialect->omp_simd);
    add_flag(text, lacking & HR_INLINES_ACROSS_FILES, dialect->across_files);
    return g_string_free(text, false);
}

char *hr_flags_missing(const struct hr_flags *flags) {
    unsigned wanted =
        flags->verdicts[HR_CHECK_OPTIMISATION] == HR_VERDICT_FAILED ? HR_OPTIMISES : 0;
    if (flags->verdicts[HR_CHECK_TARGET] == HR_VERDICT_FAILED)
        wanted |= HR_HAS_TARGET | HR_FULL_WIDTH;
    GString *missing =
        g_string_new(flags->verdicts[HR_CHECK_DEBUG] == HR_VERDICT_FAILED ? "-g" : "");
    g_autofree char *others = hr_flags_to_gain(flags, wanted);
    add_flag(missing, true, others);
    return g_string_free(missing, false);
}
