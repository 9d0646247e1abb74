/* Reads the dynamic sections of loaded modules. Takes no lock. */
#ifndef HR_DYNAMIC_H
#define HR_DYNAMIC_H

#include "runtime/base/base.h"

#include <link.h>

/* A loaded module: its dynamic section, if any, and what was added to its addresses. */
struct hr_image {
    const ElfW(Dyn) * section;
    uintptr_t bias;
};

/* What a module lacks is NULL or 0. */
struct hr_dynamic {
    const ElfW(Sym) * symbols;
    const char *names, *soname;
    const ElfW(Half) * versions;
    const ElfW(Verdef) * version_names;
    const uint32_t *gnu_hash;
    uint32_t symbol_count; /* Known only from the older kind of hash table. */
    const ElfW(Rela) * relocations;
    size_t relocation_count, relative_count; /* The relative ones come first. */
    const ElfW(Rela) * calls;                /* The relocations of the procedure linkage table. */
    size_t call_count;
};

/* The module's first segment of a type, or NULL. */
const ElfW(Phdr) * hr_segment_of_type(const struct dl_phdr_info *module, ElfW(Word) type);

/* The loaded segment that holds an offset from the module's bias, or NULL. */
const ElfW(Phdr) * hr_segment_at(const struct dl_phdr_info *module, uintptr_t offset);

struct hr_image hr_image_of(const struct dl_phdr_info *module);
struct hr_dynamic hr_dynamic_in(struct hr_image image);
struct hr_dynamic hr_dynamic_of(const struct dl_phdr_info *module);

/* The definition that a reference to `version` would bind to: that version, or one that has none.
 * A NULL version asks for the default. Returns NULL if there is no such definition. */
const ElfW(Sym) *
    hr_definition(const struct hr_dynamic *dynamic, const char *name, const char *version);

size_t hr_symbol_count(const struct hr_dynamic *dynamic);

/* That of libheadroom.so. */
struct hr_image hr_own_image(void);

/* Whether the module defines the name's default version. */
bool hr_defines(const struct dl_phdr_info *module, const char *name);

/* The version of one of the module's definitions, or NULL if it has none. */
const char *hr_version_of(const struct hr_dynamic *dynamic, const ElfW(Sym) * symbol);

#endif
