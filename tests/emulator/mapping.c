/* CUDA's virtual memory calls. A range is reserved, then mapped, and faults until it is given
 * access. A handle is only its size, and pages are small, so that some buffers outgrow one. */
#include "tests/emulator/emulator.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { GRANULE_BYTES = 1 << 16, READ_WRITE = 3 };

struct range {
    struct range *next;
    char *start;
    size_t reserved_bytes, mapped_bytes;
};

static struct range *ranges;

static struct range *range_at(const void *start)
{
    struct range *range = ranges;
    while (range && range->start != start) range = range->next;
    return range;
}

static enum status granularity(size_t *bytes)
{
    *bytes = GRANULE_BYTES;
    return SUCCESS;
}

static enum status create(size_t *handle, size_t bytes)
{
    *handle = bytes;
    return bytes % GRANULE_BYTES ? INVALID_VALUE : queue_fault();
}

static enum status reserve(void **start, size_t bytes)
{
    *start = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (*start == MAP_FAILED) return OUT_OF_MEMORY;
    struct range *range = malloc(sizeof *range);
    if (!range) abort();
    *range = (struct range){ranges, *start, bytes, 0};
    ranges = range;
    return SUCCESS;
}

static enum status map(void *start, size_t bytes, size_t offset, size_t handle)
{
    struct range *range = range_at(start);
    if (!range || range->mapped_bytes || offset || bytes != handle || bytes > range->reserved_bytes)
        return INVALID_VALUE;
    range->mapped_bytes = bytes;
    return SUCCESS;
}

/* An access is a location's kind and number, then what it may do. */
static enum status set_access(void *start, size_t bytes, const int *access)
{
    const struct range *range = range_at(start);
    if (!range || bytes != range->mapped_bytes || access[2] != READ_WRITE) return INVALID_VALUE;
    memory_adopt(start, bytes, MEMORY_MAPPED);
    return SUCCESS;
}

EXPORT_AS(cuMemGetAllocationGranularity, granularity);
EXPORT_AS(cuMemCreate, create);
EXPORT_AS(cuMemAddressReserve, reserve);
EXPORT_AS(cuMemMap, map);
EXPORT_AS(cuMemSetAccess, set_access);
