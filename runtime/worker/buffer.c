#include "runtime/worker/buffer.h"

#include "base/field.h"
#include "base/memory.h"
#include "runtime/cpu/numa.h"
#include "runtime/cpu/team.h"
#include "runtime/worker/fill.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { DEVICE_CANARY_BYTES = 4096, DEVICE_ALIGNMENT = 256, MAGNITUDE_SAMPLES = 16384 };

void buffer_describe(struct buffer *buffer, const json_t *argument, size_t case_number)
{
    static const char *const roles[] = {"scalar", "input", "output", "inout", "scratch"};
    *buffer = (struct buffer){
        .argument = argument,
        .type = element_type_named(field_text(argument, "type")),
    };
    if (json_object_get(argument, "alias")) return;
    for (size_t role = 0; role < COUNT_OF(roles); role++)
        if (field_is(argument, "role", roles[role])) buffer->role = (enum role)role;
    buffer->count = (size_t)field_integer(argument, "count");
    buffer->bytes = buffer->count * element_size(buffer->type);
    buffer->is_digested = buffer->role == ROLE_OUTPUT && field_flag(argument, "digested");
    /* All ones is a NaN. Any integer may be the right answer, so that poison differs by case. */
    if (buffer->role == ROLE_OUTPUT)
        buffer->poison =
            element_is_float(buffer->type) ? 0xff : (unsigned char)(0xa5 + 0x3b * case_number);
}

void buffer_inherit(struct buffer *buffer, struct buffer *earlier)
{
    const json_t *argument = buffer->argument;
    if (!field_flag(argument, "lasting") || !earlier->device.start ||
        !json_equal(argument, earlier->argument))
        return;
    *buffer = *earlier;
    buffer->argument = argument;
    buffer->is_inherited = true;
    earlier->host = earlier->device = (struct region){0};
}

double buffer_footprint(const struct buffer *buffer)
{
    static const int copies[] = {
        [ROLE_INPUT] = 1, [ROLE_OUTPUT] = 2, [ROLE_INOUT] = 3, [ROLE_SCRATCH] = 1};
    return (copies[buffer->role] - buffer->is_digested) *
           ((double)buffer->count * (double)element_size(buffer->type) +
            field_number(buffer->argument, "offset"));
}

static size_t home_of(const struct buffer *buffer)
{
    return field_flag(buffer->argument, "at_end")
               ? buffer->host.size - buffer->bytes
               : (size_t)field_integer(buffer->argument, "offset");
}

void buffer_canaries(const struct buffer *buffer, struct reset *resets)
{
    const struct region *region = &buffer->device;
    size_t before = (size_t)(region->data - region->start);
    size_t after = region->size - before - buffer->bytes;
    resets[0] = (struct reset){.to = region->start, .bytes = before, .byte = BUFFER_CANARY};
    resets[1] = (struct reset){region->data + buffer->bytes, .bytes = after, .byte = BUFFER_CANARY};
}

bool buffer_fill(struct buffer *buffer, const struct place *place, size_t slack, uint64_t seed,
                 struct error *error)
{
    if (buffer->role == ROLE_NONE || buffer->is_inherited) return true;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t used = (size_t)field_integer(buffer->argument, "offset") + buffer->bytes + slack;
    size_t size = (used + page - 1) / page * page;
    char *mapping = mmap(NULL, size + 2 * (size_t)BUFFER_GUARD_BYTES, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping != MAP_FAILED)
        buffer->host = (struct region){.start = mapping + BUFFER_GUARD_BYTES, .size = size};
    if (mapping == MAP_FAILED || mprotect(buffer->host.start, size, PROT_READ | PROT_WRITE) != 0)
        return FAIL(error, STATUS_FAILED, "cannot allocate %zu bytes for %s: %s", size,
                    field_text(buffer->argument, "name"), strerror(errno));
    buffer->host.data = buffer->host.start + home_of(buffer);
    buffer->is_apart = !place->is_host || json_object_get(buffer->argument, "memory");
    /* Memory that is timed gets the pages that an application's would. */
    if (buffer->is_apart) madvise(buffer->host.start, size, MADV_HUGEPAGE);
    if (json_object_get(buffer->argument, "node") &&
        !numa_bind(buffer->host.start, size, (size_t)field_integer(buffer->argument, "node"),
                   error))
        return false;

    if (buffer->role == ROLE_INPUT || buffer->role == ROLE_INOUT)
        return fill_elements(buffer->host.data, buffer->type, buffer->count,
                             json_object_get(buffer->argument, "fill"), seed, error);
    struct reset blank = {.to = buffer->host.data, .bytes = buffer->bytes, .byte = buffer->poison};
    return backend_cpu.reset(NULL, &blank, 1, error) == OUTCOME_OK;
}

static void protect_input(const struct buffer *buffer, int access)
{
    if (buffer->role == ROLE_INPUT) mprotect(buffer->host.start, buffer->host.size, access);
}

/* A copy of the host's data on the device, which on a CPU no stray write can change. */
static bool keep_copy(const struct buffer *buffer, const struct place *place, void **copy,
                      struct error *error)
{
    *copy = place->backend->allocate(place->device, "", buffer->bytes + 1, error);
    if (!*copy || place->backend->upload(place->device, *copy, buffer->host.data, buffer->bytes,
                                         error) != OUTCOME_OK)
        return false;
    if (place->is_host) mprotect(*copy, buffer->bytes, PROT_READ);
    return true;
}

