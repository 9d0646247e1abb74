#include "postproc/analysis/code/packages.h"

const char *const hr_packager_names[] = {"its user's own build",
                                         "a package of the Linux distribution",
                                         "a package of the Linux distribution",
                                         "a conda package",
                                         "a Python package",
                                         "a Spack installation",
                                         "the site's software collection"};

/* Debian's C library lies in a folder that is named after the architecture. */
static bool runs_on_debian(const struct hr_profile *profile) {
    HR_EACH(module, profile, modules)
        if (g_pattern_match_simple("*/lib/*-linux-gnu/*", module->path))
            return true;
    return false;
}

enum hr_packager hr_packager_of(const struct hr_run_model *run, const struct hr_library *library) {
    /* The first match holds. */
    static const struct {
        const char *pattern;
        enum hr_packager packager;
    } folders[] = {
        {"^(/usr)?/(s?bin|lib(64|exec)?)/", HR_DISTRIBUTION},
        {"/opt/spack/|/[^/]+-[a-z2-7]{32}/", HR_SPACK},
        {"/(site|dist)-packages/", HR_PIP},
        {"/(\\.?conda|(ana|mini)conda[23]?|miniforge3?|mambaforge|micromamba|\\.pixi)/"
         "(envs/[^/]+/)?(bin|lib)[^/]*/",
         HR_CONDA},
        {"^/(cvmfs|nix/store|gnu/store)/|(?i:/easybuild/)|/software/[^/]+/[^/]+-(foss|intel|GCC|"
         "gompi|iimpi|gfbf)",
         HR_SITE}};
    enum hr_packager packager = HR_OWN_BUILD;
    for (size_t i = 0; i < G_N_ELEMENTS(folders) && !packager; i++)
        if (g_regex_match_simple(folders[i].pattern, library->path, G_REGEX_RAW, 0))
            packager = folders[i].packager;
    const char *conda = hr_run_setting(run, "CONDA_PREFIX");
    if (!packager && conda && *conda && g_str_has_prefix(library->path, conda) &&
        library->path[strlen(conda)] == '/')
        return HR_CONDA;
    return packager == HR_DISTRIBUTION && runs_on_debian(&run->profile) ? HR_DEBIAN : packager;
}
