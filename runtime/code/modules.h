/* The executable and libraries that are loaded, and those that were. */
#ifndef HR_MODULES_H
#define HR_MODULES_H

#include "runtime/base/lock.h"
#include "runtime/code/places.h"
#include "runtime/format/profile.h"

#include <pthread.h>

enum { HR_MAX_MODULES = 4096 };

struct hr_loaded_module {
    bool loaded;
    uintptr_t code_start, code_end, bias;
    const uint8_t *unwind_index; /* .eh_frame_hdr, or NULL. */
    enum hr_category category;
    struct hr_module row;
    bool searched_for_libgomp;
};

/* Guards changes to the modules, and the tables of samples. */
extern struct hr_lock hr_modules_lock;

/* Makes the modules safe to use across fork. */
void hr_modules_start(void);

/* Catches up with dlopen and dlclose, and calls `then`, if given, under the loader's lock and ours.
 * The caller holds no lock of ours, and cannot be interrupted. */
void hr_modules_refresh(void (*then)(void));

static inline bool hr_module_holds(const struct hr_loaded_module *module, uintptr_t address) {
    return HR_ACQUIRE(module->loaded) && HR_LOAD(module->code_start) <= address &&
           address < HR_LOAD(module->code_end);
}

/* The module whose code held an address at the last refresh, or NULL. Safe in a signal handler. */
const struct hr_loaded_module *hr_module_at(uintptr_t address);

/* The same after a refresh, if one is needed. The caller is as for hr_modules_refresh. */
const struct hr_loaded_module *hr_current_module_at(uintptr_t address);

/* Whether there has been a refresh, after which dlclose must keep the list true. */
bool hr_modules_were_listed(void);

/* A module as a number that stays valid: 0 is none. */
uint16_t hr_module_number(const struct hr_loaded_module *module);
const struct hr_loaded_module *hr_numbered_module(uint16_t number);

/* Where an address was at the last refresh. The module is 0 for an address in none. */
struct hr_place hr_known_place(uintptr_t address);

/* The same after a refresh, if one is needed. */
struct hr_place hr_locate(uintptr_t address);

/* Whether some thread is in dlclose, so that a module's memory may vanish. */
bool hr_modules_unloading(void);
void hr_modules_count_unloader(int change);

/* Fills /modules with those that /locations points into, and the program. */
void hr_modules_collect(struct hr_profile *profile);

#endif
