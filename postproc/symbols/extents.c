#include "postproc/symbols/extents.h"

#include "postproc/symbols/instructions.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <glib.h>
#include <link.h>

/* How many symbols may lie between an address and the start of a function that encloses them. */
enum { MAX_NESTED_SYMBOLS = 32, PLT_STUB_BYTES = 16 };

struct symbol {
    struct hr_extent extent;
    bool is_local;
};

struct hr_extents {
    const struct hr_image *image;
    GArray *symbols; /* By address, and the best of several names last. */
    GStringChunk *text;
    GHashTable *slots; /* From a GOT slot to the symbol that fills it. NULL until needed. */
};

static int compare_symbols(const void *left, const void *right) {
    const struct symbol *a = left, *b = right;
    if (a->extent.start != b->extent.start)
        return a->extent.start < b->extent.start ? -1 : 1;
    if (a->is_local != b->is_local)
        return a->is_local ? -1 : 1;
    const char *first = a->extent.symbol, *second = b->extent.symbol;
    int underscores = (int)strspn(second, "_") - (int)strspn(first, "_");
    int length = (int)strcspn(second, "@") - (int)strcspn(first, "@");
    return underscores ? underscores : length ? length : strcmp(second, first);
}

/* A stripped C library has no names for the variants of memcpy or sin that it picks for the CPU.
 * If this process has the same file loaded, the dynamic linker tells which one a name stands for.
 */
static void add_chosen_variant(GArray *symbols, void *library, const char *name) {
    struct link_map *map = NULL;
    void *variant = dlsym(library, name);
    if (!variant || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0)
        return;
    struct symbol symbol = {{(uintptr_t)variant - map->l_addr, 0, name, ""}, .is_local = true};
    g_array_append_val(symbols, symbol);
}

struct hr_extents *hr_extents_new(const struct hr_image *image) {
    GArray *symbols = g_array_new(false, false, sizeof(struct symbol));
    void *library = dlopen(image->module->path, RTLD_LAZY | RTLD_NOLOAD);
    const char *file = "";
    for (int i = 1, count = dwfl_module_getsymtab(image->contents); i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address = 0;
        GElf_Word section = SHN_UNDEF;
        const char *name =
            dwfl_module_getsym_info(image->contents, i, &entry, &address, &section, NULL, NULL);
        if (!name || section == SHN_UNDEF)
            continue;
        int type = GELF_ST_TYPE(entry.st_info);
        bool is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL;
        if (type == STT_FILE)
            file = name;
        if (type == STT_GNU_IFUNC && library)
            add_chosen_variant(symbols, library, name);
        if (*name && (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE)) {
            struct symbol symbol = {{address, entry.st_size, name, is_local ? file : ""}, is_local};
            g_array_append_val(symbols, symbol);
        }
    }
    if (library)
        dlclose(library);
    g_array_sort(symbols, compare_symbols);
    struct hr_extents *extents = g_new(struct hr_extents, 1);
    *extents = (struct hr_extents){image, symbols, g_string_chunk_new(256), NULL};
    return extents;
}

void hr_extents_free(struct hr_extents *extents) {
    g_array_unref(extents->symbols);
    g_string_chunk_free(extents->text);
    g_clear_pointer(&extents->slots, g_hash_table_unref);
    g_free(extents);
}

