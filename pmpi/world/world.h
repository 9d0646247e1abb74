/* The calls that start, pause and end the measurement. */
#ifndef HR_PMPI_WORLD_H
#define HR_PMPI_WORLD_H

#include "pmpi/entries.h"

/* Takes over the forwarders. */
void hr_attach_world(const struct hr_attachment *attachment);

#endif
