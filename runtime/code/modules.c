#include "runtime/code/modules.h"

#include "runtime/base/dynamic.h"
#include "runtime/base/loader.h"
#include "runtime/base/messages.h"
#include "runtime/base/module_list.h"
#include "runtime/base/options.h"
#include "runtime/base/own_stack.h"
#include "runtime/base/readable.h"
#include "runtime/base/sanitizers.h"
#include "runtime/base/this_process.h"
#include "runtime/code/eh_frame.h"
#include "runtime/code/frame_rules.h"
#include "runtime/code/generated.h"
#include "runtime/code/gpu_code.h"
#include "runtime/code/named_code.h"

#include <elf.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_BUILD_ID_BYTES = 64, NAME_BYTES = 1 << 20 };

struct hr_lock hr_modules_lock = HR_UNLOCKED;
uint64_t hr_module_unloads;

static struct hr_loaded_module modules[HR_MAX_MODULES];
static size_t module_count;

/* The loader's list as it was at the last refresh. It only ever grows at its end. */
static struct listed {
    const void *headers;
    uint64_t fingerprint;
    struct hr_loaded_module *module; /* NULL if it has no code, or there was no room. */
} listed[2 * HR_MAX_MODULES];
static size_t listed_count;
static unsigned long long seen_loads, seen_unloads;

static int unloaders, holders;
static hr_module_observer observer;

/* The modules change only under the loader's lock, so a child finds them whole. */
static void after_fork_in_child(void) {
    hr_modules_lock = (struct hr_lock)HR_UNLOCKED;
    holders = 0;
}

void hr_modules_start(hr_module_observer on_load) {
    observer = on_load;
    hr_module_list_start();
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

/* Not from malloc, since the program's threads come here, perhaps from inside their allocator. */
static const char *keep_text(const char *text) {
    static char names[NAME_BYTES];
    static size_t used;
    size_t size = strlen(text) + 1;
    if (size > sizeof names - used)
        return NULL;
    used += size;
    return memcpy(names + used - size, text, size);
}

static size_t padded(size_t size, size_t alignment) { return (size + alignment - 1) & -alignment; }

static void read_build_id(const char *notes, const ElfW(Phdr) * segment, char *hexadecimal) {
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
        size_t value = padded(at + sizeof *note + note->n_namesz, alignment);
        at = padded(value + note->n_descsz, alignment);
        if (note->n_type != NT_GNU_BUILD_ID || note->n_namesz != sizeof "GNU" ||
            note->n_descsz > MAX_BUILD_ID_BYTES || value + note->n_descsz > segment->p_memsz)
            continue;
        for (size_t i = 0; i < 2 * (size_t)note->n_descsz; i++)
            hexadecimal[i] = "0123456789abcdef"[(notes[value + i / 2] >> (i % 2 ? 0 : 4)) & 15];
    }
}

static struct hr_loaded_module read_segments(const struct dl_phdr_info *info, char *build_id) {
    struct hr_loaded_module module = {.bias = info->dlpi_addr, .code_start = UINTPTR_MAX};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_EH_FRAME) {
            module.unwind_index = (const uint8_t *)start;
        } else if (segment->p_type == PT_NOTE) {
            read_build_id((const char *)start, segment, build_id);
        } else if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            module.code_start = start < module.code_start ? start : module.code_start;
            module.code_end = start + segment->p_memsz;
            module.row.code_bytes += (int64_t)segment->p_memsz;
        }
    }
    return module;
}

/* Keeps the file's name as it was loaded: libm.so.6 says more than what it links to. */
static void find_path(const struct dl_phdr_info *info, char path[PATH_MAX]) {
    char folder[PATH_MAX] = "";
    if (!*info->dlpi_name) {
        hr_find_program(path);
    } else if (info->dlpi_addr == getauxval(AT_SYSINFO_EHDR)) {
        snprintf(path, PATH_MAX, "[vdso]");
    } else {
        bool relative = *info->dlpi_name != '/' && getcwd(folder, sizeof folder);
        if (snprintf(path, PATH_MAX, "%s%s%s", folder, relative ? "/" : "", info->dlpi_name) < 0)
            *path = '\0';
    }
}

