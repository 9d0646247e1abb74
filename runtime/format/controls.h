/* Keeps names from steering a terminal, where there is no GLib. */
#ifndef HR_FORMAT_CONTROLS_H
#define HR_FORMAT_CONTROLS_H

/* Puts '?' in place of each control character, each character that ends a line or changes the
 * direction of text, and each byte that is not UTF-8. Safe in a signal handler. */
void hr_mask_controls(char *text);

#endif
