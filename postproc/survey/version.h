/* Tells when old answers no longer hold. */
#ifndef HR_POSTPROC_SURVEY_VERSION_H
#define HR_POSTPROC_SURVEY_VERSION_H

#include <stdint.h>

/* A hash of all that a report depends on beside its profile: this program, llvm-mca, the measured
 * rates of machines, and HEADROOM_NETWORK. */
uint64_t hr_analysis_version(void);

#endif
