/* Finds the libraries that candidates preload. */
#ifndef HR_POSTPROC_LAUNCH_TUNE_LIBRARIES_H
#define HR_POSTPROC_LAUNCH_TUNE_LIBRARIES_H

/* `wanted` is alternatives between bars, each a name for the loader to look up or a path with
 * wildcards. Gives the absolute path of the first that can be preloaded, or NULL. The caller frees
 * it. */
char *hr_find_library(const char *wanted);

#endif
