#include "runtime/worker/stage.h"

#include "base/field.h"
#include "base/memory.h"
#include "base/random.h"
#include "runtime/cpu/limits.h"
#include "runtime/cpu/write_combined.h"
#include "runtime/worker/fill.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): `buffer` is declared here */
#define EACH_BUFFER(buffer, stage, scene_limit)                                                    \
    for (struct buffer *buffer = (stage)->scenes->buffers;                                         \
         buffer < (stage)->scenes->buffers + (scene_limit) * (stage)->argument_count; buffer++)
/* NOLINTEND(bugprone-macro-parentheses) */

enum { RESETS_PER_BUFFER = 3 };

static bool has_room(const char *what, double needed, size_t free_bytes, struct error *error)
{
    return needed <= (double)free_bytes ||
           FAIL(error, STATUS_USAGE,
                "the problem does not fit in memory: with the copies that verify it, it needs "
                "%.3g GiB of %s memory, and %.3g GiB is free",
                needed / 0x1p30, what, (double)free_bytes / 0x1p30);
}

static bool fits(const struct stage *stage, struct error *error)
{
    double on_device = 0;
    double on_host = 0;
    EACH_BUFFER (buffer, stage, stage->scene_count) {
        if (buffer->is_inherited) continue;
        double bytes = (double)buffer->count * (double)element_size(buffer->type);
        on_device += buffer_footprint(buffer);
        on_host += field_is(buffer->argument, "memory", "pinned") ? 2 * bytes : bytes;
    }
    const struct place *place = &stage->place;
    if (place->is_host) return has_room("host", on_device, limits_free_bytes(), error);
    return has_room("device", on_device, place->backend->free_bytes(place->device), error) &&
           has_room("host", on_host, limits_free_bytes(), error);
}

struct stage *stage_create(const struct place *place, json_t *workload, struct stage *earlier,
                           struct error *error)
{
    const json_t *cases = json_object_get(workload, "cases");
    size_t scenes = json_array_size(cases);
    size_t arguments = json_array_size(json_object_get(json_array_get(cases, 0), "args"));
    struct stage *stage = memory_new(1, sizeof *stage);
    *stage = (struct stage){
        .place = *place,
        .workload = json_incref(workload),
        .scenes = memory_new(scenes, sizeof *stage->scenes),
        .scene_count = scenes,
        .argument_count = arguments,
        .resets = memory_new(scenes * arguments * RESETS_PER_BUFFER, sizeof *stage->resets),
    };
    struct buffer *buffers = memory_new(scenes * arguments, sizeof *buffers);
    stage->scenes->buffers = buffers;
    for (size_t s = 0; s < scenes; s++) {
        struct scene *scene = &stage->scenes[s];
        scene->record = json_array_get(cases, s);
        scene->buffers = buffers + s * arguments;
        void *mix = json_object_iter(json_object_get(scene->record, "mix"));
        scene->word_sets = mix ? json_array_size(json_object_iter_value(mix)) : 1;
        scene->words = memory_new(scene->word_sets * arguments, sizeof *scene->words);
        for (size_t i = 0; i < arguments; i++)
            buffer_describe(&scene->buffers[i],
                            json_array_get(json_object_get(scene->record, "args"), i), s);
    }
    for (size_t i = 0; earlier && i < arguments && i < earlier->argument_count; i++)
        buffer_inherit(&buffers[i], &earlier->scenes->buffers[i]);
    stage_destroy(earlier);
    if (fits(stage, error)) return stage;
    stage_destroy(stage);
    return NULL;
}

void stage_destroy(struct stage *stage)
{
    if (!stage) return;
    EACH_BUFFER (buffer, stage, stage->scene_count) buffer_release(buffer, &stage->place);
    for (size_t s = 0; s < stage->scene_count; s++) free(stage->scenes[s].words);
    free(stage->scenes->buffers);
    free(stage->scenes);
    free(stage->resets);
    json_decref(stage->workload);
    free(stage);
}

size_t stage_position(const struct stage *stage, const char *name)
{
    size_t i = 0;
    while (i + 1 < stage->argument_count &&
           !field_is(stage->scenes->buffers[i].argument, "name", name))
        i++;
    return i;
}

