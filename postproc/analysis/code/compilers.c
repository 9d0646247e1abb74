#include "postproc/analysis/code/compilers.h"

#include <glib.h>

/* The first "12.2" in the text, as 1202. */
static int version_in(const char *text) {
    static const char pattern[] = "(?<![\\d.+-])(\\d{1,4})\\.(\\d{1,2})";
    g_auto(GStrv) parts = g_regex_split_simple(pattern, text, G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 3)
        return 0;
    return (int)(100 * g_ascii_strtoll(parts[1], NULL, 10) + g_ascii_strtoll(parts[2], NULL, 10));
}

struct hr_compiler hr_compiler_named(const char *name) {
    /* The first match holds, as many of them mention clang. */
    static const struct {
        const char *pattern;
        enum hr_compiler_family family;
    } names[] = {{"Intel\\(R\\).*(Classic|64 Compiler)", HR_INTEL_CLASSIC},
                 {"Intel\\(R\\)", HR_INTEL_LLVM},
                 {"Cray Fortran", HR_CRAY_FORTRAN},
                 {"^ *(?i:nvc|nvfortran|pgf|pgc)", HR_NVIDIA},
                 {"flang(-new)? version", HR_FLANG},
                 {"clang version|F90 Flang", HR_CLANG},
                 {"^GNU (C|Fortran|GIMPLE)|^GCC: ", HR_GCC}};
    struct hr_compiler compiler = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(names) && !compiler.family; i++)
        if (g_regex_match_simple(names[i].pattern, name, G_REGEX_RAW, 0))
            compiler.family = names[i].family;
    const char *aocc = strstr(name, "AOCC_");
    compiler.aocc_version = aocc ? version_in(aocc) : 0;
    /* In "GCC: (crosstool-NG 1.25.0) 12.2.0" the packager's version comes first. */
    const char *packager_end = g_str_has_prefix(name, "GCC: ") ? strrchr(name, ')') : NULL;
    /* Classic Flang calls itself 1.5 whatever LLVM it is built on. */
    compiler.version =
        strstr(name, "F90 Flang") ? 0 : version_in(packager_end ? packager_end : name);
    return compiler;
}

struct hr_target hr_target_of(const struct hr_profile *profile) {
    struct hr_target target = {.vector_isa = ""};
    HR_EACH(machine, profile, machines) {
        const struct hr_microarchitecture *kind = hr_microarchitecture(machine);
        bool is_first = machine == profile->machines.rows;
        if (!is_first &&
            (strcmp(machine->vector_isa, target.vector_isa) != 0 ||
             g_strcmp0(kind ? kind->target : NULL, target.kind ? target.kind->target : NULL) != 0))
            target.is_mixed = true;
        if (is_first || hr_isa_named(machine->vector_isa) < hr_isa_named(target.vector_isa))
            target.vector_isa = machine->vector_isa;
        target.kind = kind;
        target.is_amd |= strcmp(machine->vendor, "AuthenticAMD") == 0;
    }
    /* A virtual machine may hide vector units, and code for its CPU's name would then crash. */
    if (target.is_mixed ||
        (target.kind && hr_target_isa(target.kind->target) != hr_isa_named(target.vector_isa)))
        target.kind = NULL;
    return target;
}

/* The first versions that know a name, and what to say to older ones. Names that are not listed are
 * older than any compiler in use. */
static const struct target_name {
    const char *name;
    int gcc, llvm, aocc;
    const char *older;
} target_names[] = {
    {"cascadelake", 900, 800, 0, "skylake-avx512"},
    {"cooperlake", 1000, 900, 0, "cascadelake"},
    {"icelake-client", 800, 700, 0, "skylake-avx512"},
    {"icelake-server", 800, 700, 0, "skylake-avx512"},
    {"tigerlake", 1000, 1000, 0, "icelake-client"},
    {"rocketlake", 1100, 1300, 0, "icelake-client"},
    {"sapphirerapids", 1100, 1200, 0, "icelake-server"},
    {"emeraldrapids", 1300, 1600, 0, "sapphirerapids"},
    {"graniterapids", 1300, 1600, 0, "sapphirerapids"},
    {"alderlake", 1100, 1200, 0, "skylake"},
    {"raptorlake", 1300, 1600, 0, "alderlake"},
    {"meteorlake", 1300, 1600, 0, "alderlake"},
    {"sierraforest", 1300, 1600, 0, "alderlake"},
    {"arrowlake", 1400, 1800, 0, "alderlake"},
    {"lunarlake", 1400, 1800, 0, "alderlake"},
    {"znver1", 600, 400, 100, "haswell"},
    {"znver2", 900, 900, 200, "znver1"},
    {"znver3", 1003, 1200, 300, "znver2"},
    {"znver4", 1203, 1600, 400, "x86-64-v4"},
    {"znver5", 1401, 1901, 500, "znver4"},
    {"x86-64-v3", 1100, 1200, 0, "haswell"},
    {"x86-64-v4", 1100, 1200, 0, "skylake-avx512"},
};

static const char *known_name(struct hr_compiler compiler, const char *name) {
    for (const struct target_name *row = target_names;
         row < target_names + G_N_ELEMENTS(target_names); row++) {
        if (strcmp(row->name, name) != 0)
            continue;
        bool is_known = compiler.version >= (compiler.family == HR_GCC ? row->gcc : row->llvm) ||
                        (row->aocc && compiler.aocc_version >= row->aocc);
        return is_known ? name : known_name(compiler, row->older);
    }
    return name;
}

