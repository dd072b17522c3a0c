#include "tuner/search/surrogate/fit.h"

#include "base/memory.h"
#include "base/order.h"
#include "tuner/search/settings.h"

#include <math.h>
#include <stdlib.h>

static const double USUAL_AMPLITUDE = 1;
static const double USUAL_NOISE = 0.01;
static const double LEAST_NOISE = 1e-3; /* keeps the shortlist's single precision sound */
static const double LOG_DEVIATION = 0.7;
static const double NOISE_LOG_DEVIATION = 1;

/* One setting under resilient propagation, which needs only the sign of a slope. */
struct climber {
    double slope; /* of the log likelihood, by the setting's logarithm */
    double last_direction, step;
};

struct covariance fit_usual_covariance(const struct features *features)
{
    float *weights = memory_new(features->coordinate_count, sizeof *weights);
    for (size_t i = 0; i < features->coordinate_count; i++)
        weights[i] = features->coordinates[i].usual_weight;
    return (struct covariance){features, USUAL_AMPLITUDE, USUAL_NOISE, weights};
}

static void add_scaled(double *restrict sum, double scale, const double *restrict terms,
                       size_t count)
{
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t lane = 0; lane < 4; lane++) sum[i + lane] += scale * terms[i + lane];
    for (; i < count; i++) sum[i] += scale * terms[i];
}

/* The lower half of the covariance matrix's inverse, for the caller to free. */
static double *invert(const struct gaussian *process)
{
    size_t count = process->count;
    double *root = memory_new(count * count, sizeof *root); /* the factor's inverse */
    double *inverse = memory_new(count * count, sizeof *inverse);
    for (size_t row = 0; row < count; row++) {
        const double *factor = process->factor[row];
        double *entries = root + row * count;
        entries[row] = 1 / factor[row];
        for (size_t above = 0; above < row; above++)
            add_scaled(entries, -factor[above] / factor[row], root + above * count, above + 1);
        for (size_t column = 0; column <= row; column++)
            add_scaled(inverse + column * count, entries[column], entries, column + 1);
    }
    free(root);
    return inverse;
}

/* Each slope is half the trace of (pulls * pulls' - inverse) * the matrix's derivative. */
static void find_slopes(const struct gaussian *process, const double *merits,
                        struct climber *weights, struct climber *amplitude, struct climber *noise)
{
    const struct covariance *covariance = process->covariance;
    double pulls[GAUSSIAN_MOST_POINTS];
    gaussian_solve(process, merits, pulls);
    double *inverse = invert(process);
    for (size_t row = 0; row < process->count; row++) {
        const double *inverse_row = inverse + row * process->count;
        double own_misfit = (pulls[row] * pulls[row] - inverse_row[row]) / 2;
        amplitude->slope += own_misfit * covariance->amplitude;
        noise->slope += own_misfit * covariance->noise;

        const float *point = gaussian_point(process, row);
        for (size_t column = 0; column < row; column++) {
            double misfit =
                (pulls[row] * pulls[column] - inverse_row[column]) * covariance->amplitude;
            float distance = gaussian_distance(process, row, column);
            amplitude->slope += misfit * gaussian_likeness(distance);
            double by_distance = misfit * gaussian_likeness_slope(distance);
            const float *other = gaussian_point(process, column);
            for (size_t i = 0; i < covariance->features->coordinate_count; i++)
                weights[i].slope +=
                    by_distance * gaussian_gap(point[i], other[i], covariance->weights[i]);
        }
    }
    free(inverse);
}

/* The setting after one step. The step grows while the direction holds, and halves at a turn. */
static double climb(struct climber *climber, double setting, double usual, double log_deviation)
{
    double slope = climber->slope - log(setting / usual) / (log_deviation * log_deviation);
    double direction = ORDER_OF(slope, 0);
    if (climber->last_direction == 0)
        climber->step = 0.3;
    else
        climber->step *= direction == climber->last_direction ? 1.2 : 0.5;
    climber->last_direction = direction;
    climber->slope = 0;
    return setting * exp(direction * climber->step);
}

void fit_covariance(struct covariance *covariance, struct gaussian *process, const double *merits)
{
    const struct features *features = covariance->features;
    struct climber *weights = memory_new(features->coordinate_count, sizeof *weights);
    struct climber amplitude = {0};
    struct climber noise = {0};
    for (int step = 0; step < MODEL_FIT_STEPS; step++) {
        find_slopes(process, merits, weights, &amplitude, &noise);
        for (size_t i = 0; i < features->coordinate_count; i++)
            covariance->weights[i] =
                (float)climb(&weights[i], covariance->weights[i],
                             features->coordinates[i].usual_weight, LOG_DEVIATION);
        covariance->amplitude =
            climb(&amplitude, covariance->amplitude, USUAL_AMPLITUDE, LOG_DEVIATION);
        covariance->noise =
            fmax(climb(&noise, covariance->noise, USUAL_NOISE, NOISE_LOG_DEVIATION), LEAST_NOISE);
        gaussian_refactor(process);
    }
    free(weights);
}
