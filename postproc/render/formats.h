/* The formats that a document can be written in. */
#ifndef HR_POSTPROC_RENDER_FORMATS_H
#define HR_POSTPROC_RENDER_FORMATS_H

#include "postproc/document/document.h"
#include "runtime/format/error.h"

#include <stdio.h>

struct hr_format {
    const char *name;   /* For --format, and as the ending of a file. */
    const char *ending; /* Another ending that its files go by, or NULL. */
    /* The caller checks the stream for errors. */
    void (*write)(const struct hr_document *document, FILE *out);
    bool is_for_terminal; /* It is read from the top, so it gets a selection of the views. */
    bool draws;           /* It has pictures, which need tables of their own. */
    bool is_binary;
    bool has_one_table; /* So views that take long are of no use to it. */
    /* An export is made from one view, which `needs` names. Otherwise both are NULL. */
    const char *needs;
    bool (*accepts)(const struct hr_document *document, struct hr_error *error);
};

/* It starts with the default, and ends with {0}. */
extern const struct hr_format hr_formats[];

#endif