bool hr_prefers_256_bits(struct hr_compiler compiler, const char *tuned_for) {
    if (hr_is_intel(compiler))
        return g_ascii_strcasecmp(tuned_for, "common-avx512") != 0;
    if (compiler.family == HR_NVIDIA || compiler.family == HR_CRAY_FORTRAN)
        return true;
    if (strcmp(tuned_for, "x86-64-v4") == 0)
        return compiler.family != HR_GCC;
    return hr_target_isa(tuned_for) == HR_ISA_AVX512 && !g_str_has_prefix(tuned_for, "znver") &&
           !g_str_has_prefix(tuned_for, "kn");
}

/* For gcc and the compilers that follow it. NULL if only `native` can tell. */
static const char *march_for(struct hr_compiler compiler, const struct hr_target *target) {
    static const char *const levels[] = {[HR_ISA_SSE2] = "x86-64",
                                         [HR_ISA_AVX] = "sandybridge",
                                         [HR_ISA_AVX2] = "x86-64-v3",
                                         [HR_ISA_AVX512] = "x86-64-v4"};
    if (target->is_mixed && *target->vector_isa && levels[hr_isa_named(target->vector_isa)])
        return known_name(compiler, levels[hr_isa_named(target->vector_isa)]);
    return target->kind && compiler.version ? known_name(compiler, target->kind->target) : NULL;
}

/* Code built with -x refuses to start on AMD's CPUs, and -xHost stops short of their vectors. */
static const char *intel_flag(const struct hr_target *target) {
    enum hr_vector_units isa = hr_isa_named(target->vector_isa);
    if (isa == HR_ISA_AVX512)
        return target->is_amd ? "-march=skylake-avx512" : "-xCORE-AVX512";
    if (isa == HR_ISA_AVX2)
        return target->is_amd ? "-march=core-avx2" : "-xCORE-AVX2";
    return "-mavx";
}

static const char *nvidia_flag(struct hr_compiler compiler, const struct hr_target *target) {
    enum hr_vector_units isa = hr_isa_named(target->vector_isa);
    const char *name = target->kind ? target->kind->target : "";
    int zen = g_str_has_prefix(name, "znver") ? g_ascii_digit_value(name[strlen("znver")]) : 0;
    if (isa == HR_ISA_AVX512)
        return zen && compiler.version >= 2309 ? "-tp=zen4" : "-tp=skylake";
    if (zen >= 3 && compiler.version >= 2111)
        return "-tp=zen3";
    if (zen >= 2 && compiler.version >= 2005)
        return "-tp=zen2";
    return isa == HR_ISA_AVX2 ? "-tp=haswell" : "-tp=sandybridge";
}

struct hr_target_flags hr_flags_for_target(struct hr_compiler compiler,
                                           const struct hr_target *target) {
    struct hr_target_flags flags = {0};
    const char *name = compiler.family ? march_for(compiler, target) : NULL;
    if (hr_is_intel(compiler)) {
        g_strlcpy(flags.text, intel_flag(target), sizeof flags.text);
    } else if (compiler.family == HR_NVIDIA) {
        g_strlcpy(flags.text, nvidia_flag(compiler, target), sizeof flags.text);
    } else if (compiler.family == HR_CRAY_FORTRAN) {
        /* Its target comes from the craype module that is loaded, and not from a flag. */
    } else {
        g_snprintf(flags.text, sizeof flags.text, "-march=%s", name ? name : "native");
        flags.is_native = !name;
    }
    /* Without a name, only AMD's CPUs are known to be tuned for their full width. */
    flags.stays_at_256_bits =
        hr_isa_named(target->vector_isa) == HR_ISA_AVX512 &&
        hr_prefers_256_bits(compiler, name ? name : (target->is_amd ? "znver4" : "icelake-server"));
    return flags;
}

const struct hr_dialect *hr_dialect_of(struct hr_compiler compiler) {
    static const struct hr_dialect dialects[HR_COMPILER_FAMILY_COUNT] = {
        [HR_OTHER_COMPILER] = {"", "", "", "", "", "", ""},
        [HR_GCC] = {"-ftree-vectorize", "-mprefer-vector-width=512", "-ffast-math",
                    "-fno-math-errno", "-fopenmp-simd", "-flto", "-fopt-info-vec-missed"},
        [HR_CLANG] = {"-fvectorize", "-mprefer-vector-width=512", "-ffast-math", "-fno-math-errno",
                      "-fopenmp-simd", "-flto", "-Rpass-analysis=loop-vectorize"},
        [HR_FLANG] = {"", "-mllvm -force-vector-width=8", "-ffast-math", "", "-fopenmp", "-flto",
                      "-Rpass-analysis=loop-vectorize"},
        [HR_INTEL_CLASSIC] = {"-vec", "-qopt-zmm-usage=high", "-fp-model=fast", "", "-qopenmp-simd",
                              "-ipo", "-qopt-report=3"},
        [HR_INTEL_LLVM] = {"-vec", "-qopt-zmm-usage=high", "-fp-model=fast", "", "-qopenmp-simd",
                           "-ipo", "-qopt-report=3"},
        [HR_NVIDIA] = {"-Mvect=simd", "-Mvect=simd:512", "-fast", "", "-mp", "-Minline",
                       "-Minfo=vect"},
        [HR_CRAY_FORTRAN] = {"-hvector3", "-hpreferred_vector_width=512", "-hfp3", "", "-homp", "",
                             "-hlist=m"}};
    return &dialects[compiler.family];
}
