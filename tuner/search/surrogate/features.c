#include "tuner/search/surrogate/features.h"

#include "base/memory.h"
#include "base/order.h"
#include "tuner/search/settings.h"

#include <math.h>
#include <stdlib.h>

enum { TREND_CONSTANT, TREND_ROUNDNESS, FIRST_PRIOR_TREND };

/* The usual weights, which fitting soon moves. */
static const float SWITCH_WEIGHT = 0.3F; /* the identity of one of two values */
static const float IDENTITY_WEIGHT = 0.15F;
static const float ORDER_WEIGHT = 0.6F;
static const float ROUNDNESS_WEIGHT = 0.3F;
static const float EVENNESS_WEIGHT = 0.15F;

static float *add_coordinate(struct features *features, size_t parameter, float usual_weight,
                             bool is_roundness)
{
    float *by_digit = memory_new(features->space->radices[parameter], sizeof *by_digit);
    features->coordinates = memory_resize(features->coordinates, features->coordinate_count + 1,
                                          sizeof *features->coordinates);
    features->coordinates[features->coordinate_count++] =
        (struct coordinate){parameter, by_digit, usual_weight, is_roundness};
    return by_digit;
}

/* Any two different values are unlike. */
static void add_identity(struct features *features, size_t parameter, size_t count)
{
    float *identity =
        add_coordinate(features, parameter, count == 2 ? SWITCH_WEIGHT : IDENTITY_WEIGHT, false);
    for (size_t digit = 0; digit < count; digit++) identity[digit] = (float)digit;
}

struct numbered {
    double value;
    size_t digit;
};

static int compare_values(const void *left, const void *right)
{
    const struct numbered *first = left;
    const struct numbered *second = right;
    if (first->value != second->value) return first->value > second->value ? 1 : -1;
    return ORDER_OF(first->digit, second->digit);
}

/* Numbers near in order are alike. Order, not size: whoever listed them chose the fitting scale. */
static void add_order(struct features *features, size_t parameter, const json_t *values)
{
    size_t count = json_array_size(values);
    struct numbered *sorted = memory_new(count, sizeof *sorted);
    for (size_t digit = 0; digit < count; digit++)
        sorted[digit] = (struct numbered){json_number_value(json_array_get(values, digit)), digit};
    qsort(sorted, count, sizeof *sorted, compare_values);
    float *order = add_coordinate(features, parameter, ORDER_WEIGHT, false);
    for (size_t rank = 0; rank < count; rank++)
        order[sorted[rank].digit] = (float)rank / (float)(count - 1);
    free(sorted);
}

/* Hardware comes in powers of two. Where not all of the integers are such, those that are are
 * alike, and so are those that two divides equally often. */
static void add_alignment(struct features *features, size_t parameter, const json_t *values)
{
    size_t count = json_array_size(values);
    size_t ragged_count = 0;
    int fewest_twos = 64;
    int most_twos = 0;
    for (size_t digit = 0; digit < count; digit++) {
        json_int_t value = json_integer_value(json_array_get(values, digit));
        if (value <= 0) continue;
        int twos = __builtin_ctzll((uint64_t)value);
        ragged_count += value >> twos != 1;
        if (twos < fewest_twos) fewest_twos = twos;
        if (twos > most_twos) most_twos = twos;
    }
    if (ragged_count == 0 || fewest_twos == most_twos) return;

    float *roundness = add_coordinate(features, parameter, ROUNDNESS_WEIGHT, true);
    float *evenness = add_coordinate(features, parameter, EVENNESS_WEIGHT, false);
    for (size_t digit = 0; digit < count; digit++) {
        json_int_t value = json_integer_value(json_array_get(values, digit));
        int twos = value > 0 ? __builtin_ctzll((uint64_t)value) : fewest_twos;
        roundness[digit] = value <= 0 || value >> twos == 1 ? 1 : 0;
        evenness[digit] = (float)(twos - fewest_twos) / (float)(most_twos - fewest_twos);
    }
}

static bool all_numbers(const json_t *values)
{
    for (size_t digit = 0; digit < json_array_size(values); digit++)
        if (!json_is_number(json_array_get(values, digit))) return false;
    return true;
}

struct features *features_create(const struct space *space)
{
    struct features *features = memory_new(1, sizeof *features);
    features->space = space;
    for (size_t parameter = 0; parameter < space->parameter_count; parameter++) {
        const json_t *values = space_values(space, parameter);
        size_t count = space->radices[parameter];
        if (count > 1) add_identity(features, parameter, count);
        if (count > 2 && all_numbers(values)) {
            add_order(features, parameter, values);
            if (MODEL_SEES_ALIGNMENT) add_alignment(features, parameter, values);
        }
    }
    features->trend_count = FIRST_PRIOR_TREND;
    features->trends = memory_new(features->trend_count, sizeof *features->trends);
    features->trends[TREND_CONSTANT] = (struct trend){.variance = 1};
    features->trends[TREND_ROUNDNESS] = (struct trend){.mean = (float)MODEL_HEAD_START};
    return features;
}

void features_destroy(struct features *features)
{
    if (!features) return;
    for (size_t i = 0; i < features->coordinate_count; i++) free(features->coordinates[i].by_digit);
    for (size_t i = 0; i < features->prior_count; i++) prior_destroy(features->priors[i]);
    free(features->coordinates);
    free(features->trends);
    free((void *)features->priors);
    free(features);
}

void features_add_prior(struct features *features, struct prior *prior)
{
    /* The priors share one slope. It is uncertain enough that measurements can turn it round. */
    const struct trend shared = {.mean = 0.7F, .variance = 0.2F};
    features->priors =
        memory_resize((void *)features->priors, features->prior_count + 1, sizeof(struct prior *));
    features->priors[features->prior_count++] = prior;
    features->trends =
        memory_resize(features->trends, ++features->trend_count, sizeof *features->trends);

    double total_weight = 0;
    for (size_t i = 0; i < features->prior_count; i++) total_weight += features->priors[i]->weight;
    for (size_t i = 0; i < features->prior_count; i++) {
        float share = (float)(features->priors[i]->weight / fmax(total_weight, 1));
        features->trends[FIRST_PRIOR_TREND + i] =
            (struct trend){share * shared.mean, share * shared.variance};
    }
}

void features_describe(const struct features *features, size_t index, float *point, size_t stride)
{
    float roundness = 0;
    for (size_t i = 0; i < features->coordinate_count; i++) {
        const struct coordinate *coordinate = &features->coordinates[i];
        float value =
            coordinate->by_digit[space_digit(features->space, index, coordinate->parameter)];
        point[i * stride] = value;
        if (coordinate->is_roundness) roundness += value - 1;
    }
    float *trends = point + features->coordinate_count * stride;
    trends[TREND_CONSTANT * stride] = 1;
    trends[TREND_ROUNDNESS * stride] = roundness;
    for (size_t i = 0; i < features->prior_count; i++)
        trends[(FIRST_PRIOR_TREND + i) * stride] = (float)prior_score(features->priors[i], index);
}
