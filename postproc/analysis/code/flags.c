#include "postproc/analysis/code/flags.h"

#include "postproc/isa/cpu.h"

#include <glib.h>

/* What a command line has said so far. */
struct reading {
    int level;      /* Of -O. */
    int target;     /* An enum hr_vector_units. */
    int added;      /* The widest that a -m flag turns on, */
    int allowed;    /* and that none turns off. */
    bool is_native; /* Taken to have been compiled on the kind of node that ran it. */
};

static void read_optimisation(struct reading *reading, const char *level) {
    if (g_ascii_isdigit(*level))
        reading->level = *level - '0';
    else /* -O, -Og, -Os and -Oz leave out the loop optimisations. */
        reading->level = strcmp(level, "fast") == 0 ? 3 : 1;
}

static void read_target(struct reading *reading, const char *name) {
    reading->is_native = !g_ascii_strcasecmp(name, "native") || !g_ascii_strcasecmp(name, "host");
    reading->target = hr_target_isa(name);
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

static void judge_options(struct hr_flags *flags, bool is_intel, const char *vector_isa) {
    bool optimises_by_default =
        is_intel && !strstr(flags->options, "-g ") && !g_str_has_suffix(flags->options, "-g");
    struct reading reading = {
        .level = optimises_by_default ? 2 : 0, .target = HR_ISA_SSE2, .allowed = HR_ISA_AVX512};
    g_auto(GStrv) options = g_strsplit(flags->options, " ", -1);
    for (char **option = options; *option; option++)
        read_option(&reading, *option, is_intel);
    flags->unoptimised = reading.level == 0;
    flags->verdicts[HR_CHECK_OPTIMISATION] = verdict(reading.level >= 2);
    flags->verdicts[HR_CHECK_TARGET] = judge_target(&reading, hr_isa_named(vector_isa));
}

struct hr_flags hr_flags_read(const char *producer, bool has_debug_info, const char *vector_isa) {
    const char *options = strstr(producer, " -");
    while (options && !g_ascii_isalpha(options[2]) && options[2] != '-') /* A dash in its name. */
        options = strstr(options + 1, " -");
    bool is_intel = strstr(producer, "Intel(R)");
    struct hr_flags flags = {.compiler = options ? g_strndup(producer, options - producer)
                                                 : g_strdup(producer),
                             .options = g_strdup(options ? options + 1 : ""),
                             .verdicts = {[HR_CHECK_DEBUG] = verdict(has_debug_info)},
                             .fixes = {"-g", "-O2", is_intel ? "-xHost" : "-march=native"}};
    char *driver = strstr(flags.compiler, " /"); /* clang records its own path as well. */
    if (driver)
        *driver = '\0';
    if (options)
        judge_options(&flags, is_intel, vector_isa);
    return flags;
}

void hr_flags_clear(struct hr_flags *flags) {
    g_free(flags->compiler);
    g_free(flags->options);
}

char *hr_flags_missing(const struct hr_flags *flags) {
    GString *missing = g_string_new("");
    for (int check = 0; check < HR_CHECK_COUNT; check++)
        if (flags->verdicts[check] == HR_VERDICT_FAILED)
            g_string_append_printf(missing, "%s%s", missing->len ? " " : "", flags->fixes[check]);
    return g_string_free(missing, false);
}
