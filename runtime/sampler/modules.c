#include "runtime/sampler/modules.h"

#include "runtime/core/messages.h"
#include "runtime/core/options.h"

#include <elf.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_MODULES = 4096, MAX_BUILD_ID_BYTES = 64, NAME_BYTES = 1 << 20 };

struct hr_lock hr_modules_lock = HR_UNLOCKED;
uint64_t hr_module_unloads;

static struct hr_loaded_module modules[MAX_MODULES];
static size_t module_count;
static uint64_t loader_name_hashes[MAX_MODULES];
static unsigned long long seen_changes;
static uint64_t refreshes;
static int unloaders;

/* Our thread holds the loader's lock while it lists modules, and a child would inherit it held. */
static void before_fork(void) { hr_lock(&hr_modules_lock); }
static void after_fork(void) { hr_unlock(&hr_modules_lock); }

void hr_modules_start(void) { pthread_atfork(before_fork, after_fork, after_fork); }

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
        for (size_t i = 0; i < note->n_descsz; i++)
            snprintf(hexadecimal + 2 * i, 3, "%02x", (unsigned char)notes[value + i]);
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
        path[hr_max(0, readlink("/proc/self/exe", path, PATH_MAX - 1))] = '\0';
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
    if (module_count == MAX_MODULES || !kept_path || !kept_id) {
        hr_note("symbols", "Only the first 4096 libraries of a process have their code named.");
        return NULL;
    }
    module->row = found->row;
    module->row.path = kept_path;
    module->row.build_id = kept_id;
    module->category = hr_module_category(path, found->row.is_program, hr_options()->user_code);
    HR_PUBLISH(module_count, module_count + 1);
    return module;
}

static void add(const struct dl_phdr_info *info, struct hr_loaded_module *found,
                const char *build_id, uint64_t name_hash) {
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
        return;
    HR_STORE(module->bias, found->bias);
    HR_STORE(module->code_start, found->code_start);
    HR_STORE(module->code_end, found->code_end);
    HR_STORE(module->unwind_index, found->unwind_index);
    module->seen_in = refreshes;
    loader_name_hashes[module - modules] = name_hash;
    HR_PUBLISH(module->loaded, true);
}

static int visit(struct dl_phdr_info *info, size_t size, void *may_add) {
    (void)size;
    char build_id[2 * MAX_BUILD_ID_BYTES + 1] = "";
    struct hr_loaded_module found = read_segments(info, build_id);
    uint64_t name_hash = hr_hash(HR_HASH_START, info->dlpi_name, strlen(info->dlpi_name));
    for (size_t i = 0; i < module_count; i++) {
        struct hr_loaded_module *module = &modules[i];
        if (module->loaded && module->code_start == found.code_start &&
            loader_name_hashes[i] == name_hash && strcmp(module->row.build_id, build_id) == 0) {
            module->seen_in = refreshes;
            return 0;
        }
    }
    if (may_add && found.code_end)
        add(info, &found, build_id, name_hash);
    return 0;
}

static int read_changes(struct dl_phdr_info *info, size_t size, void *changes) {
    (void)size;
    *(unsigned long long *)changes = info->dlpi_adds + info->dlpi_subs;
    return 1;
}

void hr_modules_refresh(void) {
    unsigned long long changes = 0;
    dl_iterate_phdr(read_changes, &changes);
    if (changes == seen_changes)
        return;
    seen_changes = changes;
    refreshes++;
    /* Those that left go first, so that no two modules ever claim one address. */
    if (module_count)
        dl_iterate_phdr(visit, NULL);
    for (size_t i = 0; i < module_count; i++) {
        if (modules[i].loaded && modules[i].seen_in != refreshes) {
            HR_STORE(modules[i].loaded, false);
            HR_BUMP(hr_module_unloads, 1);
        }
    }
    dl_iterate_phdr(visit, modules);
}

const struct hr_loaded_module *hr_module_at(uintptr_t address) {
    size_t count = HR_ACQUIRE(module_count);
    for (const struct hr_loaded_module *module = modules; module < modules + count; module++)
        if (HR_ACQUIRE(module->loaded) && HR_LOAD(module->code_start) <= address &&
            address < HR_LOAD(module->code_end))
            return module;
    return NULL;
}

uint16_t hr_module_number(const struct hr_loaded_module *module) {
    return module ? (uint16_t)(module - modules + 1) : 0;
}

const struct hr_loaded_module *hr_numbered_module(uint16_t number) {
    return number ? &modules[number - 1] : NULL;
}

struct hr_place hr_locate(uintptr_t address) {
    struct hr_place place = {.category = HR_CATEGORY_OTHER};
    hr_lock(&hr_modules_lock);
    hr_modules_refresh();
    const struct hr_loaded_module *module = hr_module_at(address);
    if (module)
        place = (struct hr_place){module->row.module, address - module->bias, 0, module->category};
    hr_unlock(&hr_modules_lock);
    return place;
}

bool hr_modules_unloading(void) { return __atomic_load_n(&unloaders, __ATOMIC_SEQ_CST) > 0; }

void hr_modules_count_unloader(int change) {
    __atomic_add_fetch(&unloaders, change, __ATOMIC_SEQ_CST);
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
}
