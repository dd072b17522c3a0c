/* Finding stored results. */
#ifndef HONE_DB_QUERY_H
#define HONE_DB_QUERY_H

#include "db/db.h"

enum query_part {
    /* `variants`: every measurement, with `cached`, and `merged` if it was not measured here. */
    QUERY_VARIANTS = 1 << 0,
    /* `device`: the Device record. */
    QUERY_DEVICE = 1 << 1,
    /* `definition`, with `definition_merged` if it came from another database, and each
     * finalist's `artifact`. Imported results, which have no code, are left out. */
    QUERY_CODE = 1 << 2,
    /* Also the results that a newer one of the same problem has replaced, marked `superseded`. */
    QUERY_SUPERSEDED = 1 << 3,
    /* For a wanted problem that was never tuned, the one nearest in size, with `nearest_to`. */
    QUERY_NEAREST = 1 << 4,
    /* Only the QUERY_MOST_RECENT newest results are read; JSON null stands for each of the rest. */
    QUERY_RECENT = 1 << 5,
    /* Reads no verdict and no measurement: results say only what was tuned, and where. */
    QUERY_SUBJECTS = 1 << 6,
};

enum { QUERY_MOST_RECENT = 2000 };

/* What is NULL or 0 selects everything. */
struct query {
    const char *kernel;
    const json_t *problem; /* {name: [values]} */
    /* [{machine, toolchain, driver}], such as Device records. The last two, and the sources
     * below, say what is current; without them it is what the kernel was last tuned with there. */
    const json_t *machines;
    const char *source;            /* of the spec file that the user named */
    const json_t *builtin_sources; /* by kernel; not for one last tuned from a file */
    const char *backend;
    int64_t threads; /* selects among CPU results */
    const char *cache;
    unsigned parts;
};

/* One result (db/result.h) for each kernel, machine, problem, `threads` and `cache`, in that order,
 * from its newest verdict; superseded ones come newest first. `finalists` is empty if there is
 * no verdict. Each has its study's `key` and `tuned_at`, and if true:
 *   stale     the array of what is no longer current: "toolchain", "driver", "source", "setup"
 *   merged    the verdict, and so its artifacts, came from another database
 *   imported  it came from another tuner's records
 * Results share equal configs, artifacts, devices and definitions, so change only copies. */
json_t *db_query(struct db *db, const struct query *query, struct error *error);

/* The names of all kernels, and of all machines, in order. */
json_t *db_kernels(struct db *db, struct error *error);
json_t *db_machines(struct db *db, struct error *error);

#endif
