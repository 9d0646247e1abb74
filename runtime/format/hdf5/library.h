/* HDF5 as it is without the user's settings for it. A profile is always one native file, whichever
 * connector and driver they choose for the program's own. */
#ifndef HR_FORMAT_LIBRARY_H
#define HR_FORMAT_LIBRARY_H

#include <hdf5.h>

/* Comes before any call that would start the library. */
void hr_start_hdf5(void);

/* A list of file access properties, which the caller closes. */
hid_t hr_native_access(void);

#endif
