#include "postproc/symbols/image.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

/* Does not block if the name has become a pipe. */
static int open_file(const char *path) { return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); }

static bool has_build_id(Elf *elf, const char *wanted) {
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    g_autoptr(GString) found = g_string_new("");
    for (ssize_t i = 0; i < size; i++)
        g_string_append_printf(found, "%02x", ((const uint8_t *)bytes)[i]);
    return strcmp(found->str, wanted) == 0;
}

static bool is_debug_file(int fd, const char *build_id, GElf_Word checksum) {
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    size_t size = 0;
    const char *bytes = elf_rawfile(elf, &size);
    bool matches = bytes && (*build_id ? has_build_id(elf, build_id)
                                       : crc32_z(0, (const Bytef *)bytes, size) == checksum);
    elf_end(elf);
    return matches;
}

/* The places that gdb looks in. */
static GPtrArray *debug_file_candidates(const struct hr_module *module, const char *link) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    if (strlen(module->build_id) > 2)
        g_ptr_array_add(paths, g_strdup_printf(DEBUG_ROOT "/.build-id/%.2s/%s.debug",
                                               module->build_id, module->build_id + 2));
    if (link) {
        g_autofree char *folder = g_path_get_dirname(module->path);
        g_ptr_array_add(paths, g_build_filename(folder, ".debug", link, NULL));
        g_ptr_array_add(paths, g_build_filename(DEBUG_ROOT, folder, link, NULL));
        g_ptr_array_add(paths, g_build_filename(folder, link, NULL));
    }
    return paths;
}

/* In place of elfutils' own search, which may wait for a debuginfod server. */
static int find_debug_file(Dwfl_Module *contents G_GNUC_UNUSED, void **user_data,
                           const char *name G_GNUC_UNUSED, Dwarf_Addr base G_GNUC_UNUSED,
                           const char *file G_GNUC_UNUSED, const char *link, GElf_Word checksum,
                           char **found) {
    struct hr_image *image = *user_data;
    if (image->debug_file_sought) /* A second request is for a dwz file, which libdw finds. */
        return -1;
    image->debug_file_sought = true;
    g_autoptr(GPtrArray) paths = debug_file_candidates(image->module, link);
    for (unsigned i = 0; i < paths->len; i++) {
        int fd = open_file(paths->pdata[i]);
        if (fd < 0)
            continue;
        if (is_debug_file(fd, image->module->build_id, checksum)) {
            *found = strdup(paths->pdata[i]);
            return fd;
        }
        close(fd);
    }
    return -1;
}

/* The vDSO is in no file, but every process under one kernel has the same. */
static int open_own_vdso(void) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    int fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (fd >= 0 &&
        write(fd, header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

static bool has_size_and_time(int fd, const struct hr_module *module) {
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_size == module->file_bytes &&
           status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec ==
               module->file_time_ns;
}

bool hr_image_open(struct hr_image *image, const struct hr_module *module, struct hr_error *error) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_debug_file,
                                             .section_address = dwfl_offline_section_address};
    *image = (struct hr_image){.module = module, .session = dwfl_begin(&callbacks)};
    int fd = strcmp(module->path, "[vdso]") == 0 ? open_own_vdso() : open_file(module->path);
    if (fd < 0)
        return hr_fail(error, "it cannot be opened (%s)", strerror(errno));
    bool looks_the_same = has_size_and_time(fd, module);
    image->contents = dwfl_report_elf(image->session, module->path, module->path, fd, 0, true);
    if (!image->contents) {
        close(fd);
        return hr_fail(error, "it cannot be read (%s)", dwfl_errmsg(-1));
    }
    dwfl_report_end(image->session, NULL, NULL);
    void **user_data = NULL;
    dwfl_module_info(image->contents, &user_data, NULL, NULL, NULL, NULL, NULL, NULL);
    *user_data = image;
    GElf_Addr bias = 0;
    image->elf = dwfl_module_getelf(image->contents, &bias);
    if (!image->elf ||
        !(*module->build_id ? has_build_id(image->elf, module->build_id) : looks_the_same))
        return hr_fail(error, "it has changed since it was loaded");
    return true;
}

void hr_image_close(struct hr_image *image) { dwfl_end(image->session); }

bool hr_image_segment(const struct hr_image *image, uint64_t address, struct hr_segment *segment) {
    size_t file_size = 0;
    const uint8_t *file = (const uint8_t *)elf_rawfile(image->elf, &file_size);
    GElf_Phdr header;
    for (int i = 0; file && gelf_getphdr(image->elf, i, &header); i++)
        if (header.p_type == PT_LOAD && address - header.p_vaddr < header.p_filesz &&
            header.p_offset <= file_size && header.p_filesz <= file_size - header.p_offset) {
            *segment = (struct hr_segment){file + header.p_offset, header.p_vaddr, header.p_filesz};
            return true;
        }
    return false;
}

const uint8_t *hr_image_bytes(const struct hr_image *image, uint64_t address, uint64_t size) {
    struct hr_segment segment;
    if (!hr_image_segment(image, address, &segment) ||
        size > segment.size - (address - segment.start))
        return NULL;
    return segment.bytes + (address - segment.start);
}

Elf_Scn *hr_image_section(const struct hr_image *image, const char *name, GElf_Shdr *header) {
    size_t names = 0;
    elf_getshdrstrndx(image->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
        if (gelf_getshdr(section, header) &&
            g_strcmp0(elf_strptr(image->elf, names, header->sh_name), name) == 0)
            return section;
    return NULL;
}

static GPtrArray *section_strings(const struct hr_image *image, const char *name) {
    GPtrArray *strings = g_ptr_array_new_with_free_func(g_free);
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(hr_image_section(image, name, &header), NULL);
    for (size_t at = 0; data && data->d_buf && at < data->d_size; at++) {
        const char *text = (const char *)data->d_buf + at;
        size_t length = strnlen(text, data->d_size - at);
        if (length > 0 && !memmem(text, length, "Linker: ", 8) && !memmem(text, length, "mold ", 5))
            g_ptr_array_add(strings, g_strndup(text, length));
        at += length;
    }
    return strings;
}

char *hr_image_compiler(const struct hr_image *image) {
    /* -frecord-gcc-switches leaves the flags, but not which code each set of them belongs to. */
    g_autoptr(GPtrArray) commands = section_strings(image, ".GCC.command.line");
    if (commands->len == 1)
        return g_strdup(commands->pdata[0]);
    /* The system's start-up files put a GCC first, whatever built the rest. */
    g_autoptr(GPtrArray) comments = section_strings(image, ".comment");
    for (unsigned i = 0; i < comments->len; i++)
        if (!g_str_has_prefix(comments->pdata[i], "GCC: ") || i == comments->len - 1)
            return g_strdup(comments->pdata[i]);
    return g_strdup("");
}
