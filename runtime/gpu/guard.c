/* Small buffers that end where mapped memory does, so that a read past the end faults. Each takes a
 * whole page of the device's, of 2 MiB on most. Pages are slow to map, so they are kept. */
#include "runtime/gpu/gpu.h"

void *gpu_guarded_allocate(struct gpu *gpu, size_t bytes)
{
    struct gpu_guards *guards = &gpu->guards;
    size_t free_page = 0;
    while (free_page < GPU_GUARDED_PAGES && guards->lent[free_page]) free_page++;
    if (free_page == GPU_GUARDED_PAGES || !gpu->vendor->map_guarded_page) return NULL;

    char **page = &guards->pages[free_page];
    if (!*page && !guards->exhausted) {
        *page = gpu->vendor->map_guarded_page(gpu->device, &guards->page_bytes);
        guards->exhausted = !*page;
    }
    if (!*page || bytes > guards->page_bytes) return NULL;
    guards->lent[free_page] = *page + guards->page_bytes - bytes;
    return guards->lent[free_page];
}

void gpu_guarded_release(struct gpu *gpu, const void *address)
{
    for (size_t i = 0; i < GPU_GUARDED_PAGES; i++)
        if (gpu->guards.lent[i] == address) gpu->guards.lent[i] = NULL;
}