static uint64_t word_of(const struct stage *stage, const struct scene *scene, size_t position,
                        bool on_host)
{
    const struct buffer *buffer = &scene->buffers[position];
    if (json_object_get(buffer->argument, "alias"))
        buffer = &scene->buffers[stage_position(stage, field_text(buffer->argument, "alias"))];
    if (buffer->role != ROLE_NONE)
        return (uintptr_t)(on_host ? buffer->host.data : buffer->device.data);
    const json_t *value = json_object_get(buffer->argument, "value");
    if (json_is_integer(value) && !element_is_float(buffer->type))
        return (uint64_t)json_integer_value(value);
    uint64_t word = 0;
    element_set(buffer->type, &word, 0, json_number_value(value));
    return word;
}

/* The first set is the case itself. A mix is only ever timed, so its first values can give way. */
static void write_words(const struct stage *stage, struct scene *scene, bool on_host)
{
    const json_t *mix = json_object_get(scene->record, "mix");
    for (size_t i = 0; i < stage->argument_count; i++) {
        uint64_t word = word_of(stage, scene, i, on_host);
        const json_t *values = json_object_get(mix, field_text(scene->buffers[i].argument, "name"));
        for (size_t set = 0; set < scene->word_sets; set++)
            scene->words[set * stage->argument_count + i] =
                values && set ? (uint64_t)json_integer_value(json_array_get(values, set)) : word;
    }
}

bool stage_fill(struct stage *stage, struct error *error)
{
    size_t most_pad = (size_t)field_integer(stage->workload, "most_pad");
    size_t slack = 0;
    EACH_BUFFER (buffer, stage, stage->scene_count) {
        size_t number = (size_t)(buffer - stage->scenes->buffers);
        if (!buffer_fill(buffer, &stage->place, number < stage->argument_count ? slack : 0,
                         random_at(0, number), error))
            return false;
        if (buffer->role != ROLE_NONE) slack += most_pad;
    }
    return true;
}

static void drive_scene(const struct stage *stage, const struct scene *scene, drive_function *drive,
                        void *entry)
{
    uint64_t *words = memory_new(stage->argument_count, sizeof *words);
    for (size_t i = 0; i < stage->argument_count; i++) words[i] = word_of(stage, scene, i, true);
    drive(entry, words, 1, 1);
    free(words);
}

void stage_drive(const struct stage *stage, drive_function *drive, void *entry)
{
    for (size_t s = 0; s < stage->scene_count; s++)
        drive_scene(stage, &stage->scenes[s], drive, entry);
}

/* Copies a scene's outputs from a GPU to the host, or back. */
static enum outcome carry_outputs(const struct stage *stage, const struct scene *scene,
                                  bool to_host, struct error *error)
{
    const struct place *place = &stage->place;
    enum outcome outcome = OUTCOME_OK;
    for (size_t i = 0; !place->is_host && outcome == OUTCOME_OK && i < stage->argument_count; i++) {
        const struct buffer *buffer = &scene->buffers[i];
        char *host = buffer->host.data;
        char *device = buffer->device.data;
        if (buffer->role != ROLE_OUTPUT && buffer->role != ROLE_INOUT) continue;
        outcome = to_host
                      ? place->backend->download(place->device, host, device, buffer->bytes, error)
                      : place->backend->upload(place->device, device, host, buffer->bytes, error);
    }
    return outcome;
}

enum outcome stage_settle(struct stage *stage, size_t scenes, struct error *error)
{
    for (const struct scene *scene = stage->scenes; scene < stage->scenes + scenes; scene++) {
        if (!field_flag(scene->record, "racy")) continue;
        enum outcome outcome = carry_outputs(stage, scene, true, error);
        if (outcome != OUTCOME_OK) return outcome;
        drive_scene(stage, scene, stage->drive, stage->settle);
        outcome = carry_outputs(stage, scene, false, error);
        if (outcome != OUTCOME_OK) return outcome;
    }
    return OUTCOME_OK;
}

bool stage_send(struct stage *stage, struct error *error)
{
    EACH_BUFFER (buffer, stage, stage->scene_count)
        if (!buffer_send(buffer, &stage->place, error)) return false;
    for (size_t s = 0; s < stage->scene_count; s++) write_words(stage, &stage->scenes[s], false);
    return true;
}

bool stage_fetch(struct stage *stage, struct error *error)
{
    for (size_t s = 0; s < stage->scene_count; s++)
        if (carry_outputs(stage, &stage->scenes[s], true, error) != OUTCOME_OK) return false;
    return true;
}

