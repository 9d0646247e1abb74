/* Reads the dynamic sections of loaded modules, for what dlsym cannot tell, or only under a lock.
 */
#ifndef HR_DYNAMIC_H
#define HR_DYNAMIC_H

#include "runtime/base/base.h"

#include <link.h>

/* What a module lacks is NULL or 0. */
struct hr_dynamic {
    const ElfW(Sym) * symbols;
    const char *names;
    const ElfW(Half) * versions;
    const uint32_t *gnu_hash;
    uint32_t symbol_count; /* Known only from the older kind of hash table. */
    const ElfW(Rela) * relocations;
    size_t relocation_count, relative_count; /* The relative ones come first. */
};

/* The module's first segment of a type, or NULL. */
const ElfW(Phdr) * hr_segment_of_type(const struct dl_phdr_info *module, ElfW(Word) type);

struct hr_dynamic hr_dynamic_of(const struct dl_phdr_info *module);

bool hr_defines(const struct dl_phdr_info *module, const char *name);

/* Whether the symbol at an address has a version. */
bool hr_has_version(const void *address);

#endif