static struct hr_loaded_module *unloaded_twin(uint64_t id) {
    for (size_t i = 0; i < module_count; i++)
        if (modules[i].row.module == id && !modules[i].loaded)
            return &modules[i];
    return NULL;
}

static struct hr_loaded_module *append(const struct hr_loaded_module *found, const char *path,
                                       const char *build_id) {
    struct hr_loaded_module *module = &modules[module_count];
    const char *kept_path = keep_text(path), *kept_id = keep_text(build_id);
    if (module_count == HR_MAX_MODULES || !kept_path || !kept_id) {
        hr_note(HR_NOTE_EXPLAINS, "symbols",
                "Only the first 4096 libraries of a process have their code named.");
        return NULL;
    }
    module->row = found->row;
    module->row.path = kept_path;
    module->row.build_id = kept_id;
    module->category = hr_module_category(path, found->row.is_program, hr_options()->user_code);
    module->is_own = hr_is_own_code((const void *)found->code_start) || hr_is_own_plugin(path);
    hr_note_if_gpu_code(module, path);
    module->may_be_plain_blas = module->category == HR_CATEGORY_MATHS && strstr(path, "blas") &&
                                !strstr(path, "openblas") && !strstr(path, "blis");
    HR_PUBLISH(module_count, module_count + 1);
    return module;
}

static struct hr_loaded_module *add(const struct dl_phdr_info *info, struct hr_loaded_module *found,
                                    const char *build_id) {
    char path[PATH_MAX];
    find_path(info, path);
    struct stat file;
    bool exists = stat(path, &file) == 0;
    struct hr_module *row = &found->row;
    row->is_program = !*info->dlpi_name;
    row->file_bytes = exists ? file.st_size : -1;
    row->file_time_ns = exists ? file.st_mtim.tv_sec * 1000000000 + file.st_mtim.tv_nsec : -1;
    row->module = hr_hash(hr_hash(HR_HASH_START, path, strlen(path)), build_id, strlen(build_id));
    struct hr_loaded_module *module = unloaded_twin(row->module);
    if (!module && !(module = append(found, path, build_id)))
        return NULL;
    HR_STORE(module->bias, found->bias);
    HR_STORE(module->code_start, found->code_start);
    HR_STORE(module->code_end, found->code_end);
    HR_STORE(module->unwind_index, found->unwind_index);
    HR_STORE(module->starts_threads,
             module->category == HR_CATEGORY_USER && hr_defines(info, "pthread_create"));
    HR_PUBLISH(module->loaded, true);
    if (observer)
        observer(info, module);
    return module;
}

/* Tells a module from one that had its address before. */
static uint64_t fingerprint(const struct dl_phdr_info *info) {
    char build_id[2 * MAX_BUILD_ID_BYTES + 1] = "";
    read_segments(info, build_id);
    uint64_t name = hr_hash(HR_HASH_START, info->dlpi_name, strlen(info->dlpi_name));
    return hr_hash(name, build_id, strlen(build_id));
}

/* One pass over the loader's list and ours, side by side. Ours is rewritten in place. */
struct comparison {
    size_t next, kept;
    bool addresses_reused; /* Possible only if there were both loads and unloads. */
};

static void drop_until(struct comparison *comparison, size_t end) {
    for (; comparison->next < end; comparison->next++) {
        struct hr_loaded_module *module = listed[comparison->next].module;
        if (module) {
            HR_STORE(module->loaded, false);
            hr_forget_frame_rules(module->code_start, module->code_end);
            HR_BUMP(hr_module_unloads, 1);
        }
    }
}

