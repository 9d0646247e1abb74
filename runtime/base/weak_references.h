/* Corrects what the loader has made of weak references. */
#ifndef HR_WEAK_REFERENCES_H
#define HR_WEAK_REFERENCES_H

#include <stdbool.h>

/* A program may ask through a weak reference whether there is an MPI or an OpenMP runtime, or one
 * of their functions, and the loader binds that to our entry point. Where there is no function
 * behind ours, this sets the reference to null, as the loader would have left it. Runs at load. */
void hr_clear_weak_references(void);

/* An MPI plugin needs no library, or the loader might bring a second MPI, and so its references to
 * MPI are weak. They stay null if the program keeps MPI out of the global scope, as Python does.
 * This binds those of the module that holds `inside` to the MPI that holds `library`. Returns the
 * name of a required symbol that is missing, or NULL. The caller is as for hr_each_module. */
const char *hr_bind_to_mpi(const void *inside, const void *library,
                           bool (*is_required)(const char *name));

#endif
