/* Write call paths for other tools. Each needs a document that hr_has_stacks accepts. */
#ifndef HR_POSTPROC_RENDER_EXPORTS_EXPORTS_H
#define HR_POSTPROC_RENDER_EXPORTS_EXPORTS_H

#include "postproc/render/exports/stacks.h"

#include <stdio.h>

/* A line for each stack, as flamegraph.pl reads it: "main;solve;dot 1500", in microseconds. */
void hr_render_folded(const struct hr_document *document, FILE *out);

/* speedscope's own JSON, with one sampled profile. */
void hr_render_speedscope(const struct hr_document *document, FILE *out);

/* pprof's protocol buffer, compressed with gzip. */
void hr_render_pprof(const struct hr_document *document, FILE *out);

#endif
