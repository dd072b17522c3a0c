#include "runtime/worker/calls.h"

#include "base/field.h"
#include "base/memory.h"

#include <limits.h>
#include <stdlib.h>

/* An extent too large for the launch API becomes 0, which it refuses. */
static void read_extents(const json_t *record, const char *key, unsigned *extents)
{
    for (size_t axis = 0; axis < 3; axis++) {
        const json_t *value = json_array_get(json_object_get(record, key), axis);
        double extent = value ? json_number_value(value) : 1;
        extents[axis] = extent >= 0 && extent <= UINT_MAX ? (unsigned)extent : 0;
    }
}

static void *address_of(const struct stage *stage, const struct scene *scene, const char *name)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the word also resolves an alias */
    return *name ? (void *)(uintptr_t)scene->words[stage_position(stage, name)] : NULL;
}

/* `chosen` has room for the step's own arguments. */
static bool bind_step(const struct binding *binding, const struct scene *scene,
                      const json_t *record, struct step *step, uint64_t *chosen,
                      struct error *error)
{
    const struct stage *stage = binding->stage;
    step->word_sets = 1;
    if (json_object_get(record, "gap"))
        step->gap = field_is(record, "gap", "overlapped") ? GAP_OVERLAPPED : GAP_COUNTED;
    if (field_is(record, "op", "copy") || field_is(record, "op", "set")) {
        step->kind = field_is(record, "op", "copy") ? STEP_COPY : STEP_SET;
        step->library = (struct reset){address_of(stage, scene, field_text(record, "to")),
                                       address_of(stage, scene, field_text(record, "from")),
                                       (size_t)field_integer(record, "bytes"),
                                       (unsigned char)field_integer(record, "byte")};
        return true;
    }
    const json_t *names = json_object_get(record, "args");
    for (size_t i = 0; i < json_array_size(names); i++)
        chosen[i] =
            scene->words[stage_position(stage, json_string_value(json_array_get(names, i)))];
    step->words = names ? chosen : scene->words;
    step->word_count = names ? json_array_size(names) : stage->argument_count;
    read_extents(record, "grid", step->grid);
    read_extents(record, "block", step->block);
    step->shared_bytes = (unsigned)field_integer(record, "shared_bytes");
    size_t position = json_object_get(record, "entry") ? field_integer(record, "entry") - 1 : 0;
    step->entry =
        modules_entry(binding->modules, binding->module, binding->member, position, error);
    return step->entry != NULL;
}

struct call *calls_create(const struct binding *binding, const json_t *records, struct error *error)
{
    const struct stage *stage = binding->stage;
    struct call *calls = memory_new(stage->scene_count, sizeof *calls);
    bool bound = true;
    for (size_t s = 0; bound && s < stage->scene_count; s++) {
        const json_t *list = json_array_get(records, s);
        size_t count = records ? json_array_size(list) : 1;
        size_t words = 0;
        for (size_t i = 0; i < count; i++)
            words += json_array_size(json_object_get(json_array_get(list, i), "args"));
        /* One block: the steps, then their words. */
        struct step *steps = memory_new(1, count * sizeof *steps + words * sizeof(uint64_t));
        uint64_t *chosen = (uint64_t *)(steps + count);
        calls[s] = (struct call){steps, count, binding->drive,
                                 binding->threads > 0 ? binding->threads : 1};
        for (size_t i = 0; bound && i < count; i++) {
            const json_t *record = json_array_get(list, i);
            bound = bind_step(binding, &stage->scenes[s], record, &steps[i], chosen, error);
            chosen += json_array_size(json_object_get(record, "args"));
        }
    }
    if (bound) return calls;
    calls_destroy(calls, stage);
    return NULL;
}

void calls_destroy(struct call *calls, const struct stage *stage)
{
    for (size_t s = 0; calls && s < stage->scene_count; s++) free((void *)calls[s].steps);
    free(calls);
}
