/* Which of LLVM's machine models to use for an x86-64 CPU. */
#include "postproc/isa/cpu.h"
#include "postproc/isa/isa.h"

int hr_isa_vector_bits(const struct hr_machine *machine) {
    static const int bits[] = {
        [HR_ISA_SSE2] = 128, [HR_ISA_AVX] = 256, [HR_ISA_AVX2] = 256, [HR_ISA_AVX512] = 512};
    return bits[hr_isa_named(machine->vector_isa)];
}

char **hr_isa_models(const struct hr_machine *machine, bool *first_is_exact) {
    const struct hr_microarchitecture *known = hr_microarchitecture(machine);
    bool is_amd = strcmp(machine->vendor, "AuthenticAMD") == 0;
    g_autoptr(GStrvBuilder) models = g_strv_builder_new();
    *first_is_exact = known != NULL;
    if (known)
        g_strv_builder_add(models, known->target);
    /* A stand-in must have all the instructions that the program may use. */
    if (hr_isa_named(machine->vector_isa) == HR_ISA_AVX512)
        g_strv_builder_add_many(models, is_amd ? "znver4" : "sapphirerapids", "icelake-server",
                                NULL);
    else
        g_strv_builder_add(models, is_amd ? "znver3" : "skylake");
    return g_strv_builder_end(models);
}