static int compare_with_listed(struct dl_phdr_info *info, size_t size, void *state) {
    (void)size;
    struct comparison *comparison = state;
    size_t at = comparison->next;
    while (at < listed_count && listed[at].headers != info->dlpi_phdr)
        at++;
    if (at < listed_count &&
        (!comparison->addresses_reused || listed[at].fingerprint == fingerprint(info))) {
        drop_until(comparison, at);
        listed[comparison->kept++] = listed[comparison->next++];
        return 0;
    }
    /* Those that left go first, so that no two modules ever claim one address. */
    drop_until(comparison, listed_count);
    if (comparison->kept == HR_LENGTH(listed))
        return 1;
    char build_id[2 * MAX_BUILD_ID_BYTES + 1] = "";
    struct hr_loaded_module found = read_segments(info, build_id);
    listed[comparison->kept++] = (struct listed){
        info->dlpi_phdr, fingerprint(info), found.code_end ? add(info, &found, build_id) : NULL};
    return 0;
}

static int refresh_under_loader_lock(struct dl_phdr_info *first, size_t size, void *then) {
    (void)size;
    hr_lock(&hr_modules_lock);
    bool loads = first->dlpi_adds != seen_loads, unloads = first->dlpi_subs != seen_unloads;
    if (loads || unloads) {
        struct comparison comparison = {.addresses_reused = loads && unloads};
        dl_iterate_phdr(compare_with_listed, &comparison);
        drop_until(&comparison, listed_count);
        listed_count = comparison.kept;
        seen_loads = first->dlpi_adds;
        seen_unloads = first->dlpi_subs;
    }
    if (then)
        ((void (*)(void))then)();
    hr_unlock(&hr_modules_lock);
    return 1;
}

void hr_modules_refresh(void (*then)(void)) {
    hr_each_module(refresh_under_loader_lock, (void *)then);
}

static void refresh_unseen(void *then) {
    hr_sanitizer_look_away(true);
    hr_modules_refresh((void (*)(void))then);
    hr_sanitizer_look_away(false);
}

void hr_with_fresh_modules(void (*then)(void)) {
    hr_call_uninterrupted(refresh_unseen, (void *)then);
}

const struct hr_loaded_module *hr_module_at(uintptr_t address) {
    size_t count = HR_ACQUIRE(module_count);
    for (const struct hr_loaded_module *module = modules; module < modules + count; module++)
        if (hr_module_holds(module, address))
            return module;
    return NULL;
}

size_t hr_module_count(void) { return HR_ACQUIRE(module_count); }

uint16_t hr_module_number(const struct hr_loaded_module *module) {
    return module ? (uint16_t)(module - modules + 1) : 0;
}

const struct hr_loaded_module *hr_numbered_module(uint16_t number) {
    if (number > HR_MAX_MODULES)
        return hr_named_module(number);
    return number ? &modules[number - 1] : NULL;
}

uint64_t hr_module_id(uint16_t number) {
    return number ? hr_numbered_module(number)->row.module : 0;
}

static struct hr_compact_place named_place(uintptr_t address) {
    return (struct hr_compact_place){(uint32_t)address, hr_named_module_number(address)};
}

struct hr_compact_place hr_compact_place_of(uintptr_t address) {
    static const struct hr_loaded_module *module; /* Neighbouring frames mostly share one. */
    if (hr_is_named(address))
        return named_place(address);
    if (!module || !hr_module_holds(module, address))
        module = hr_module_at(address);
    if (!module)
        return named_place(hr_name_generated_code(address));
    if (address - module->bias > UINT32_MAX)
        return (struct hr_compact_place){0};
    return (struct hr_compact_place){(uint32_t)(address - module->bias), hr_module_number(module)};
}

bool hr_move_to_function_start(struct hr_compact_place *place) {
    if (place->module > HR_MAX_MODULES) {
        uintptr_t start = hr_named_function_start(hr_named_address(place->module, place->offset));
        *place = start ? named_place(start) : *place;
        return start;
    }
    const struct hr_loaded_module *module = hr_numbered_module(place->module);
    if (!module || !module->loaded || !hr_modules_hold())
        return false;
    uintptr_t start = hr_function_start(module->bias + place->offset);
    hr_modules_release();
    if (start)
        place->offset = (uint32_t)(start - module->bias);
    return start;
}

