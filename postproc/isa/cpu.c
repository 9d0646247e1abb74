#include "postproc/isa/cpu.h"

#include <glib.h>

static const char *const isa_names[] = {"", "sse2", "avx", "avx2", "avx512"};

enum hr_vector_units hr_isa_named(const char *name) {
    for (enum hr_vector_units isa = HR_ISA_SSE2; isa <= HR_ISA_AVX512; isa++)
        if (strcmp(name, isa_names[isa]) == 0)
            return isa;
    return HR_ISA_UNKNOWN;
}

enum hr_vector_units hr_target_isa(const char *target) {
    static const char *const targets[] = {
        [HR_ISA_SSE2] = " x86-64 x86-64-v2 nocona core2 penryn nehalem corei7 westmere silvermont "
                        "goldmont goldmont-plus tremont k8 opteron amdfam10 barcelona btver1 sse2 "
                        "sse3 ssse3 sse4.1 sse4.2 px ",
        [HR_ISA_AVX] =
            " sandybridge ivybridge corei7-avx core-avx-i bdver1 bdver2 bdver3 btver2 avx ",
        [HR_ISA_AVX2] = " x86-64-v3 haswell core-avx2 broadwell skylake alderlake raptorlake "
                        "meteorlake arrowlake lunarlake sierraforest grandridge clearwaterforest "
                        "bdver4 znver1 znver2 znver3 zen zen2 zen3 ",
        [HR_ISA_AVX512] =
            " x86-64-v4 skylake-avx512 core-avx512 common-avx512 mic-avx512 knl knm "
            "cascadelake cooperlake cannonlake icelake-client icelake-server tigerlake "
            "rocketlake sapphirerapids emeraldrapids graniterapids graniterapids-d "
            "diamondrapids znver4 znver5 zen4 zen5 "};
    g_autofree char *word = g_strconcat(" ", target, " ", NULL);
    for (enum hr_vector_units isa = HR_ISA_SSE2; isa <= HR_ISA_AVX512; isa++)
        if (strcasestr(targets[isa], word))
            return isa;
    return HR_ISA_UNKNOWN;
}

#define INTEL "GenuineIntel"
#define AMD "AuthenticAMD"

