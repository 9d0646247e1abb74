/* The file behind a module, once it is known to be the one that ran, with its debug file. */
#ifndef HR_POSTPROC_SYMBOLS_IMAGE_H
#define HR_POSTPROC_SYMBOLS_IMAGE_H

#include "runtime/format/profile.h"

#include <elfutils/libdwfl.h>

/* All addresses are virtual addresses of the ELF file. */
struct hr_image {
    const struct hr_module *module;
    Dwfl *session;
    Dwfl_Module *contents;
    Elf *elf;
    bool debug_file_sought;
};

/* Fails if the file is gone or has changed. `image` must not move, and is closed even then. */
bool hr_image_open(struct hr_image *image, const struct hr_module *module, struct hr_error *error);
void hr_image_close(struct hr_image *image);

/* A loadable segment as the file holds it. The image owns the bytes. */
struct hr_segment {
    const uint8_t *bytes;
    uint64_t start, size;
};

bool hr_image_segment(const struct hr_image *image, uint64_t address, struct hr_segment *segment);

/* The bytes at an address, or NULL unless the file holds them all. */
const uint8_t *hr_image_bytes(const struct hr_image *image, uint64_t address, uint64_t size);

/* The section of that name with its header, or NULL. */
Elf_Scn *hr_image_section(const struct hr_image *image, const char *name, GElf_Shdr *header);

/* What the file says of its compiler outside the debug information, or "". The caller frees it. */
char *hr_image_compiler(const struct hr_image *image);

#endif
