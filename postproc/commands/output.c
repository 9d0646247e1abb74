#include "postproc/commands/cli.h"
#include "postproc/util/paths.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool keep_only_table(struct hr_document *document, const char *key, struct hr_error *error) {
    GPtrArray *sections = document->sections;
    for (size_t i = sections->len; i-- > 0;)
        if (((struct hr_section *)sections->pdata[i])->text_only)
            g_ptr_array_remove_index(sections, i);
    g_autofree const char **keys = g_new0(const char *, sections->len + 1);
    for (size_t i = 0; i < sections->len; i++)
        keys[i] = ((struct hr_section *)sections->pdata[i])->key;
    int chosen = hr_choose("table", key, keys, error);
    if (chosen < 0)
        return false;
    g_ptr_array_set_size(sections, chosen + 1);
    g_ptr_array_remove_range(sections, 0, chosen);
    struct hr_section *table = sections->pdata[0];
    table->data_only = table->abridging.in_json = false;
    return true;
}

bool hr_output_write(const struct hr_output *output, struct hr_document *document,
                     struct hr_error *error) {
    if (output->table && !keep_only_table(document, output->table, error))
        return false;
    if (output->format->accepts && !output->format->accepts(document, error))
        return false;
    bool to_file = output->path && strcmp(output->path, "-") != 0;
    const char *name = to_file ? output->path : "the output";
    if (to_file && hr_is_hdf5(name))
        return hr_fail(error, "%s is a profile or other HDF5 file, so -o will not replace it",
                       name);
    if (!to_file && output->format->is_binary && isatty(STDOUT_FILENO))
        return hr_fail(error, "%s is a binary format: name a file with -o", output->format->name);
    FILE *out = to_file ? fopen(name, "w") : stdout;
    if (!out)
        return hr_fail(error, "cannot write %s: %s", name, g_strerror(errno));
    document->show_all = output->all;
    output->format->write(document, out);
    bool failed = ferror(out);
    failed |= (to_file ? fclose(out) : fflush(out)) != 0;
    return failed ? hr_fail(error, "cannot write %s: %s", name, g_strerror(errno)) : true;
}
