/* A small, valid profile with known values, for the tests of files and spools. */
#ifndef HR_TESTS_FILES_EXAMPLE_H
#define HR_TESTS_FILES_EXAMPLE_H

#include "runtime/format/profile.h"

/* Adds what one rank would save: `rank` + 1 threads, and `samples` rows of samples. */
void hr_example_rank(struct hr_profile *profile, int rank, int ranks, int samples);

/* Whether two profiles have the same rows in every table. */
bool hr_same_profiles(const struct hr_profile *a, const struct hr_profile *b);

/* Makes stored bytes of that example look like another release's, with other names for a table and
 * two columns; and checks what was read from them. */
void hr_rename_in_descriptions(char *bytes, size_t size);
bool hr_lacks_what_was_renamed(const struct hr_profile *read, const struct hr_profile *written);

#endif
