#include "postproc/analysis/findings/rebuild.h"

#include "postproc/analysis/code/packages.h"
#include "postproc/util/paths.h"

const char *hr_name_of_source(const struct hr_source_build *source) {
    return *source->file ? hr_file_name(source->file) : source->library->name;
}

static void add_cautions(const struct hr_flags *flags, unsigned lacking, GString *advice) {
    const struct hr_microarchitecture *cpu = flags->target.kind;
    if ((lacking & HR_HAS_TARGET) && flags->for_target.is_native)
        hr_add_sentence(advice, "Compile on a compute node, since native means the CPU that the "
                                "compiler runs on.");
    if ((lacking & HR_FULL_WIDTH) && cpu && hr_slows_down_at_512_bits(cpu))
        hr_add_sentence(advice, "%s lowers its clock for 512-bit vectors, so time both widths.",
                        cpu->name);
}

bool hr_advise_flags(const struct hr_source_build *source, unsigned wanted,
                     struct hr_finding *finding) {
    const struct hr_flags *flags = &source->flags;
    unsigned lacking = wanted & ~flags->abilities;
    g_autofree char *added = hr_flags_to_gain(flags, wanted);
    if (*added && *flags->options)
        hr_add_sentence(finding->advice, "Rebuild %s with %s after its other flags.",
                        hr_name_of_source(source), added);
    else if (*added)
        hr_add_sentence(finding->advice,
                        "The flags of %s were not recorded: see that they end in %s.",
                        hr_name_of_source(source), added);
    bool by_module = (lacking & HR_HAS_TARGET) && flags->identity.family == HR_CRAY_FORTRAN;
    if (by_module)
        hr_add_sentence(finding->advice, "Build with the compute nodes' craype-x86 module loaded.");
    add_cautions(flags, lacking, finding->advice);
    return *added || by_module;
}

bool hr_demote_if_packaged(const struct hr_run_model *run, const struct hr_source_build *source,
                           struct hr_finding *finding) {
    enum hr_packager packager = hr_packager_of(run, source->library);
    if (packager == HR_OWN_BUILD)
        return false;
    finding->tier = HR_TIER_CHECK;
    finding->weight = 1 - 1 / finding->weight; /* Other weights are at least 1. */
    hr_add_sentence(finding->evidence, "%s comes from %s.", source->library->name,
                    hr_packager_names[packager]);
    return true;
}

void hr_advise_on_package(const struct hr_run_model *run, const struct hr_source_build *source,
                          struct hr_finding *finding) {
    enum hr_packager packager = hr_packager_of(run, source->library);
    if (packager == HR_SPACK)
        hr_add_sentence(finding->advice, "Install it for the compute nodes' CPU: add target= and "
                                         "what `spack arch -t` prints there to its spec.");
    else if (packager == HR_SITE)
        hr_add_sentence(finding->advice, "Look for a build that is made for these nodes (module "
                                         "avail), or show this report to those who installed it.");
    else
        hr_add_sentence(finding->advice,
                        "Packages are built to run on any CPU. See whether your site has a build "
                        "for these nodes (module avail), or make one with Spack.");
}

static enum hr_packager packager_named(const struct hr_run_model *run, const char *module) {
    const struct hr_catalogue *catalogue = hr_catalogue_of(run);
    for (size_t i = 0; module && i < catalogue->library_count; i++)
        if (catalogue->libraries[i].category == HR_CATEGORY_USER &&
            strcmp(catalogue->libraries[i].name, module) == 0)
            return hr_packager_of(run, &catalogue->libraries[i]);
    return HR_OWN_BUILD;
}

void hr_tell_of_packaged_source(struct hr_finder *finder) {
    static const char *const kinds[] = {"thread_imbalance", "locks",         "openmp_overhead",
                                        "serial_code",      "serialisation", NULL};
    /* A script decides much of what its packages do. */
    if (finder->measured->profile.named_code.count)
        return;
    for (unsigned i = 0; i < finder->findings->len; i++) {
        struct hr_finding *finding = finder->findings->pdata[i];
        enum hr_packager packager = g_strv_contains(kinds, finding->kind)
                                        ? packager_named(finder->measured, finding->place.module)
                                        : HR_OWN_BUILD;
        if (packager != HR_OWN_BUILD)
            hr_add_sentence(finding->advice,
                            "But %s comes from %s, so its source is for its authors to change. "
                            "Look for an option in its manual, or try `headroom tune`.",
                            finding->place.module, hr_packager_names[packager]);
    }
}
