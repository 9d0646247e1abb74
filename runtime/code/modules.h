/* The executable and libraries that are loaded, and those that were. */
#ifndef HR_MODULES_H
#define HR_MODULES_H

#include "runtime/base/lock.h"
#include "runtime/code/places.h"
#include "runtime/format/profile.h"

#include <link.h>
#include <pthread.h>

enum { HR_MAX_MODULES = 4096 };

struct hr_loaded_module {
    bool loaded;
    uintptr_t code_start, code_end, bias;
    const uint8_t *unwind_index; /* .eh_frame_hdr, or NULL. */
    enum hr_category category;
    bool may_be_plain_blas; /* Its loops are watched too, for the shapes of its matrices. */
    struct hr_module row;
    bool searched_for_libgomp;
    bool starts_threads; /* It is user code with a pthread_create of its own. */
    bool is_own;         /* libheadroom.so, or a plugin of ours. */
};

/* Guards changes to the modules, and the tables of samples. */
extern struct hr_lock hr_modules_lock;

/* Is told of each module as a refresh finds it, under the loader's lock. */
typedef void (*hr_module_observer)(const struct dl_phdr_info *, const struct hr_loaded_module *);

/* Also makes the modules safe to use across fork. */
void hr_modules_start(hr_module_observer on_load);

/* Catches up with dlopen and dlclose, and calls `then`, if given, under the loader's lock and ours.
 * The caller holds no lock of ours, and cannot be interrupted. */
void hr_modules_refresh(void (*then)(void));

/* The same for any thread but a signal handler's: it sees to the stack and the interruptions. */
void hr_with_fresh_modules(void (*then)(void));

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

/* A module as a number that stays valid: 0 is none, and the last is their count. */
size_t hr_module_count(void);
uint16_t hr_module_number(const struct hr_loaded_module *module);
const struct hr_loaded_module *hr_numbered_module(uint16_t number);

/* The id in /modules for such a number. */
uint64_t hr_module_id(uint16_t number);

/* An address in few bytes, for tables of samples. All zeros for one in no module. */
struct hr_compact_place {
    uint32_t offset;
    uint16_t module;
};

/* These two need fresh modules, and the locks of a refresh. */
struct hr_compact_place hr_compact_place_of(uintptr_t address);
bool hr_move_to_function_start(struct hr_compact_place *place);

/* Where an address was at the last refresh. The module is 0 for an address in none. */
struct hr_place hr_known_place(uintptr_t address);

/* The same after a refresh, if one is needed. */
struct hr_place hr_locate(uintptr_t address);

/* Whether some thread is in dlclose, so that a module's memory may vanish. */
bool hr_modules_unloading(void);
void hr_modules_count_unloader(int change);

/* Keeps dlclose from unloading any module until the release, which must come within moments. False
 * if it is too late for that. Holds may nest. Safe in a signal handler. */
bool hr_modules_hold(void);
void hr_modules_release(void);

/* The loader's record of the module at an address, in any namespace; or NULL, as always before
 * glibc 2.35. Safe in a signal handler. */
const struct link_map *hr_link_map_at(uintptr_t address);

/* The .eh_frame_hdr of the module that holds an address, or NULL. Safe in a signal handler. */
const uint8_t *hr_unwind_index_at(uintptr_t address);

/* Fills /modules with those that /locations points into, and the program. */
void hr_modules_collect(struct hr_profile *profile);

#endif
