#include "runtime/worker/inspect.h"

#include "base/field.h"
#include "base/memory.h"
#include "runtime/cpu/write_combined.h"

#include <stdlib.h>
#include <string.h>

enum { CHECKS_PER_BUFFER = 3 };

struct inspection {
    const struct buffer *buffers;
    struct check *checks;
    size_t *owners; /* the number of each check's buffer, counted over all scenes */
    uint64_t *findings;
    size_t count;
};

static void add(struct inspection *inspection, size_t owner, struct check check)
{
    if (check.count == 0) return;
    check.uncached = field_is(inspection->buffers[owner].argument, "memory", WRITE_COMBINED);
    inspection->owners[inspection->count] = owner;
    inspection->checks[inspection->count++] = check;
}

static enum outcome perform(const struct stage *stage, size_t scenes, bool digests_only,
                            struct inspection *inspection, struct error *error)
{
    size_t buffers = scenes * stage->argument_count;
    *inspection = (struct inspection){
        .buffers = stage->scenes->buffers,
        .checks = memory_new(buffers * CHECKS_PER_BUFFER, sizeof *inspection->checks),
        .owners = memory_new(buffers * CHECKS_PER_BUFFER, sizeof *inspection->owners),
        .findings = memory_new(buffers * CHECKS_PER_BUFFER, sizeof *inspection->findings),
    };
    for (size_t i = 0; i < buffers; i++) {
        const struct buffer *buffer = &stage->scenes->buffers[i];
        /* The host's copy of an input is read-only, so a write to one faults at once. */
        if (buffer->role == ROLE_INPUT && buffer->is_apart)
            add(inspection, i,
                (struct check){CHECK_DIGEST, .actual = buffer->device.start,
                               .count = buffer->device.size});
        if (buffer->is_digested)
            add(inspection, i,
                (struct check){CHECK_DIGEST, .actual = buffer->device.data,
                               .count = buffer->bytes});
        if (digests_only || buffer->role == ROLE_INPUT || buffer->role == ROLE_NONE) continue;

        struct reset canaries[2];
        buffer_canaries(buffer, canaries);
        for (size_t side = 0; side < 2; side++)
            add(inspection, i,
                (struct check){CHECK_BYTE, .actual = canaries[side].to,
                               .count = canaries[side].bytes, .byte = BUFFER_CANARY});
        if (buffer->expected)
            add(inspection, i,
                (struct check){CHECK_CLOSE, buffer->type, buffer->device.data, buffer->expected,
                               buffer->count, field_number(buffer->argument, "rtol"),
                               .atol = buffer->atol});
    }
    if (inspection->count == 0) return OUTCOME_OK;
    return stage->place.backend->check(stage->place.device, inspection->checks, inspection->count,
                                       inspection->findings, error);
}

static void clear(struct inspection *inspection)
{
    free(inspection->checks);
    free(inspection->owners);
    free(inspection->findings);
}

bool inspect_remember(struct stage *stage, struct error *error)
{
    struct inspection inspection;
    enum outcome outcome = perform(stage, stage->scene_count, true, &inspection, error);
    for (size_t i = 0; i < inspection.count; i++)
        stage->scenes->buffers[inspection.owners[i]].digest = inspection.findings[i];
    clear(&inspection);
    return outcome == OUTCOME_OK;
}

static void describe_element(const struct place *place, const struct buffer *buffer, size_t index,
                             struct error *error)
{
    size_t size = element_size(buffer->type);
    uint64_t actual = 0;
    uint64_t expected = 0;
    uint64_t poison = 0;
    memset(&poison, buffer->poison, size);
    place->backend->download(place->device, &actual, buffer->device.data + index * size, size,
                             error);
    place->backend->download(place->device, &expected, (char *)buffer->expected + index * size,
                             size, error);
    const char *name = field_text(buffer->argument, "name");
    int digits = size == 8 ? 17 : 10;
    if (buffer->role == ROLE_OUTPUT && actual == poison)
        error_set(error, STATUS_FAILED, "%s[%zu] was never written, and should be %.*g", name,
                  index, digits, element_get(buffer->type, &expected, 0));
    else if (buffer->role == ROLE_OUTPUT && expected == poison)
        error_set(error, STATUS_FAILED, "%s[%zu] was written, and should be left alone", name,
                  index);
    else
        error_set(error, STATUS_FAILED, "%s[%zu] is %.*g, and should be %.*g", name, index, digits,
                  element_get(buffer->type, &actual, 0), digits,
                  element_get(buffer->type, &expected, 0));
}

static void describe(const struct stage *stage, size_t owner, const struct check *check,
                     size_t index, struct error *error)
{
    const struct buffer *buffer = &stage->scenes->buffers[owner];
    const char *name = field_text(buffer->argument, "name");
    if (check->kind == CHECK_DIGEST && buffer->is_digested)
        error_set(error, STATUS_FAILED, "the digest of %s is not that of the right answer", name);
    else if (check->kind == CHECK_DIGEST)
        error_set(error, STATUS_FAILED, "wrote to the input %s, or just beside it", name);
    else if (check->kind == CHECK_CLOSE)
        describe_element(&stage->place, buffer, index, error);
    else if (check->actual == buffer->device.start)
        error_set(error, STATUS_FAILED, "wrote out of bounds, %zu bytes before the start of %s",
                  (size_t)check->count - index, name);
    else
        error_set(error, STATUS_FAILED, "wrote out of bounds at %s[%zu], of %zu elements", name,
                  buffer->count + index / element_size(buffer->type), buffer->count);
    const char *label = field_text(stage->scenes[owner / stage->argument_count].record, "label");
    if (*label) error_set(error, STATUS_FAILED, "%s (%s)", error->text, label);
}

enum outcome inspect_scenes(const struct stage *stage, size_t scenes, enum finding *finding,
                            struct error *error)
{
    struct inspection inspection;
    enum outcome outcome = perform(stage, scenes, false, &inspection, error);
    *finding = FINDING_RIGHT;
    for (size_t i = 0; outcome == OUTCOME_OK && i < inspection.count; i++) {
        const struct check *check = &inspection.checks[i];
        size_t owner = inspection.owners[i];
        const struct buffer *buffer = &stage->scenes->buffers[owner];
        uint64_t right = check->kind == CHECK_DIGEST ? buffer->digest : CHECK_PASSED;
        enum finding fault = buffer->role == ROLE_INPUT ? FINDING_SPOILED : FINDING_WRONG;
        if (inspection.findings[i] == right || fault <= *finding) continue;
        *finding = fault;
        describe(stage, owner, check, inspection.findings[i], error);
    }
    clear(&inspection);
    return outcome;
}
