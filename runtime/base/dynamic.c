#include "runtime/base/dynamic.h"

#include <dlfcn.h>
#include <string.h>

static struct hr_dynamic read_section(const ElfW(Dyn) * entry, uintptr_t bias) {
    struct hr_dynamic dynamic = {0};
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        uintptr_t value = entry->d_un.d_val;
        /* The loader has added the bias, unless the section is read-only. */
        const void *address = (const void *)(value < bias ? value + bias : value);
        if (entry->d_tag == DT_SYMTAB)
            dynamic.symbols = address;
        else if (entry->d_tag == DT_STRTAB)
            dynamic.names = address;
        else if (entry->d_tag == DT_VERSYM)
            dynamic.versions = address;
        else if (entry->d_tag == DT_GNU_HASH)
            dynamic.gnu_hash = address;
        else if (entry->d_tag == DT_HASH)
            dynamic.symbol_count = ((const uint32_t *)address)[1];
        else if (entry->d_tag == DT_RELA)
            dynamic.relocations = address;
        else if (entry->d_tag == DT_RELASZ)
            dynamic.relocation_count = value / sizeof *dynamic.relocations;
        else if (entry->d_tag == DT_RELACOUNT)
            dynamic.relative_count = value;
    }
    return dynamic;
}

const ElfW(Phdr) * hr_segment_of_type(const struct dl_phdr_info *module, ElfW(Word) type) {
    for (int i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == type)
            return &module->dlpi_phdr[i];
    return NULL;
}

struct hr_dynamic hr_dynamic_of(const struct dl_phdr_info *module) {
    const ElfW(Phdr) *segment = hr_segment_of_type(module, PT_DYNAMIC);
    uintptr_t bias = module->dlpi_addr;
    return read_section(segment ? (const ElfW(Dyn) *)(bias + segment->p_vaddr) : NULL, bias);
}

static bool is_definition(const struct hr_dynamic *dynamic, uint32_t at, const char *name) {
    const ElfW(Sym) *symbol = &dynamic->symbols[at];
    return symbol->st_shndx != SHN_UNDEF && strcmp(dynamic->names + symbol->st_name, name) == 0;
}

bool hr_defines(const struct dl_phdr_info *module, const char *name) {
    struct hr_dynamic dynamic = hr_dynamic_of(module);
    if (!dynamic.symbols || !dynamic.names)
        return false;
    if (!dynamic.gnu_hash) {
        for (uint32_t at = 0; at < dynamic.symbol_count; at++)
            if (is_definition(&dynamic, at, name))
                return true;
        return false;
    }
    uint32_t bucket_count = dynamic.gnu_hash[0], first_hashed = dynamic.gnu_hash[1];
    size_t filter_bytes = dynamic.gnu_hash[2] * sizeof(ElfW(Addr));
    const uint32_t *buckets = dynamic.gnu_hash + 4 + filter_bytes / sizeof *buckets;
    const uint32_t *chains = buckets + bucket_count;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = 33 * hash + (unsigned char)*letter;
    for (uint32_t at = bucket_count ? buckets[hash % bucket_count] : 0; at; at++) {
        if (is_definition(&dynamic, at, name))
            return true;
        bool is_last_in_bucket = chains[at - first_hashed] & 1;
        if (is_last_in_bucket)
            break;
    }
    return false;
}

bool hr_has_version(const void *address) {
    Dl_info unused;
    const ElfW(Sym) *symbol = NULL;
    const struct link_map *module = NULL;
    if (!dladdr1(address, &unused, (void **)&symbol, RTLD_DL_SYMENT) || !symbol ||
        !dladdr1(address, &unused, (void **)&module, RTLD_DL_LINKMAP))
        return false;
    struct hr_dynamic dynamic = read_section(module->l_ld, module->l_addr);
    return dynamic.versions && dynamic.versions[symbol - dynamic.symbols] > VER_NDX_GLOBAL;
}
