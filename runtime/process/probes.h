/* The one place that names the runtime's probes. */
#ifndef HR_PROCESS_PROBES_H
#define HR_PROCESS_PROBES_H

void hr_add_own_probes(void);

#endif