/* One that is `at_end` and is read lies against unmapped memory, where the device has some to give.
 * All others keep both canaries, which tell where a stray write went. */
static bool allocate_apart(struct buffer *buffer, const struct place *place, struct error *error)
{
    struct region *region = &buffer->device;
    bool at_end = field_flag(buffer->argument, "at_end");
    size_t before =
        DEVICE_CANARY_BYTES + (at_end ? -buffer->bytes % DEVICE_ALIGNMENT
                                      : (size_t)field_integer(buffer->argument, "offset"));
    region->size = before + buffer->bytes;
    const char *memory = field_text(buffer->argument, "memory");
    if (at_end && !*memory && buffer->role != ROLE_OUTPUT)
        region->start =
            place->backend->allocate(place->device, MEMORY_GUARDED, region->size, error);
    if (region->start) {
        buffer->is_guarded = true;
    } else {
        region->size += DEVICE_CANARY_BYTES;
        region->start = place->backend->allocate(place->device, memory, region->size, error);
    }
    if (region->start) region->data = region->start + before;
    return region->start != NULL;
}

bool buffer_send(struct buffer *buffer, const struct place *place, struct error *error)
{
    if (buffer->role == ROLE_NONE || buffer->is_inherited) return true;
    const struct backend *backend = place->backend;
    struct region *region = &buffer->device;
    if (!buffer->is_apart)
        *region = buffer->host;
    else if (!allocate_apart(buffer, place, error))
        return false;
    struct reset canaries[2];
    buffer_canaries(buffer, canaries);
    if (buffer->role == ROLE_INPUT &&
        (backend->reset(place->device, canaries, 2, error) != OUTCOME_OK ||
         (buffer->is_apart && backend->upload(place->device, region->data, buffer->host.data,
                                              buffer->bytes, error) != OUTCOME_OK)))
        return false;
    protect_input(buffer, PROT_READ);
    return buffer->role != ROLE_INOUT || keep_copy(buffer, place, &buffer->pristine, error);
}

static double mean_magnitude(const struct buffer *buffer)
{
    double sum = 0;
    double finite = 0;
    /* An odd stride does not keep to one column of a matrix. */
    for (size_t i = 0; i < buffer->count; i += buffer->count / MAGNITUDE_SAMPLES | 1) {
        double value = element_get(buffer->type, buffer->host.data, i);
        if (!isfinite(value)) continue;
        sum += fabs(value);
        finite++;
    }
    return finite > 0 ? sum / finite : 0;
}

bool buffer_is_all_nan(const struct buffer *buffer)
{
    for (size_t i = 0; i < buffer->count; i++)
        if (!isnan(element_get(buffer->type, buffer->host.data, i))) return false;
    return buffer->count > 0;
}

static void release_host(struct buffer *buffer)
{
    if (buffer->host.start)
        munmap(buffer->host.start - BUFFER_GUARD_BYTES,
               buffer->host.size + 2 * (size_t)BUFFER_GUARD_BYTES);
    buffer->host = (struct region){0};
}

bool buffer_seal(struct buffer *buffer, const struct place *place, bool keeps_host,
                 struct error *error)
{
    if (buffer->is_digested) {
        if (buffer->is_apart &&
            place->backend->upload(place->device, buffer->device.data, buffer->host.data,
                                   buffer->bytes, error) != OUTCOME_OK)
            return false;
    } else if (buffer->role == ROLE_OUTPUT || buffer->role == ROLE_INOUT) {
        double scaled = field_number(buffer->argument, "stol");
        buffer->atol = field_number(buffer->argument, "atol") +
                       (scaled > 0 ? scaled * mean_magnitude(buffer) : 0);
        if (!keep_copy(buffer, place, &buffer->expected, error)) return false;
    }
    if (buffer->is_apart && !keeps_host && !field_flag(buffer->argument, "lasting"))
        release_host(buffer);
    return true;
}

void buffer_release(struct buffer *buffer, const struct place *place)
{
    const struct backend *backend = place->backend;
    if (buffer->pristine) backend->release(place->device, "", buffer->pristine, buffer->bytes + 1);
    if (buffer->expected) backend->release(place->device, "", buffer->expected, buffer->bytes + 1);
    if (buffer->device.start && buffer->is_apart)
        backend->release(place->device,
                         buffer->is_guarded ? MEMORY_GUARDED
                                            : field_text(buffer->argument, "memory"),
                         buffer->device.start, buffer->device.size);
    release_host(buffer);
}

void buffer_shift(struct buffer *buffer, size_t shift)
{
    char *data = buffer->host.start + home_of(buffer) + shift;
    if (data == buffer->host.data) return;
    protect_input(buffer, PROT_READ | PROT_WRITE);
    memmove(data, buffer->host.data, buffer->bytes);
    buffer->host.data = buffer->device.data = data;
    struct reset canaries[2];
    buffer_canaries(buffer, canaries);
    backend_cpu.reset(NULL, canaries, 2, NULL);
    protect_input(buffer, PROT_READ);
}
