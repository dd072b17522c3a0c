/* Printing results as JSON. */
#ifndef HONE_TUNER_RESULTS_JSON_H
#define HONE_TUNER_RESULTS_JSON_H

#include <jansson.h>

/* format_print_json for {"results": […], …}. A result's `variants` may be packed (roll_pack); they
 * are printed as the array that they stand for, which is never whole in memory. */
void results_print_json(const json_t *document);

#endif
