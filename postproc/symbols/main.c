/* headroom-resolve: reads a packed profile on standard input and writes it out resolved. It is a
 * process of its own so that neither its libraries nor its faults reach the profiled program. */
#include "postproc/symbols/resolve.h"
#include "runtime/format/controls.h"
#include "runtime/format/pack.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>

static GByteArray *read_input(void) {
    GByteArray *input = g_byte_array_new();
    uint8_t block[1 << 16];
    for (size_t size = 0; (size = fread(block, 1, sizeof block, stdin)) > 0;)
        g_byte_array_append(input, block, size);
    return input;
}

static bool resolve(struct hr_profile *profile, struct hr_error *error) {
    g_autoptr(GByteArray) input = read_input();
    if (!hr_unpack(input->data, input->len, profile, error))
        return false;
    hr_resolve_own_job(profile);
    size_t size = 0;
    g_autofree void *output = profile->out_of_memory ? NULL : hr_pack(profile, true, &size);
    if (!output)
        return hr_fail(error, "out of memory");
    if (fwrite(output, 1, size, stdout) != size || fflush(stdout) != 0)
        return hr_fail(error, "cannot write the result: %s", strerror(errno));
    return true;
}

int main(void) {
    struct hr_profile profile = {0};
    struct hr_error error;
    bool resolved = resolve(&profile, &error);
    if (!resolved) {
        hr_mask_controls(error.message);
        fprintf(stderr, "headroom-resolve: %s\n", error.message);
    }
    hr_profile_free(&profile);
    return resolved ? 0 : 2;
}
