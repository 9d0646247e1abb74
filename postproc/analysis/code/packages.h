/* Tells, by its path, whether a module came ready-built from a package manager. */
#ifndef HR_POSTPROC_ANALYSIS_CODE_PACKAGES_H
#define HR_POSTPROC_ANALYSIS_CODE_PACKAGES_H

#include "postproc/analysis/code/catalogue.h"

enum hr_packager {
    HR_OWN_BUILD,
    HR_DEBIAN, /* And its derivatives. */
    HR_DISTRIBUTION,
    HR_CONDA,
    HR_PIP,
    HR_SPACK,
    HR_SITE, /* EasyBuild, CernVM-FS, Nix or Guix. */
    HR_PACKAGER_COUNT
};

enum hr_packager hr_packager_of(const struct hr_run_model *run, const struct hr_library *library);

/* Ends "It comes from ...". */
extern const char *const hr_packager_names[HR_PACKAGER_COUNT];

#endif