/* The first match holds. */
static const struct {
    const char *vendor;
    int family, first_model, last_model, first_stepping;
    struct hr_microarchitecture microarchitecture;
} processors[] = {
    {INTEL, 6, 0x1a, 0x1a, 0, {"Nehalem", "nehalem"}},
    {INTEL, 6, 0x1e, 0x1f, 0, {"Nehalem", "nehalem"}},
    {INTEL, 6, 0x2e, 0x2e, 0, {"Nehalem", "nehalem"}},
    {INTEL, 6, 0x25, 0x25, 0, {"Westmere", "westmere"}},
    {INTEL, 6, 0x2c, 0x2c, 0, {"Westmere", "westmere"}},
    {INTEL, 6, 0x2f, 0x2f, 0, {"Westmere", "westmere"}},
    {INTEL, 6, 0x2a, 0x2a, 0, {"Sandy Bridge", "sandybridge"}},
    {INTEL, 6, 0x2d, 0x2d, 0, {"Sandy Bridge", "sandybridge"}},
    {INTEL, 6, 0x3a, 0x3a, 0, {"Ivy Bridge", "ivybridge"}},
    {INTEL, 6, 0x3e, 0x3e, 0, {"Ivy Bridge", "ivybridge"}},
    {INTEL, 6, 0x3c, 0x3c, 0, {"Haswell", "haswell"}},
    {INTEL, 6, 0x3f, 0x3f, 0, {"Haswell", "haswell"}},
    {INTEL, 6, 0x45, 0x46, 0, {"Haswell", "haswell"}},
    {INTEL, 6, 0x3d, 0x3d, 0, {"Broadwell", "broadwell"}},
    {INTEL, 6, 0x47, 0x47, 0, {"Broadwell", "broadwell"}},
    {INTEL, 6, 0x4f, 0x4f, 0, {"Broadwell", "broadwell"}},
    {INTEL, 6, 0x56, 0x56, 0, {"Broadwell", "broadwell"}},
    {INTEL, 6, 0x4e, 0x4e, 0, {"Skylake", "skylake"}},
    {INTEL, 6, 0x5e, 0x5e, 0, {"Skylake", "skylake"}},
    {INTEL, 6, 0x8e, 0x8e, 0, {"Skylake", "skylake"}},
    {INTEL, 6, 0x9e, 0x9e, 0, {"Skylake", "skylake"}},
    {INTEL, 6, 0xa5, 0xa6, 0, {"Skylake", "skylake"}},
    {INTEL, 6, 0x55, 0x55, 10, {"Cooper Lake", "cooperlake"}},
    {INTEL, 6, 0x55, 0x55, 5, {"Cascade Lake", "cascadelake"}},
    {INTEL, 6, 0x55, 0x55, 0, {"Skylake-SP", "skylake-avx512"}},
    {INTEL, 6, 0x57, 0x57, 0, {"Knights Landing", "knl"}},
    {INTEL, 6, 0x85, 0x85, 0, {"Knights Mill", "knm"}},
    {INTEL, 6, 0x7d, 0x7e, 0, {"Ice Lake", "icelake-client"}},
    {INTEL, 6, 0x6a, 0x6a, 0, {"Ice Lake-SP", "icelake-server"}},
    {INTEL, 6, 0x6c, 0x6c, 0, {"Ice Lake-SP", "icelake-server"}},
    {INTEL, 6, 0x8c, 0x8d, 0, {"Tiger Lake", "tigerlake"}},
    {INTEL, 6, 0xa7, 0xa7, 0, {"Rocket Lake", "rocketlake"}},
    {INTEL, 6, 0x97, 0x97, 0, {"Alder Lake", "alderlake"}},
    {INTEL, 6, 0x9a, 0x9a, 0, {"Alder Lake", "alderlake"}},
    {INTEL, 6, 0xb7, 0xb7, 0, {"Raptor Lake", "raptorlake"}},
    {INTEL, 6, 0xba, 0xba, 0, {"Raptor Lake", "raptorlake"}},
    {INTEL, 6, 0xbf, 0xbf, 0, {"Raptor Lake", "raptorlake"}},
    {INTEL, 6, 0xaa, 0xaa, 0, {"Meteor Lake", "meteorlake"}},
    {INTEL, 6, 0xac, 0xac, 0, {"Meteor Lake", "meteorlake"}},
    {INTEL, 6, 0xbd, 0xbd, 0, {"Lunar Lake", "lunarlake"}},
    {INTEL, 6, 0xc5, 0xc6, 0, {"Arrow Lake", "arrowlake"}},
    {INTEL, 6, 0x8f, 0x8f, 0, {"Sapphire Rapids", "sapphirerapids"}},
    {INTEL, 6, 0xcf, 0xcf, 0, {"Emerald Rapids", "emeraldrapids"}},
    {INTEL, 6, 0xad, 0xae, 0, {"Granite Rapids", "graniterapids"}},
    {INTEL, 6, 0xaf, 0xaf, 0, {"Sierra Forest", "sierraforest"}},
    {AMD, 21, 0x00, 0x01, 0, {"Bulldozer", "bdver1"}},
    {AMD, 21, 0x02, 0x1f, 0, {"Piledriver", "bdver2"}},
    {AMD, 21, 0x30, 0x3f, 0, {"Steamroller", "bdver3"}},
    {AMD, 21, 0x60, 0x7f, 0, {"Excavator", "bdver4"}},
    {AMD, 23, 0x00, 0x2f, 0, {"Zen", "znver1"}},
    {AMD, 23, 0x30, 0xaf, 0, {"Zen 2", "znver2"}},
    {AMD, 25, 0x00, 0x0f, 0, {"Zen 3", "znver3"}},
    {AMD, 25, 0x20, 0x5f, 0, {"Zen 3", "znver3"}},
    {AMD, 25, 0x10, 0x1f, 0, {"Zen 4", "znver4"}},
    {AMD, 25, 0x60, 0xaf, 0, {"Zen 4", "znver4"}},
    {AMD, 26, 0x00, 0x4f, 0, {"Zen 5", "znver5"}},
    {AMD, 26, 0x60, 0x7f, 0, {"Zen 5", "znver5"}},
};

const struct hr_microarchitecture *hr_microarchitecture(const struct hr_machine *machine) {
    for (size_t i = 0; i < G_N_ELEMENTS(processors); i++)
        if (strcmp(machine->vendor, processors[i].vendor) == 0 &&
            machine->family == processors[i].family &&
            machine->model >= processors[i].first_model &&
            machine->model <= processors[i].last_model &&
            MAX(machine->stepping, 0) >= processors[i].first_stepping)
            return &processors[i].microarchitecture;
    return NULL;
}

bool hr_slows_down_at_512_bits(const struct hr_microarchitecture *cpu) {
    return g_strv_contains((const char *[]){"skylake-avx512", "cascadelake", "cooperlake", NULL},
                           cpu->target);
}
