/* Reads what a user named: a profile, or the spool of a job that has not written one. */
#ifndef HR_POSTPROC_STORE_LOAD_H
#define HR_POSTPROC_STORE_LOAD_H

#include "runtime/profile/profile.h"

/* Fills an empty profile. Every command that reads a profile comes here. */
bool hr_load_profile(const char *path, struct hr_profile *profile, struct hr_error *error);

#endif
