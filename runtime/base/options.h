/* The HEADROOM_* variables of runtime/format/options.def, as read. */
#ifndef HR_OPTIONS_H
#define HR_OPTIONS_H

#include "runtime/base/base.h"
#include "runtime/format/network.h"
#include "runtime/format/states.h"

#include <limits.h>

enum { HR_COUNTER_NAME_BYTES = 128 };

struct hr_options {
    char output[PATH_MAX]; /* Absolute, with its patterns still in. */
    char counters[HR_MAX_COUNTERS][HR_COUNTER_NAME_BYTES];
    int counter_count;
    bool counters_are_default;
    double sample_period_s;
    bool registers, quiet, collective, disabled;
    struct hr_network network;
    char user_code[1024], name[256], comment[1024];
    char complaints[4][400]; /* A value that cannot be read gives one of these, and its default. */
    int complaint_count;
};

void hr_options_parse(struct hr_options *options, char *const *environment, const char *folder);

/* Remembers where the process started, which relative names start from. */
void hr_options_note_folder(void);

/* Those of this process, read at the first call. */
HR_EXPORT const struct hr_options *hr_options(void);

#endif