static size_t symbols_up_to(const GArray *symbols, uint64_t address) {
    size_t low = 0, high = symbols->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (g_array_index(symbols, struct symbol, middle).extent.start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool find_symbol(const GArray *symbols, uint64_t address, struct hr_extent *extent) {
    size_t end = symbols_up_to(symbols, address);
    for (size_t back = 1; back <= end && back <= MAX_NESTED_SYMBOLS; back++) {
        *extent = g_array_index(symbols, struct symbol, end - back).extent;
        if (address - extent->start < extent->size)
            return true;
    }
    return false;
}

static GHashTable *list_slots(Elf *elf) {
    GHashTable *slots = g_hash_table_new(NULL, NULL);
    GElf_Shdr header, table_header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        Elf_Scn *table = gelf_getshdr(section, &header) && header.sh_type == SHT_RELA
                             ? elf_getscn(elf, header.sh_link)
                             : NULL;
        if (!gelf_getshdr(table, &table_header))
            continue;
        Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
        GElf_Rela relocation;
        GElf_Sym symbol;
        for (int i = 0; gelf_getrela(relocations, i, &relocation); i++)
            if (GELF_R_SYM(relocation.r_info) &&
                gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
                g_hash_table_insert(slots, GSIZE_TO_POINTER(relocation.r_offset),
                                    elf_strptr(elf, table_header.sh_link, symbol.st_name));
    }
    return slots;
}

static const char *symbol_of_slot(struct hr_extents *extents, uint64_t slot) {
    if (!extents->slots)
        extents->slots = list_slots(extents->image->elf);
    return g_hash_table_lookup(extents->slots, GSIZE_TO_POINTER(slot));
}

static const char *const stub_sections[] = {".plt", ".plt.sec", ".plt.got"};

static uint64_t stub_size(const GElf_Shdr *section) {
    return section->sh_entsize ? section->sh_entsize : PLT_STUB_BYTES;
}

static const char *target_of_stub(struct hr_extents *extents, uint64_t start, uint64_t size) {
    uint64_t slot = hr_stub_slot(extents->image, start, size);
    return slot ? symbol_of_slot(extents, slot) : NULL;
}

static bool find_stub(struct hr_extents *extents, uint64_t address, struct hr_extent *extent) {
    for (size_t i = 0; i < G_N_ELEMENTS(stub_sections); i++) {
        GElf_Shdr header;
        if (!hr_image_section(extents->image, stub_sections[i], &header) ||
            address - header.sh_addr >= header.sh_size)
            continue;
        uint64_t size = stub_size(&header);
        *extent = (struct hr_extent){address - (address - header.sh_addr) % size, size, "", ""};
        const char *target = target_of_stub(extents, extent->start, size);
        if (target && *target) {
            g_autofree char *symbol = g_strconcat(target, "@plt", NULL);
            extent->symbol = g_string_chunk_insert_const(extents->text, symbol);
        }
        return true;
    }
    return false;
}

GArray *hr_starts_named(struct hr_extents *extents, const char *prefix) {
    GArray *starts = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; i < extents->symbols->len; i++) {
        const struct hr_extent *extent = &g_array_index(extents->symbols, struct symbol, i).extent;
        if (g_str_has_prefix(extent->symbol, prefix))
            g_array_append_vals(starts, &extent->start, 1);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(stub_sections); i++) {
        GElf_Shdr header;
        if (!hr_image_section(extents->image, stub_sections[i], &header) ||
            !hr_image_bytes(extents->image, header.sh_addr, header.sh_size))
            continue;
        uint64_t size = stub_size(&header);
        for (uint64_t stub = 0; stub < header.sh_size / size; stub++) {
            uint64_t start = header.sh_addr + stub * size;
            const char *target = target_of_stub(extents, start, size);
            if (target && g_str_has_prefix(target, prefix))
                g_array_append_val(starts, start);
        }
    }
    return starts;
}

/* .eh_frame_hdr as every linker writes it. Offsets count from its own address. */
struct unwind_index {
    uint8_t version, frames_encoding, count_encoding, entry_encoding;
    int32_t frames;
    uint32_t count;
    struct {
        int32_t function, description;
    } entries[];
};

static const struct unwind_index *find_unwind_index(const struct hr_image *image, uint64_t *base) {
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(image->elf, i, &header); i++) {
        if (header.p_type != PT_GNU_EH_FRAME || header.p_filesz < sizeof(struct unwind_index))
            continue;
        const void *bytes = hr_image_bytes(image, *base = header.p_vaddr, header.p_filesz);
        const struct unwind_index *index = (uintptr_t)bytes % sizeof(int32_t) ? NULL : bytes;
        if (index && index->version == 1 && (index->frames_encoding & 7) == DW_EH_PE_udata4 &&
            index->count_encoding == DW_EH_PE_udata4 &&
            index->entry_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) &&
            index->count <= (header.p_filesz - sizeof *index) / sizeof *index->entries)
            return index;
    }
    return NULL;
}

/* A frame description holds its function's start and size, in 4 bytes each or in 8 for the large
 * code model. The start that the index gave tells which. 0 for any other encoding. */
static uint64_t described_size(const struct hr_image *image, uint64_t description, uint64_t start) {
    uint64_t fields = description + 2 * sizeof(uint32_t);
    int64_t wide[2];
    int32_t narrow[2];
    const uint8_t *bytes = hr_image_bytes(image, fields, sizeof wide);
    if (bytes && fields + *(int64_t *)memcpy(wide, bytes, sizeof wide) == start)
        return wide[1];
    bytes = hr_image_bytes(image, fields, sizeof narrow);
    if (bytes && fields + *(int32_t *)memcpy(narrow, bytes, sizeof narrow) == start)
        return (uint32_t)narrow[1];
    return 0;
}

static bool find_frame(const struct hr_extents *extents, uint64_t address,
                       struct hr_extent *extent) {
    uint64_t base = 0;
    const struct unwind_index *index = find_unwind_index(extents->image, &base);
    size_t low = 0, high = index ? index->count : 0;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (base + index->entries[middle].function <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return false;
    uint64_t start = base + index->entries[low - 1].function;
    uint64_t size =
        described_size(extents->image, base + index->entries[low - 1].description, start);
    *extent = (struct hr_extent){start, size, "", ""};
    /* Assembly often has a name but no size. */
    size_t before = symbols_up_to(extents->symbols, start);
    const struct symbol *symbol =
        before ? &g_array_index(extents->symbols, struct symbol, before - 1) : NULL;
    if (symbol && symbol->extent.start == start && symbol->extent.size == 0)
        extent->symbol = symbol->extent.symbol;
    return address - start < size;
}

bool hr_extent_at(struct hr_extents *extents, uint64_t address, struct hr_extent *extent) {
    return find_symbol(extents->symbols, address, extent) || find_stub(extents, address, extent) ||
           find_frame(extents, address, extent);
}