struct hr_place hr_known_place(uintptr_t address) {
    if (hr_is_named(address)) {
        const struct hr_loaded_module *file = hr_named_module(hr_named_module_number(address));
        return (struct hr_place){file->row.module, (uint32_t)address, 0, file->category};
    }
    const struct hr_loaded_module *module = hr_module_at(address);
    if (!module)
        return (struct hr_place){.category = HR_CATEGORY_OTHER};
    return (struct hr_place){module->row.module, address - HR_LOAD(module->bias), 0,
                             module->category};
}

const struct hr_loaded_module *hr_current_module_at(uintptr_t address) {
    /* A thread that holds the loader's lock may be waiting for this one, as for its team. */
    if (hr_modules_unloading() || !hr_module_at(address))
        hr_modules_refresh(NULL);
    return hr_module_at(address);
}

bool hr_modules_were_listed(void) { return HR_LOAD(module_count) > 0; }

struct hr_place hr_locate(uintptr_t address) {
    if (!hr_is_named(address))
        hr_current_module_at(address);
    return hr_known_place(address);
}

bool hr_modules_unloading(void) { return __atomic_load_n(&unloaders, __ATOMIC_SEQ_CST) > 0; }

void hr_modules_count_unloader(int change) {
    __atomic_add_fetch(&unloaders, change, __ATOMIC_SEQ_CST);
    if (change > 0)
        hr_wait_for_zero(&holders);
}

bool hr_modules_hold(void) {
    __atomic_add_fetch(&holders, 1, __ATOMIC_SEQ_CST);
    if (!hr_modules_unloading())
        return true;
    hr_modules_release();
    return false;
}

void hr_modules_release(void) { __atomic_sub_fetch(&holders, 1, __ATOMIC_SEQ_CST); }

/* What glibc's _dl_find_object fills in on x86-64. Headers before 2.35 lack it. */
struct found_object {
    unsigned long long flags;
    void *start, *end, *link_map, *unwind_index;
    unsigned long long reserved[7];
};

typedef int object_finder(void *address, struct found_object *found);

/* It takes no lock, and knows of a library before our next refresh does. NULL before glibc 2.35. */
static object_finder *loaders_finder(void) {
    HR_DECLARE_NEXT(find_object, "_dl_find_object", NULL);
    return (object_finder *)HR_LOAD(find_object.function);
}

const struct link_map *hr_link_map_at(uintptr_t address) {
    object_finder *find = loaders_finder();
    struct found_object found;
    return find && find((void *)address, &found) == 0 ? found.link_map : NULL;
}

const uint8_t *hr_unwind_index_at(uintptr_t address) {
    object_finder *find = loaders_finder();
    struct found_object found;
    if (find)
        return find((void *)address, &found) == 0 ? found.unwind_index : NULL;
    const struct hr_loaded_module *module = hr_module_at(address);
    const uint8_t *index = module ? HR_LOAD(module->unwind_index) : NULL;
    /* The C library unloads its own plugins without dlclose. */
    return hr_can_read(&(struct hr_readable){0}, (uintptr_t)index, 1) ? index : NULL;
}

static int compare_module(const void *id, const void *location) {
    uint64_t wanted = *(const uint64_t *)id, there = ((const struct hr_location *)location)->module;
    return (wanted > there) - (wanted < there);
}

void hr_modules_collect(struct hr_profile *profile) {
    size_t count = HR_ACQUIRE(module_count);
    for (const struct hr_loaded_module *module = modules; module < modules + count; module++) {
        bool used = profile->locations.count &&
                    bsearch(&module->row.module, profile->locations.rows, profile->locations.count,
                            sizeof(struct hr_location), compare_module);
        used |= module == hr_module_at((uintptr_t)hr_modules_collect); /* For our build id. */
        struct hr_module *row = used || module->row.is_program ? HR_ADD(profile, modules) : NULL;
        if (row)
            *row = module->row;
    }
    hr_named_code_collect(profile);
}
