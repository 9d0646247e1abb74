/* The settings of runtime/format/options.def, as read: each from its HEADROOM_* variable, or else
 * from the site's file, or else its default. */
#ifndef HR_OPTIONS_H
#define HR_OPTIONS_H

#include "runtime/base/base.h"
#include "runtime/base/site_file.h"
#include "runtime/format/network.h"
#include "runtime/format/states.h"

#include <limits.h>

enum { HR_COUNTER_NAME_BYTES = 128 };

enum hr_option {
#define HR_OPTION(name, fallback, help) HR_OPTION_##name,
#include "runtime/format/options.def"
#undef HR_OPTION
    HR_OPTION_COUNT
};

/* The value of a setting that is in force, as it was written. */
struct hr_option_source {
    const char *name, *value; /* The name is without HEADROOM_. */
    enum { HR_BY_DEFAULT, HR_BY_SITE, HR_BY_VARIABLE } from;
    int line; /* Of the site's file, even if a variable overrides it; or 0. */
};

struct hr_options {
    char output[PATH_MAX]; /* Absolute, with its patterns still in. */
    bool is_sites_tree;    /* The site's file gives it, as an absolute name. */
    char counters[HR_MAX_COUNTERS][HR_COUNTER_NAME_BYTES];
    int counter_count;
    bool counters_are_default;
    double sample_period_s, shortest_run_s;
    double disk_wait_s;     /* 0 for no limit. */
    double save_interval_s; /* 0 for auto, INFINITY for never. */
    bool thins_samples, registers, quiet, collective, serial;
    bool disabled; /* Also for a program or user that is to be skipped. */
    bool skips_program, skips_user;
    struct hr_network network;
    char user_code[1024], name[256], comment[1024];
    char complaints[8][600]; /* A value that cannot be read gives one of these, and is ignored. */
    int complaint_count;
    struct hr_option_source sources[HR_OPTION_COUNT];
    struct hr_site_file site; /* Its path is empty if there is none. */
};

/* `options` must be zeroed. */
void hr_options_parse(struct hr_options *options, char *const *environment, const char *folder);

/* Remembers where the process started, which relative names start from. */
void hr_options_note_folder(void);

/* Those of this process, read at the first call. */
HR_EXPORT const struct hr_options *hr_options(void);

/* Reads that one setting alone, which is quick, and leaves the program free to set the others. */
bool hr_options_ask_for_serial(void);

#endif
