/* The lines of `headroom doctor` on the settings that are in force, and on a site's tree. */
#ifndef HR_DOCTOR_SETTINGS_H
#define HR_DOCTOR_SETTINGS_H

void hr_check_settings(void);

#endif
