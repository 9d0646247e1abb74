/* Measures the clock and the bandwidths of the node that this program runs on. */
#ifndef HR_POSTPROC_LAUNCH_MEASURE_NODE_H
#define HR_POSTPROC_LAUNCH_MEASURE_NODE_H

#include "postproc/analysis/machine/rates.h"

/* Takes about three seconds, and saves the rates for reports to find. The node's bandwidth is NaN
 * unless this process may use all its cores. The caller clears `rates`, also after a failure. */
bool hr_measure_node(struct hr_machine_rates *rates, struct hr_error *error);

#endif
