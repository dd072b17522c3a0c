/* What a kind of device must provide. Everything above this table (staging buffers, verifying,
 * racing) is written once. Back ends run only in child processes: `compile` in a compiler, the
 * rest in a worker, so a vendor library may crash or hang without harm. */
#ifndef HONE_RUNTIME_BACKEND_H
#define HONE_RUNTIME_BACKEND_H

#include "base/error.h"
#include "runtime/element.h"

#include <jansson.h>
#include <stddef.h>
#include <stdint.h>

/* How an operation ended. All but OUTCOME_OK come with a message in `error`. */
enum outcome {
    OUTCOME_OK,
    OUTCOME_REFUSED, /* the variant's fault: it does not compile, load or launch */
    OUTCOME_CRASHED, /* the variant's fault, and this process can no longer use the device */
    OUTCOME_MACHINE, /* the machine's fault (no memory, device busy): never stored */
};

/* One translation unit. */
struct unit {
    const char *source;
    const char *arch;    /* the device's: "sm_90", "gfx90a", "x86_64" */
    const json_t *flags; /* strings */
    const json_t *names; /* entry points and symbols, as C names or C++ name expressions */
    bool assembly;       /* make text (assembly, PTX) in place of a loadable image */
};

struct compiled {
    char *image; /* malloc'd */
    size_t size;
    json_t *linked_names; /* for each of unit.names, its name in the image */
};

/* `bytes` at `to` become a copy of `from`, or with no `from`, all `byte`. */
struct reset {
    void *to;
    const void *from;
    size_t bytes;
    unsigned char byte;
};

enum check_kind {
    CHECK_CLOSE,  /* `count` elements agree with `expected`, as element_close says */
    CHECK_BYTE,   /* `count` bytes all equal `byte` */
    CHECK_DIGEST, /* gives a digest of `count` bytes that any change is very likely to alter */
};

/* The finding of a CHECK_CLOSE or CHECK_BYTE is the first index that differs, or this. */
#define CHECK_PASSED UINT64_MAX

struct check {
    enum check_kind kind;
    enum element_type type;
    const void *actual, *expected;
    uint64_t count;
    double rtol, atol;
    unsigned char byte;
    bool uncached; /* CPU: `actual` is write-combined memory */
};

enum step_kind { STEP_KERNEL, STEP_COPY, STEP_SET };
/* A GPU step's Gap (spec/types.lua). */
enum step_gap { GAP_LEFT_OUT, GAP_COUNTED, GAP_OVERLAPPED };

/* One part of a call. A CPU call is a single STEP_KERNEL, with no geometry. */
struct step {
    enum step_kind kind;
    enum step_gap gap;
    void *entry;
    unsigned grid[3], block[3], shared_bytes;
    const uint64_t *words; /* one for each argument: an address, or a scalar in the low bytes */
    size_t word_count;
    size_t word_sets;     /* CPU: `words` holds this many argument lists, called in turn */
    struct reset library; /* STEP_COPY and STEP_SET, done by the vendor's memcpy and memset */
};

/* Calls `entry` with each of `sets` argument lists in turn, `repeats` times over. */
typedef void drive_function(void *entry, const uint64_t *words, size_t sets, size_t repeats);

struct call {
    const struct step *steps;
    size_t step_count;
    drive_function *drive; /* CPU */
    int threads;           /* CPU: the size of the OpenMP team */
};

/* A kind of memory on a GPU: its own, ending where any access faults. It is scarce, some devices
 * have none, and its size must be a multiple of 256. */
#define MEMORY_GUARDED "guarded"

struct device;
struct module;

/* Addresses are the device's. Operations take effect in order; those that hand something back
 * (`download`, `check`, `time`) wait for all before them and report their faults. */
struct backend {
    const char *name;

    /* Source of the kernels behind `reset`, `check` and `time`, compiled like any variant and
     * given to `attach`. NULL where the device shares the host's memory. */
    const char *(*support_source)(void);

    /* Device records (spec/types.lua) for all that this process may use, without making a
     * context; or NULL, saying whether the library or the device is missing. */
    json_t *(*probe)(struct error *error);

    /* Loads the compiler ahead of the first `compile`; may be NULL. */
    void (*warm_compiler)(void);
    /* Needs no device. OUTCOME_REFUSED carries the compiler's log. */
    enum outcome (*compile)(const struct unit *unit, struct compiled *out, struct error *error);

    /* A device lasts as long as its process. */
    struct device *(*open)(const json_t *facts, struct error *error);
    enum outcome (*attach)(struct device *, struct module *support, struct error *);
    size_t (*free_bytes)(struct device *);

    /* Aligned to at least 256 bytes. `memory` is an Argument's, "" for the device's own. */
    void *(*allocate)(struct device *, const char *memory, size_t bytes, struct error *);
    void (*release)(struct device *, const char *memory, void *address, size_t bytes);
    enum outcome (*upload)(struct device *, void *to, const void *from, size_t bytes,
                           struct error *);
    enum outcome (*download)(struct device *, void *to, const void *from, size_t bytes,
                             struct error *);

    enum outcome (*load)(struct device *, const void *image, size_t size, struct module **out,
                         struct error *);
    void (*unload)(struct device *, struct module *);
    /* A kernel, or with `bytes` a variable and its size. NULL if the module has no such name. */
    void *(*find)(struct device *, struct module *, const char *name, size_t *bytes);

    /* The entries of one list touch separate bytes and may be done in any order. */
    enum outcome (*reset)(struct device *, const struct reset *, size_t count, struct error *);
    enum outcome (*check)(struct device *, const struct check *, size_t count, uint64_t *findings,
                          struct error *);
    /* Pushes the buffers (the `to` and `bytes` of each entry) out of the device's caches. */
    enum outcome (*evict)(struct device *, const struct reset *, size_t count, struct error *);

    enum outcome (*run)(struct device *, const struct call *, struct error *);
    /* Runs the call `repeats` times back to back and gives the seconds that one took. */
    enum outcome (*time)(struct device *, const struct call *, size_t repeats, double *seconds,
                         struct error *);
};

extern const struct backend backend_cpu, backend_cuda, backend_hip;

/* What the CPU's back end takes from CUDA's, which needs only the driver for it. */
void *cuda_allocate_write_combined(size_t bytes, struct error *error);
void cuda_release_write_combined(void *address);

/* GPUs first; ends in NULL. */
extern const struct backend *const backends[];

/* By name ("cpu", "cuda", "hip"), or NULL. */
const struct backend *backend_find(const char *name);

#endif
