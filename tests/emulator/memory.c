/* Device and pinned memory. An allocation is aligned as a GPU's is and ends as near to a guard page
 * as that allows. It starts full of a pattern, since a GPU's is not zeroed. */
#include "tests/emulator/emulator.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 256, PATTERN = 0xcd, PATTERN_BYTES = 1 << 20 };

struct allocation {
    struct allocation *next;
    char *address;
    size_t bytes;
    enum memory_kind kind;
};

static struct allocation *allocations;
static size_t used_bytes;

static size_t round_up(size_t value, size_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static char *page_of(char *address)
{
    return address - (uintptr_t)address % page_bytes();
}

void memory_adopt(void *address, size_t bytes, enum memory_kind kind)
{
    struct allocation *allocation = malloc(sizeof *allocation);
    if (!allocation ||
        mprotect(page_of(address), round_up(bytes, page_bytes()), PROT_READ | PROT_WRITE))
        abort();
    memset(address, PATTERN, bytes < PATTERN_BYTES ? bytes : PATTERN_BYTES);
    *allocation = (struct allocation){allocations, address, bytes, kind};
    allocations = allocation;
    used_bytes += bytes;
}

enum status memory_allocate(void **address, size_t bytes, enum memory_kind kind)
{
    if (queue_fault()) return queue_fault();
    if (bytes == 0) return INVALID_VALUE;
    if (bytes > DEVICE_MEMORY_BYTES - used_bytes) return OUT_OF_MEMORY;
    size_t page = page_bytes(), usable = round_up(bytes, page);
    char *mapping = mmap(NULL, usable + 2 * page, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) return OUT_OF_MEMORY;
    *address = mapping + page + usable - round_up(bytes, ALIGNMENT);
    memory_adopt(*address, bytes, kind);
    return SUCCESS;
}

enum status memory_free(void *address, enum memory_kind kind)
{
    if (queue_finish()) return queue_fault();
    for (struct allocation **link = &allocations; *link; link = &(*link)->next) {
        struct allocation *allocation = *link;
        if (allocation->address != address || allocation->kind != kind) continue;
        *link = allocation->next;
        used_bytes -= allocation->bytes;
        size_t page = page_bytes();
        munmap(page_of(address) - page, round_up(allocation->bytes, page) + 2 * page);
        free(allocation);
        return SUCCESS;
    }
    return INVALID_VALUE;
}

enum status memory_info(size_t *free_bytes, size_t *total_bytes)
{
    *free_bytes = DEVICE_MEMORY_BYTES - used_bytes;
    *total_bytes = DEVICE_MEMORY_BYTES;
    return queue_fault();
}

bool memory_holds(const void *address, size_t bytes)
{
    for (const struct allocation *each = allocations; each; each = each->next) {
        size_t offset = (uintptr_t)address - (uintptr_t)each->address;
        if (offset < each->bytes && bytes <= each->bytes - offset) return true;
    }
    return false;
}
