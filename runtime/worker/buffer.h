/* One array argument: its host memory between guard pages, its place on the device between
 * canaries, and the copies that it is restored from and compared with. */
#ifndef HONE_RUNTIME_WORKER_BUFFER_H
#define HONE_RUNTIME_WORKER_BUFFER_H

#include "runtime/backend.h"

enum { BUFFER_GUARD_BYTES = 1 << 16, BUFFER_CANARY = 0xc3 };

enum role { ROLE_NONE, ROLE_INPUT, ROLE_OUTPUT, ROLE_INOUT, ROLE_SCRATCH };

/* An opened device. */
struct place {
    const struct backend *backend;
    struct device *device;
    bool is_host;
};

/* `bytes` of data at `data`, inside `size` bytes at `start`. The rest is canary. */
struct region {
    char *start, *data;
    size_t size;
};

struct buffer {
    const json_t *argument;
    enum role role; /* ROLE_NONE for a scalar or an alias */
    enum element_type type;
    size_t count, bytes;
    unsigned char poison;
    bool is_inherited;          /* filled and sent for an earlier stage */
    bool is_apart;              /* variants do not run on the host's copy */
    bool is_guarded;            /* on a GPU, it has MEMORY_GUARDED */
    bool is_digested;           /* an output that is known by `digest`, and has no `expected` */
    struct region host, device; /* the same unless apart; then `host` lasts until buffer_seal */
    void *pristine, *expected;  /* on the device */
    uint64_t digest;            /* of that, or of an input's region that cannot be read-only */
    double atol;
};

/* Reads the Argument, which it borrows. Allocates nothing. */
void buffer_describe(struct buffer *buffer, const json_t *argument, size_t case_number);
/* Takes over the memory of `earlier` if that is the same lasting input. */
void buffer_inherit(struct buffer *buffer, struct buffer *earlier);
/* Bytes of the device's memory that it will take, copies included. */
double buffer_footprint(const struct buffer *buffer);

/* The steps of staging, in order; each passes over a buffer with no role. `slack` is how far
 * buffer_shift may move it. */
bool buffer_fill(struct buffer *buffer, const struct place *place, size_t slack, uint64_t seed,
                 struct error *error);
bool buffer_send(struct buffer *buffer, const struct place *place, struct error *error);
/* Takes what the host's copy now holds as the right output. On a GPU that copy is then freed,
 * unless `keeps_host`. */
bool buffer_seal(struct buffer *buffer, const struct place *place, bool keeps_host,
                 struct error *error);
void buffer_release(struct buffer *buffer, const struct place *place);

/* CPU: moves the data to `shift` bytes past its first place. */
void buffer_shift(struct buffer *buffer, size_t shift);

/* Fills the two canaries' resets, before and after the data. */
void buffer_canaries(const struct buffer *buffer, struct reset *resets);

/* Whether every element of the host's copy is NaN. */
bool buffer_is_all_nan(const struct buffer *buffer);

#endif
