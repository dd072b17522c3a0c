/* A GPU emulated on the host, for tests. driver.c and rtc.c present it as the vendors'
 * libraries. It serves one thread of one process. Work is queued, and runs in order when the host
 * waits for it, so code that forgets to wait sees stale data, as it would on hardware. */
#ifndef HONE_TESTS_EMULATOR_EMULATOR_H
#define HONE_TESTS_EMULATOR_EMULATOR_H

#include "tests/emulator/module.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* CUDA and HIP give these the same numbers. */
enum status {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    INVALID_DEVICE = 101,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    NOT_FOUND = 500,
    ILLEGAL_ADDRESS = 700,
    PEER_ALREADY_ENABLED = 704,
    MISALIGNED_ADDRESS = 716,
    LAUNCH_FAILED = 719,
};

enum { MAX_BLOCK = 1024, DEFAULT_SHARED_BYTES = 48 * 1024, AMD_SHARED_BYTES = 64 * 1024 };

#define DEVICE_MEMORY_BYTES ((size_t)16 << 30)
#define IMAGE_MAGIC "hone emulator 1"

/* An image is this header, then a shared object. */
struct image_header {
    char magic[16];
    size_t size;
};

struct launch {
    const struct emulated_symbol *kernel;
    struct emulated_machine *machine;
    unsigned wave;
    struct emulated_index grid, block;
    void **arguments;
};

/* Exports `function` under a vendor's name. */
#define EXPORT_AS(name, function)                                                                  \
    extern __typeof__(function)(name) __attribute__((alias(#function), visibility("default")))

/* blocks.c: runs every thread of a launch, and gives the fault that ended it, if any. */
enum status blocks_run(const struct launch *launch);
unsigned long long clock_nanoseconds(void);

/* rtc.c: the lanes in a wave of an architecture such as "sm_90" or "gfx90a". */
unsigned wave_of(const char *arch);

/* rewrite.c: `source` with what only a GPU compiler reads turned into C++. The caller frees it. */
char *rewrite_source(const char *source);

/* memory.c: each allocation is followed by a guard page. */
enum memory_kind { MEMORY_DEVICE, MEMORY_PINNED, MEMORY_MAPPED };
enum status memory_allocate(void **address, size_t bytes, enum memory_kind kind);
enum status memory_free(void *address, enum memory_kind kind);
/* Makes an allocation of addresses that are reserved. */
void memory_adopt(void *address, size_t bytes, enum memory_kind kind);
enum status memory_info(size_t *free_bytes, size_t *total_bytes);
bool memory_holds(const void *address, size_t bytes);

/* modules.c */
struct module;
struct function {
    struct launch launch; /* with no geometry or arguments yet */
    unsigned shared_limit_bytes;
};
enum status module_load(struct module **module, const void *image, unsigned shared_limit_bytes);
enum status module_unload(struct module *module);
enum status module_function(struct function **function, struct module *module, const char *name);
enum status module_variable(void **address, size_t *bytes, struct module *module, const char *name);

/* queue.c: after a fault in a kernel, all of these fail with it for good. */
struct event;
enum status queue_launch(const struct function *function, struct emulated_index grid,
                         struct emulated_index block, unsigned shared_bytes, void **arguments);
enum status queue_copy(void *to, const void *from, size_t bytes);
enum status queue_set(void *to, int byte, size_t bytes);
enum status queue_record(struct event *event);
enum status queue_finish(void);
enum status queue_fault(void);
enum status event_create(struct event **event);
enum status event_elapsed(float *milliseconds, const struct event *start, const struct event *stop);
const char *status_text(enum status status);

#endif
