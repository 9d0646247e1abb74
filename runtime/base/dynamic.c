#include "runtime/base/dynamic.h"

#include <string.h>

/* In a symbol's version number, this bit marks one that is not the default. */
enum { HIDDEN_VERSION = 0x8000 };

struct hr_dynamic hr_dynamic_in(struct hr_image image) {
    struct hr_dynamic dynamic = {0};
    uintptr_t bias = image.bias, soname = 0;
    for (const ElfW(Dyn) *entry = image.section; entry && entry->d_tag != DT_NULL; entry++) {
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
        else if (entry->d_tag == DT_JMPREL)
            dynamic.calls = address;
        else if (entry->d_tag == DT_PLTRELSZ)
            dynamic.call_count = value / sizeof *dynamic.calls;
        else if (entry->d_tag == DT_VERDEF)
            dynamic.version_names = address;
        else if (entry->d_tag == DT_SONAME)
            soname = value;
    }
    dynamic.soname = soname && dynamic.names ? dynamic.names + soname : NULL;
    return dynamic;
}

const ElfW(Phdr) * hr_segment_of_type(const struct dl_phdr_info *module, ElfW(Word) type) {
    for (int i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == type)
            return &module->dlpi_phdr[i];
    return NULL;
}

const ElfW(Phdr) * hr_segment_at(const struct dl_phdr_info *module, uintptr_t offset) {
    for (const ElfW(Phdr) *segment = module->dlpi_phdr;
         segment < module->dlpi_phdr + module->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz)
            return segment;
    return NULL;
}

struct hr_image hr_image_of(const struct dl_phdr_info *module) {
    const ElfW(Phdr) *segment = hr_segment_of_type(module, PT_DYNAMIC);
    uintptr_t bias = module->dlpi_addr;
    return (struct hr_image){segment ? (const ElfW(Dyn) *)(bias + segment->p_vaddr) : NULL, bias};
}

struct hr_dynamic hr_dynamic_of(const struct dl_phdr_info *module) {
    return hr_dynamic_in(hr_image_of(module));
}

const char *hr_version_of(const struct hr_dynamic *dynamic, const ElfW(Sym) * symbol) {
    int number =
        dynamic->versions ? dynamic->versions[symbol - dynamic->symbols] & ~HIDDEN_VERSION : 0;
    const char *next = number > VER_NDX_GLOBAL ? (const char *)dynamic->version_names : NULL;
    while (next) {
        const ElfW(Verdef) *version = (const ElfW(Verdef) *)next;
        if (version->vd_ndx == number)
            return dynamic->names + ((const ElfW(Verdaux) *)(next + version->vd_aux))->vda_name;
        next = version->vd_next ? next + version->vd_next : NULL;
    }
    return NULL;
}

static bool is_definition(const struct hr_dynamic *dynamic, uint32_t at, const char *name,
                          const char *version) {
    const ElfW(Sym) *symbol = &dynamic->symbols[at];
    if (symbol->st_shndx == SHN_UNDEF || strcmp(dynamic->names + symbol->st_name, name) != 0)
        return false;
    const char *own_version = hr_version_of(dynamic, symbol);
    if (!own_version)
        return true;
    return version ? strcmp(own_version, version) == 0 : !(dynamic->versions[at] & HIDDEN_VERSION);
}

static const uint32_t *buckets_of(const struct hr_dynamic *dynamic) {
    size_t filter_bytes = dynamic->gnu_hash[2] * sizeof(ElfW(Addr));
    return dynamic->gnu_hash + 4 + filter_bytes / sizeof *dynamic->gnu_hash;
}

const ElfW(Sym) *
    hr_definition(const struct hr_dynamic *dynamic, const char *name, const char *version) {
    if (!dynamic->symbols || !dynamic->names)
        return NULL;
    if (!dynamic->gnu_hash) {
        for (uint32_t at = 0; at < dynamic->symbol_count; at++)
            if (is_definition(dynamic, at, name, version))
                return &dynamic->symbols[at];
        return NULL;
    }
    uint32_t bucket_count = dynamic->gnu_hash[0], first_hashed = dynamic->gnu_hash[1];
    const uint32_t *buckets = buckets_of(dynamic);
    const uint32_t *chains = buckets + bucket_count;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = 33 * hash + (unsigned char)*letter;
    for (uint32_t at = bucket_count ? buckets[hash % bucket_count] : 0; at; at++) {
        if (is_definition(dynamic, at, name, version))
            return &dynamic->symbols[at];
        bool is_last_in_bucket = chains[at - first_hashed] & 1;
        if (is_last_in_bucket)
            break;
    }
    return NULL;
}

size_t hr_symbol_count(const struct hr_dynamic *dynamic) {
    if (!dynamic->gnu_hash)
        return dynamic->symbol_count;
    const uint32_t *buckets = buckets_of(dynamic), *chains = buckets + dynamic->gnu_hash[0];
    uint32_t first_hashed = dynamic->gnu_hash[1], last = 0;
    for (const uint32_t *bucket = buckets; bucket < chains; bucket++)
        last = *bucket > last ? *bucket : last;
    if (last < first_hashed)
        return first_hashed;
    while (!(chains[last - first_hashed] & 1))
        last++;
    return (size_t)last + 1;
}

struct hr_image hr_own_image(void) {
    extern const char __ehdr_start[] __attribute__((visibility("hidden")));
    return (struct hr_image){_DYNAMIC, (uintptr_t)__ehdr_start};
}

bool hr_defines(const struct dl_phdr_info *module, const char *name) {
    struct hr_dynamic dynamic = hr_dynamic_of(module);
    return hr_definition(&dynamic, name, NULL);
}
