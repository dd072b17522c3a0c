#include "tuner/results/json.h"

#include "tuner/format.h"
#include "tuner/results/roll.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No string holds a line break, so this can only be a key of a result. */
static const char OPENING[] = "\n      \"variants\": [";
static const char GAP[] = "\n      \"variants\": true";

static void print_variant(const json_t *measurement, void *context)
{
    size_t *printed = context;
    char *text = format_json(measurement);
    if ((*printed)++ > 0) putchar(',');
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) printf("\n        %s", line);
    free(text);
}

void results_print_json(const json_t *document)
{
    json_t *outline = json_copy((json_t *)document);
    json_t *results = json_array();
    json_t *rolls = json_array();
    size_t i = 0;
    json_t *result = NULL;
    json_array_foreach (json_object_get(document, "results"), i, result) {
        json_t *copy = json_copy(result);
        json_t *variants = json_object_get(result, "variants");
        if (json_is_object(variants)) {
            json_array_append(rolls, variants);
            json_object_set_new(copy, "variants", json_true());
        }
        json_array_append_new(results, copy);
    }
    json_object_set_new(outline, "results", results);

    char *text = format_json(outline);
    const char *rest = text;
    for (i = 0; i < json_array_size(rolls); i++) {
        const char *gap = strstr(rest, GAP);
        size_t printed = 0;
        printf("%.*s%s", (int)(gap - rest), rest, OPENING);
        roll_unpack(json_array_get(rolls, i), print_variant, &printed);
        fputs(printed ? "\n      ]" : "]", stdout);
        rest = gap + strlen(GAP);
    }
    puts(rest);
    free(text);
    json_decref(rolls);
    json_decref(outline);
}