bool stage_seal(struct stage *stage, struct error *error)
{
    EACH_BUFFER (buffer, stage, stage->scene_count) {
        const json_t *answer = json_object_get(buffer->argument, "answer");
        if (answer &&
            !fill_elements(buffer->host.data, buffer->type, buffer->count, answer, 0, error))
            return false;
    }
    /* An answer that is all poison would let a variant that does nothing pass. */
    size_t outputs = 0;
    size_t unwritten = 0;
    const char *name = "";
    EACH_BUFFER (buffer, stage, stage->scene_count) {
        if ((buffer->role != ROLE_OUTPUT && buffer->role != ROLE_INOUT) || !buffer->count) continue;
        outputs++;
        if (!buffer_is_all_nan(buffer)) continue;
        unwritten++;
        name = field_text(buffer->argument, "name");
    }
    if (unwritten > 0 && (unwritten == outputs || stage->scene_count == 1))
        return FAIL(error, STATUS_USAGE,
                    "nothing can be verified, as the right answer for %s is all NaN: it is never "
                    "written, or it is read first and should be declared with hone.inout",
                    name);
    EACH_BUFFER (buffer, stage, stage->scene_count) {
        size_t scene = (size_t)(buffer - stage->scenes->buffers) / stage->argument_count;
        if (!buffer_seal(buffer, &stage->place, field_flag(stage->scenes[scene].record, "racy"),
                         error))
            return false;
    }
    return true;
}

json_t *stage_findings(const struct stage *stage)
{
    json_t *findings = json_object();
    /* Such a buffer starts with a page of canary. */
    EACH_BUFFER (buffer, stage, 1)
        if (field_is(buffer->argument, "memory", WRITE_COMBINED))
            json_object_set_new(findings, "write_combined",
                                write_combined_test(buffer->device.start));
    return findings;
}

void stage_pad(struct stage *stage, size_t pad)
{
    if (pad == stage->pad) return;
    size_t shift = 0;
    EACH_BUFFER (buffer, stage, 1) {
        if (buffer->role == ROLE_NONE) continue;
        buffer_shift(buffer, shift);
        shift += pad;
    }
    stage->pad = pad;
    write_words(stage, stage->scenes, false);
}

enum outcome stage_prime(struct stage *stage, size_t scenes, unsigned primings, struct error *error)
{
    static const unsigned needs[] = {
        [ROLE_OUTPUT] = PRIME_POISON, [ROLE_INOUT] = PRIME_RESTORE, [ROLE_SCRATCH] = PRIME_CLEAR};
    size_t count = 0;
    EACH_BUFFER (buffer, stage, scenes) {
        if (primings & needs[buffer->role])
            stage->resets[count++] = (struct reset){buffer->device.data, buffer->pristine,
                                                    buffer->bytes, buffer->poison};
        if (primings & PRIME_CLEAR && needs[buffer->role]) {
            buffer_canaries(buffer, &stage->resets[count]);
            count += 2;
        }
    }
    if (count == 0) return OUTCOME_OK;
    return stage->place.backend->reset(stage->place.device, stage->resets, count, error);
}

enum outcome stage_evict(struct stage *stage, struct error *error)
{
    size_t count = 0;
    EACH_BUFFER (buffer, stage, 1)
        if (buffer->role != ROLE_NONE)
            stage->resets[count++] = (struct reset){buffer->device.data, .bytes = buffer->bytes};
    return stage->place.backend->evict(stage->place.device, stage->resets, count, error);
}

bool stage_explain(const struct stage *stage, const char *address, char *text, size_t size)
{
    EACH_BUFFER (buffer, stage, stage->scene_count) {
        const struct region *host = &buffer->host;
        if (!host->start || address < host->start - BUFFER_GUARD_BYTES ||
            address >= host->start + host->size + BUFFER_GUARD_BYTES)
            continue;
        const struct scene *scene =
            &stage->scenes[(size_t)(buffer - stage->scenes->buffers) / stage->argument_count];
        bool inside = address >= host->data && address < host->data + buffer->bytes;
        double element = floor((double)(address - host->data) / (double)element_size(buffer->type));
        (void)snprintf(text, size, "%s %s[%.0f], of %zu elements (%s)",
                       inside ? "wrote to the input" : "went out of bounds at",
                       field_text(buffer->argument, "name"), element, buffer->count,
                       field_text(scene->record, "label"));
        return inside;
    }
    return false;
}
