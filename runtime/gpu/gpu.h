/* The one implementation of runtime/backend.h behind CUDA and HIP, which documents each of these.
 * Those that come before a device exists take the vendor. */
#ifndef HONE_RUNTIME_GPU_GPU_H
#define HONE_RUNTIME_GPU_GPU_H

#include "runtime/backend.h"
#include "runtime/gpu/vendor.h"

struct gpu_sweeper {
    void *kernel;
    struct task *host_tasks; /* the latest list, which a queued copy may still read */
    void *tasks;             /* on the device */
    size_t task_capacity;
    void *eviction; /* on the device, once it is needed */
    size_t eviction_bytes;
};

struct gpu_timer {
    void *hold_kernel, *empty_kernel;
    volatile unsigned *gate; /* pinned: the number of the last hold that was released */
    void *start, *stop;      /* events */
    bool calibrated;
    double event_cost_s, launch_gap_s;
};

enum { GPU_GUARDED_PAGES = 32 };

struct gpu_guards {
    bool exhausted; /* a page could not be mapped */
    size_t page_bytes;
    char *pages[GPU_GUARDED_PAGES]; /* NULL until mapped */
    char *lent[GPU_GUARDED_PAGES];  /* the buffer in each, or NULL */
};

struct gpu {
    const struct gpu_vendor *vendor;
    const struct gpu_driver *driver;
    int device;
    unsigned sms;
    struct gpu_sweeper sweeper;
    struct gpu_timer timer;
    struct gpu_guards guards;
};

static inline struct gpu *gpu_of(struct device *device)
{
    return (struct gpu *)device;
}

/* probe.c. gpu_start opens and starts the driver, and counts its devices: at least one. */
bool gpu_start(const struct gpu_vendor *, int *device_count, struct error *);
json_t *gpu_probe(const struct gpu_vendor *, struct error *);

/* compile.c. gpu_read_output gives a program's log or image with a closing NUL, or NULL. */
void gpu_warm_compiler(const struct gpu_vendor *);
enum outcome gpu_compile(const struct gpu_vendor *, const struct unit *, struct compiled *,
                         struct error *);
char *gpu_read_output(void *program, int (*get_size)(void *, size_t *), int (*get)(void *, char *),
                      size_t *size);
/* Whether the unit's own flags set an option. NVRTC 12 refuses one that is given twice. */
bool gpu_has_flag(const struct unit *, const char *short_name, const char *long_name);

/* device.c. gpu_outcome says whose fault a driver's result is: the device's state decides
 * between a crash and `otherwise`. */
enum outcome gpu_outcome(struct gpu *, int result, enum outcome otherwise, const char *doing,
                         struct error *);
const char *gpu_support_source(void);
struct device *gpu_open(const struct gpu_vendor *, const json_t *facts, struct error *);
enum outcome gpu_attach(struct device *, struct module *support, struct error *);
size_t gpu_free_bytes(struct device *);
void *gpu_allocate(struct device *, const char *memory, size_t bytes, struct error *);
void gpu_release(struct device *, const char *memory, void *address, size_t bytes);
enum outcome gpu_transfer(struct device *, void *to, const void *from, size_t bytes,
                          struct error *);
enum outcome gpu_load(struct device *, const void *image, size_t size, struct module **,
                      struct error *);
void gpu_unload(struct device *, struct module *);
void *gpu_find(struct device *, struct module *, const char *name, size_t *bytes);

/* guard.c: MEMORY_GUARDED. NULL if the device has none, or none left, or none so large. */
void *gpu_guarded_allocate(struct gpu *, size_t bytes);
void gpu_guarded_release(struct gpu *, const void *address);

/* sweep.c */
enum outcome gpu_reset(struct device *, const struct reset *, size_t count, struct error *);
enum outcome gpu_check(struct device *, const struct check *, size_t count, uint64_t *findings,
                       struct error *);
enum outcome gpu_evict(struct device *, const struct reset *, size_t count, struct error *);

/* timing.c */
enum outcome gpu_run(struct device *, const struct call *, struct error *);
enum outcome gpu_time(struct device *, const struct call *, size_t repeats, double *seconds,
                      struct error *);

#endif
