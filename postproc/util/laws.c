/* Both laws are linear in their terms, so they are fitted by least squares. Errors count relative
 * to the time, as noise grows with it. */
#include "postproc/util/laws.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_multifit.h>
#include <math.h>

static double basis(size_t term, double p) { return term == 0 ? 1 / p : term == 1 ? 1 : p - 1; }

struct solution {
    double terms[HR_USL], covariance[HR_USL][HR_USL];
    double squares;
};

/* Least squares on the terms whose bits are set in `used`; the others stay 0. */
static struct solution solve(unsigned used, const struct hr_timing *timings, size_t count) {
    size_t term_of[HR_USL], columns = 0;
    for (size_t term = 0; term < HR_USL; term++)
        if (used & 1U << term)
            term_of[columns++] = term;

    gsl_matrix *design = gsl_matrix_alloc(count, columns);
    gsl_matrix *covariance = gsl_matrix_alloc(columns, columns);
    gsl_vector *times = gsl_vector_alloc(count), *weights = gsl_vector_alloc(count);
    gsl_vector *terms = gsl_vector_alloc(columns);
    gsl_multifit_linear_workspace *workspace = gsl_multifit_linear_alloc(count, columns);
    for (size_t i = 0; i < count; i++) {
        const struct hr_series *time = &timings[i].time;
        gsl_vector_set(times, i, time->mean);
        gsl_vector_set(weights, i, (double)time->count / (time->mean * time->mean));
        for (size_t column = 0; column < columns; column++)
            gsl_matrix_set(design, i, column, basis(term_of[column], timings[i].p));
    }

    struct solution solution = {0};
    gsl_multifit_wlinear(design, weights, times, terms, covariance, &solution.squares, workspace);
    for (size_t a = 0; a < columns; a++) {
        solution.terms[term_of[a]] = gsl_vector_get(terms, a);
        for (size_t b = 0; b < columns; b++)
            solution.covariance[term_of[a]][term_of[b]] = gsl_matrix_get(covariance, a, b);
    }
    gsl_multifit_linear_free(workspace);
    gsl_vector_free(terms);
    gsl_vector_free(weights);
    gsl_vector_free(times);
    gsl_matrix_free(covariance);
    gsl_matrix_free(design);
    return solution;
}

/* A negative term would predict negative times. With three terms, every subset can be tried. */
static struct solution solve_not_negative(enum hr_law law, const struct hr_timing *timings,
                                          size_t count) {
    struct solution best = {.squares = INFINITY};
    for (unsigned used = 1; used < 1U << law; used++) {
        struct solution tried = solve(used, timings, count);
        const double *terms = tried.terms;
        bool allowed = terms[0] >= 0 && terms[1] >= 0 && terms[2] >= 0 && terms[0] + terms[1] > 0;
        if (allowed && tried.squares < best.squares - 1e-18)
            best = tried;
    }
    return best;
}

/* Sets the variance of a run and the quantile. Repeats sharpen the interval only while the curve
 * passes through their scatter: they cannot make a wrong law right. */
static void estimate_noise(struct hr_fit *fit, double misfit_squares,
                           const struct hr_timing *timings, size_t count) {
    double misfit_freedom = (double)(count - fit->law), repeat_freedom = 0, repeat_squares = 0;
    for (size_t i = 0; i < count; i++) {
        const struct hr_series *time = &timings[i].time;
        repeat_freedom += (double)(time->count - 1);
        repeat_squares += time->squares / (time->mean * time->mean);
    }
    if (repeat_squares > 0) {
        double ratio = misfit_squares / misfit_freedom / (repeat_squares / repeat_freedom);
        if (gsl_cdf_fdist_Q(ratio, misfit_freedom, repeat_freedom) > 0.05) {
            misfit_squares += repeat_squares;
            misfit_freedom += repeat_freedom;
        }
    }
    fit->run_variance = misfit_squares / misfit_freedom;
    fit->quantile = gsl_cdf_tdist_Pinv(0.975, misfit_freedom);
}

/* The variance of a weighted sum of the terms. */
static double variance_along(const struct hr_fit *fit, const double weights[HR_USL]) {
    double variance = 0;
    for (size_t a = 0; a < HR_USL; a++)
        for (size_t b = 0; b < HR_USL; b++)
            variance += weights[a] * fit->covariance[a][b] * weights[b];
    return fmax(variance, 0);
}

/* A term as a fraction of T, the sum of the first two, with its interval by the delta method. */
static struct hr_estimate fraction(const struct hr_fit *fit, size_t term, double most) {
    double whole = fit->terms[0] + fit->terms[1], value = fit->terms[term] / whole;
    double gradient[HR_USL] = {-value / whole, -value / whole, 0};
    gradient[term] += 1 / whole;
    double margin = fit->quantile * sqrt(variance_along(fit, gradient));
    return (struct hr_estimate){value, fmax(value - margin, 0), fmin(value + margin, most)};
}

size_t hr_points_needed(enum hr_law law) { return (size_t)law + 1; }

bool hr_fit_law(enum hr_law law, const struct hr_timing *timings, size_t count,
                struct hr_fit *fit) {
    if (count < hr_points_needed(law))
        return false;
    *fit = (struct hr_fit){.law = law};
    struct solution best = solve_not_negative(law, timings, count);
    estimate_noise(fit, best.squares, timings, count);

    /* A term held at 0 is still uncertain, so the covariance is that of the whole law. */
    struct solution whole = solve((1U << law) - 1, timings, count);
    for (size_t a = 0; a < HR_USL; a++) {
        fit->terms[a] = best.terms[a];
        for (size_t b = 0; b < HR_USL; b++)
            fit->covariance[a][b] = whole.covariance[a][b] * fit->run_variance;
    }
    fit->serial_fraction = fraction(fit, 1, 1);
    fit->coherency = fraction(fit, 2, INFINITY);

    double runs = 0;
    for (size_t i = 0; i < count; i++)
        runs += (double)timings[i].time.count;
    fit->misfit = sqrt(best.squares / runs);
    return true;
}

struct hr_estimate hr_fit_time(const struct hr_fit *fit, double p) {
    double at[HR_USL], time = 0;
    for (size_t term = 0; term < HR_USL; term++) {
        at[term] = basis(term, p);
        time += fit->terms[term] * at[term];
    }
    /* The interval is a factor, which keeps its lower end above 0. */
    double factor =
        exp(fit->quantile * sqrt(variance_along(fit, at) / (time * time) + fit->run_variance));
    return (struct hr_estimate){time, time / factor, time * factor};
}

/* The root of 1 / efficiency = 1 + s (p - 1) + k p (p - 1), in a form that allows k = 0. */
double hr_fit_reach(const struct hr_fit *fit, double efficiency) {
    double s = fit->serial_fraction.value, k = fit->coherency.value, loss = 1 / efficiency - 1;
    if (s + k == 0)
        return INFINITY;
    return 1 + 2 * loss / (s + k + sqrt((s + k) * (s + k) + 4 * k * loss));
}

double hr_fit_peak(const struct hr_fit *fit) {
    return fit->terms[2] > 0 ? fmax(sqrt(fit->terms[0] / fit->terms[2]), 1) : INFINITY;
}

double hr_karp_flatt(double speedup, double p) {
    return p > 1 ? (1 / speedup - 1 / p) / (1 - 1 / p) : NAN;
}
