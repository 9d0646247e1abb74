/* Laws of scaling, fitted to the time that a fixed amount of work takes on p times the threads:
 *
 *   time(p) = T * ((1 - s) / p + s + k * (p - 1))
 *
 * s is the serial fraction and k the coherency cost. Amdahl's law has k = 0; the universal
 * scalability law has both. */
#ifndef HR_POSTPROC_UTIL_LAWS_H
#define HR_POSTPROC_UTIL_LAWS_H

#include "postproc/util/series.h"

#include <stdbool.h>

/* The value of each is its number of terms. */
enum hr_law { HR_AMDAHL = 2, HR_USL = 3 };

struct hr_timing {
    double p;
    struct hr_series time; /* Not empty, and above 0. */
};

/* A value with its 95% interval. */
struct hr_estimate {
    double value, low, high;
};

struct hr_fit {
    enum hr_law law;
    struct hr_estimate serial_fraction, coherency;
    double misfit; /* Root mean square of the points' relative distances from the curve. */

    double terms[HR_USL];              /* Factors of 1 / p, 1 and p - 1. */
    double covariance[HR_USL][HR_USL]; /* Of those. */
    double run_variance;               /* Of one run about the curve, relative to its time. */
    double quantile;                   /* Student's, for 95%. */
};

/* A law needs one more point than it has terms, or nothing would be left to check it by. */
size_t hr_points_needed(enum hr_law law);

/* Fits timings with distinct p. False if they are too few. */
bool hr_fit_law(enum hr_law law, const struct hr_timing *timings, size_t count, struct hr_fit *fit);

/* The time of one new run, if the law holds there. */
struct hr_estimate hr_fit_time(const struct hr_fit *fit, double p);

/* The p at which the efficiency has fallen to the one given; infinity if it never does. */
double hr_fit_reach(const struct hr_fit *fit, double efficiency);

/* The p with the shortest time; infinity without a coherency cost. */
double hr_fit_peak(const struct hr_fit *fit);

/* The serial fraction that would explain one speedup. NaN at p = 1. */
double hr_karp_flatt(double speedup, double p);

#endif
