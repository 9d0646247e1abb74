/* Estimates how many iterations a loop runs each time. */
#include "postproc/analysis/loops/observed/track.h"

/* A sample is as likely in one iteration as in another, so the iterations left are half the trip
 * count on average. If that fits a count that never changes, their maximum is far more exact. */
static double from_iterations_left(double mean, double most, double count) {
    double doubled = 2 * mean - 1, error = most / sqrt(3 * count);
    if (doubled < most - 2.5 * error)
        return doubled;
    /* The maximum falls short by one part in `count`. Under 1%, it is as likely to be exact. */
    return count >= 100 ? most : floor(most + (most - 1) / count);
}

double hr_trip_count(const struct hr_loop_sample *const *samples, size_t count) {
    double exact = 0, trips = 0, bounded = 0, left = 0, most_left = 0;
    for (size_t i = 0; i < count; i++) {
        if (samples[i]->trips > 0) {
            exact++;
            trips += (double)samples[i]->trips;
        }
        if (samples[i]->left > 0) {
            bounded++;
            left += (double)samples[i]->left;
            most_left = fmax(most_left, (double)samples[i]->left);
        }
    }
    if (exact > 0 && 2 * exact > bounded)
        return trips / exact;
    return bounded >= HR_ENOUGH_SAMPLES ? from_iterations_left(left / bounded, most_left, bounded)
                                        : NAN;
}
