/* Takes the place of the files that need Zydis, in a build with -DHEADROOM_LOOPS=OFF. */
#include "postproc/isa/isa.h"

const bool hr_isa_has_decoder = false;

bool hr_isa_decode(const uint8_t *bytes, G_GNUC_UNUSED size_t size, uint64_t offset,
                   struct hr_instruction *out) {
    *out = (struct hr_instruction){
        .offset = offset, .bytes = bytes, .length = 1, .transfer = HR_STOPS};
    return false;
}

/* The rest take decoded instructions, of which there are none. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */
bool hr_isa_switch_table(const struct hr_instruction *code, size_t count, size_t jump,
                         uint64_t *table, int *entries) {
    abort();
}
void hr_isa_write(GString *text, const struct hr_instruction *instruction) { abort(); }
void hr_isa_write_resized(GString *text, const struct hr_instruction *instruction, int bits) {
    abort();
}
void hr_isa_write_arithmetic(GString *text, const struct hr_instruction *instruction) { abort(); }
void hr_isa_write_load(GString *text, const struct hr_instruction *instruction) { abort(); }
void hr_isa_write_clear(GString *text, int vector_register) { abort(); }
/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
