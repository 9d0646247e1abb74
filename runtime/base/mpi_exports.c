#include "runtime/base/mpi_exports.h"

#include "runtime/base/dynamic.h"
#include "runtime/base/module_list.h"
#include "runtime/base/sanitizers.h"
#include "runtime/base/weak_references.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The loader's lock guards these. */
static const void *followed_symbols;
static bool is_loading = true;

static int find_protection(struct dl_phdr_info *module, size_t size, void *protection) {
    (void)size;
    if (hr_image_of(module).section != _DYNAMIC)
        return 0;
    const void *symbols = hr_dynamic_of(module).symbols;
    ElfW(Word) flags = hr_segment_at(module, (uintptr_t)symbols - module->dlpi_addr)->p_flags;
    *(int *)protection =
        PROT_READ | (flags & PF_W ? PROT_WRITE : 0) | (flags & PF_X ? PROT_EXEC : 0);
    return 1;
}

static bool is_in_any(const struct hr_dynamic *mpis, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (hr_definition(&mpis[i], name, NULL))
            return true;
    return false;
}

static void set_binding(const ElfW(Sym) * symbol, int binding) {
    if (symbol)
        HR_STORE(((ElfW(Sym) *)symbol)->st_info, ELF64_ST_INFO(binding, STT_FUNC));
}

/* The loader passes over a local symbol. */
static __attribute__((no_sanitize_address)) void follow(const struct hr_dynamic *mpis,
                                                        size_t count) {
    struct hr_dynamic ours = hr_dynamic_in(hr_own_image());
    const ElfW(Sym) *end = ours.symbols + hr_symbol_count(&ours);
    char *first_page = (char *)((uintptr_t)ours.symbols & -(uintptr_t)getpagesize());
    size_t bytes = (size_t)((const char *)end - first_page);
    int protection = PROT_READ;
    dl_iterate_phdr(find_protection, &protection);
    if (mprotect(first_page, bytes, protection | PROT_WRITE) != 0)
        return;
    for (const ElfW(Sym) *symbol = ours.symbols; symbol < end; symbol++) {
        const char *name = ours.names + symbol->st_name;
        if (symbol->st_shndx == SHN_UNDEF || strncmp(name, "PMPI", strlen("PMPI")) != 0)
            continue;
        int binding = is_in_any(mpis, count, name) ? STB_GLOBAL : STB_LOCAL;
        set_binding(symbol, binding);
        set_binding(hr_definition(&ours, name + 1, NULL), binding);
    }
    mprotect(first_page, bytes, protection);
}

/* A program may load several before it settles on one. */
struct loaded_mpis {
    struct hr_dynamic each[4];
    size_t count;
};

static int note_mpi(struct dl_phdr_info *module, size_t size, void *argument) {
    (void)size;
    struct loaded_mpis *mpis = argument;
    if (hr_defines(module, HR_MPI_LANDMARK))
        mpis->each[mpis->count++] = hr_dynamic_of(module);
    return mpis->count == HR_LENGTH(mpis->each);
}

static int follow_loaded_mpis(struct dl_phdr_info *first, size_t size, void *unused) {
    (void)first, (void)size, (void)unused;
    struct loaded_mpis mpis = {.count = 0};
    dl_iterate_phdr(note_mpi, &mpis);
    if (mpis.count && mpis.each[mpis.count - 1].symbols != followed_symbols) {
        followed_symbols = mpis.each[mpis.count - 1].symbols;
        follow(mpis.each, mpis.count);
        if (!is_loading)
            hr_clear_weak_references();
    }
    return 1;
}

void hr_export_as_mpi_does(void) {
    hr_sanitizer_look_away(true);
    hr_each_module(follow_loaded_mpis, NULL);
    hr_sanitizer_look_away(false);
}

static __attribute__((constructor)) void on_load(void) {
    int saved = errno;
    hr_sanitizer_trust_libc_calls(true);
    hr_export_as_mpi_does();
    hr_sanitizer_trust_libc_calls(false);
    is_loading = false;
    errno = saved;
}
