/* Code that no ELF file describes, and that the runtime names itself: lines of Python, and
 * generated functions. Each source file is a module, and each line in it has a made-up address,
 * which goes wherever a real one does. Its offset is a hash of the name, so it is the same on all
 * ranks.
 *
 * The tables are bounded and take no lock. All but collecting is safe in a signal handler. */
#ifndef HR_NAMED_CODE_H
#define HR_NAMED_CODE_H

#include "runtime/code/modules.h"

enum { HR_MAX_NAMED_MODULES = 2048, HR_MAX_NAME = 512 };

/* The module's number and the offset lie below this bit, and no real address has it. */
#define HR_NAMED_BIT (UINT64_C(1) << 50)

HR_INLINE bool hr_is_named(uintptr_t address) { return address >> 48 == HR_NAMED_BIT >> 48; }

/* For an address from a stack. It may be garbage, which must not pass for a named one. */
HR_INLINE uintptr_t hr_as_native(uintptr_t address) { return hr_is_named(address) ? 0 : address; }

HR_INLINE uintptr_t hr_named_address(uint16_t module_number, uint32_t offset) {
    return HR_NAMED_BIT | (uintptr_t)module_number << 32 | offset;
}

HR_INLINE uint16_t hr_named_module_number(uintptr_t address) { return (uint16_t)(address >> 32); }

/* Maps the tables, as the first name would. False, with a note, if there is no memory. */
bool hr_named_code_prepare(void);

/* The address of a line of a function. Once the tables are full, that of unknown code in the file.
 */
uintptr_t hr_name_code(const char *file, const char *function, int first_line, int line);

/* The number of a module whose offsets the caller hands out itself, or 0. */
uint16_t hr_name_module(const char *name);

/* The address that stands for the whole function that holds a named one, or 0. */
uintptr_t hr_named_function_start(uintptr_t address);

/* For a number above HR_MAX_MODULES. It never counts as loaded, as it has no memory. */
const struct hr_loaded_module *hr_named_module(uint16_t number);

HR_INLINE enum hr_category hr_named_category(uintptr_t address) {
    return hr_named_module(hr_named_module_number(address))->category;
}

/* Adds to /modules and /named_code what /locations points into. */
void hr_named_code_collect(struct hr_profile *profile);

#endif
