/* Which compiler left a record, and what it calls the run's CPU. docs/build.md has the tables. */
#ifndef HR_POSTPROC_ANALYSIS_CODE_COMPILERS_H
#define HR_POSTPROC_ANALYSIS_CODE_COMPILERS_H

#include "postproc/isa/cpu.h"
#include "runtime/format/profile.h"

/* Compilers of one family take the same flags. */
enum hr_compiler_family {
    HR_OTHER_COMPILER,
    HR_GCC,
    HR_CLANG, /* With AOCC's clang and flang, and Cray's C and C++. */
    HR_FLANG, /* LLVM's own. */
    HR_INTEL_CLASSIC,
    HR_INTEL_LLVM,
    HR_NVIDIA,
    HR_CRAY_FORTRAN,
    HR_COMPILER_FAMILY_COUNT
};

struct hr_compiler {
    enum hr_compiler_family family;
    int version;      /* 1202 for 12.2; 0 if unknown. */
    int aocc_version; /* Likewise. AOCC knows AMD's CPUs before the clang that it is built on. */
};

struct hr_compiler hr_compiler_named(const char *name);

static inline bool hr_is_intel(struct hr_compiler compiler) {
    return compiler.family == HR_INTEL_CLASSIC || compiler.family == HR_INTEL_LLVM;
}

/* What one binary must run on. */
struct hr_target {
    const char *vector_isa;                  /* What every node has, as in /machines, or "". */
    const struct hr_microarchitecture *kind; /* NULL if it is unknown, or the nodes differ. */
    bool is_mixed, is_amd;
};

struct hr_target hr_target_of(const struct hr_profile *profile);

struct hr_target_flags {
    char text[64];
    bool is_native; /* They hold only if the compiler runs on a compute node. */
    bool stays_at_256_bits;
};

struct hr_target_flags hr_flags_for_target(struct hr_compiler compiler,
                                           const struct hr_target *target);

/* Whether it keeps to 256 bits on a CPU with AVX-512 when it tunes for the one of this name. */
bool hr_prefers_256_bits(struct hr_compiler compiler, const char *tuned_for);

/* A family's words for each purpose. "" where it needs none, or none is known. */
struct hr_dialect {
    const char *vectorise, *full_width, *reorder, *no_errno, *omp_simd, *across_files, *report;
};

const struct hr_dialect *hr_dialect_of(struct hr_compiler compiler);

#endif
