#include "tuner/results/roll.h"

#include "base/field.h"
#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GROWTH = 1024 };

void roll_open(struct roll *roll, const struct space *space)
{
    *roll = (struct roll){
        .space = space,
        .positions = memory_new(space->count, sizeof *roll->positions),
        .strays = json_object(),
        .note_numbers = json_object(),
    };
}

void roll_clear(struct roll *roll)
{
    free(roll->marks);
    free(roll->reported);
    free(roll->positions);
    free((void *)roll->notes);
    json_decref(roll->strays);
    json_decref(roll->note_numbers);
    *roll = (struct roll){0};
}

/* One more than its position in `marks`, or 0. */
static size_t find(const struct roll *roll, const json_t *config)
{
    size_t index = space_find(roll->space, config);
    char *key = index == SPACE_NONE ? field_dump(config) : NULL;
    size_t position = key ? (size_t)field_integer(roll->strays, key) : roll->positions[index];
    free(key);
    return position;
}

const struct mark *roll_find(const struct roll *roll, const json_t *config)
{
    size_t position = find(roll, config);
    return position ? &roll->marks[position - 1] : NULL;
}

static struct mark *add(struct roll *roll, const json_t *config)
{
    if (roll->count == roll->room) {
        roll->room += GROWTH + roll->room / 4;
        roll->marks = memory_resize(roll->marks, roll->room, sizeof *roll->marks);
        roll->reported = memory_resize(roll->reported, roll->room, sizeof *roll->reported);
    }
    struct mark *mark = &roll->marks[roll->count++];
    size_t index = space_find(roll->space, config);
    *mark = (struct mark){.index = index == SPACE_NONE ? MARK_STRAY : (uint32_t)index};
    if (index == SPACE_NONE) {
        char *key = field_dump(config);
        json_object_set_new(roll->strays, key, json_integer((json_int_t)roll->count));
        free(key);
    } else {
        roll->positions[index] = (uint32_t)roll->count;
    }
    return mark;
}

/* What the mark holds is left as null, which keeps its place among the keys. */
static unsigned note_of(struct roll *roll, const struct mark *mark, const json_t *measurement)
{
    json_t *note = json_copy((json_t *)measurement);
    json_object_del(note, "identity");
    if (mark->time_s != 0) json_object_set_new(note, "time_s", json_null());
    if (mark->index != MARK_STRAY) json_object_set_new(note, "config", json_null());
    char *text = field_dump_with(note, JSON_COMPACT);
    if (!json_object_get(roll->note_numbers, text)) {
        size_t number = json_object_size(roll->note_numbers);
        json_object_set_new(roll->note_numbers, text, json_integer((json_int_t)number));
        roll->notes = memory_resize((void *)roll->notes, number + 1, sizeof *roll->notes);
        roll->notes[number] = json_object_iter_key(json_object_iter_at(roll->note_numbers, text));
    }
    unsigned number = (unsigned)field_integer(roll->note_numbers, text);
    free(text);
    json_decref(note);
    return number;
}

void roll_put(struct roll *roll, const json_t *measurement)
{
    const json_t *config = json_object_get(measurement, "config");
    const char *identity = field_text(measurement, "identity");
    size_t position = find(roll, config);
    struct mark *mark = position ? &roll->marks[position - 1] : add(roll, config);
    mark->time_s = field_number(measurement, "time_s");
    mark->identity = *identity ? digest_number(identity) : 0;
    mark->is_ok = field_is(measurement, "status", "ok");
    mark->note = note_of(roll, mark, measurement);
}

void roll_report(struct roll *roll, const json_t *config)
{
    uint32_t position = (uint32_t)find(roll, config) - 1;
    if (!roll->marks[position].is_reported) roll->reported[roll->reported_count++] = position;
    roll->marks[position].is_reported = true;
}

/* Takes over `config`, which is NULL if the note has it. */
static json_t *restore(const char *note, json_t *config, double time_s)
{
    json_t *measurement = memory_checked(json_loads(note, JSON_ALLOW_NUL, NULL));
    if (config) json_object_set_new(measurement, "config", config);
    if (time_s != 0) json_object_set_new(measurement, "time_s", json_real(time_s));
    return measurement;
}

json_t *roll_measurement(const struct roll *roll, const struct mark *mark)
{
    json_t *config = mark->index == MARK_STRAY ? NULL : space_config(roll->space, mark->index);
    return restore(roll->notes[mark->note], config, mark->time_s);
}

json_t *roll_config(const struct roll *roll, const struct mark *mark)
{
    if (mark->index != MARK_STRAY) return space_config(roll->space, mark->index);
    json_t *measurement = roll_measurement(roll, mark);
    json_t *config = json_incref(json_object_get(measurement, "config"));
    json_decref(measurement);
    return config;
}

/* Text, since it may go to another rank: for each mark its note, its configuration's code or -1,
 * and its time. */
json_t *roll_pack(const struct roll *roll)
{
    char *marks = NULL;
    size_t size = 0;
    FILE *text = memory_checked(open_memstream(&marks, &size));
    for (size_t i = 0; i < roll->reported_count; i++) {
        const struct mark *mark = &roll->marks[roll->reported[i]];
        int64_t code = mark->index == MARK_STRAY ? -1 : (int64_t)roll->space->codes[mark->index];
        (void)fprintf(text, "%d %" PRId64 " %a\n", mark->note, code, mark->time_s);
    }
    (void)fclose(text);
    json_t *packed =
        json_pack("{sO* so ss}", "parameters", roll->space ? roll->space->parameters : NULL,
                  "notes", field_keys(roll->note_numbers), "marks", marks);
    free(marks);
    return packed;
}

void roll_unpack(const json_t *packed, void (*visit)(const json_t *measurement, void *context),
                 void *context)
{
    const json_t *notes = json_object_get(packed, "notes");
    struct space *single = space_create(json_object_get(packed, "parameters"), &(uint64_t){0}, 1);
    for (char *at = (char *)field_text(packed, "marks"); *at; at++) {
        const char *note = json_string_value(json_array_get(notes, strtoul(at, &at, 10)));
        int64_t code = strtoll(at, &at, 10);
        single->codes[0] = (uint64_t)code;
        json_t *measurement =
            restore(note, code == -1 ? NULL : space_config(single, 0), strtod(at, &at));
        visit(measurement, context);
        json_decref(measurement);
    }
    space_destroy(single);
}
