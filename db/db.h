/* The tuning database. Records cross this interface as JSON:
 *
 * Study: one kernel and problem on one kind of machine, under all else that could change a time.
 *   key              digest of everything below that could
 *   kernel, problem, machine
 *   device           the Device record (spec/types.lua), with `backend`, `toolchain` and `driver`
 *   threads          the most CPU threads allowed; 0 on a GPU
 *   cache            "hot" or "cold"
 *   source           digest of the kernel's definition, the same for all its problems
 *   spec             the spec file's name, for people to read; absent for a built-in
 *   bytes_read, bytes_written, bytes_index, flops
 *   baseline         the baseline's name
 *   checked_against  what variants were compared with
 *   definition       what `export` needs of the kernel (Plan.definition); any JSON
 *   notes            optional object of further facts, shown with the result
 *
 * Measurement: one configuration's outcome in a study.
 *   config, status, message (unless ok, or if it printed), time_s and samples_s (if ok),
 *   limit_s (if it timed out)
 *
 * Verdict: the final of one run, in which the leaders and the baseline were timed interleaved.
 *   scope      digest of the options that shaped the run; a repeat looks its verdict up by this
 *   finalists  best first; empty if no variant was correct. Each has config, time_s, interval_s,
 *              threads, and where true `baseline`, `tied` (not told apart from the best) and
 *              `guest` (outside this run's --only: the standing winner, so that the newest
 *              verdict is always the best known, or the default configuration). `artifact` is
 *              what `export` needs of the variant (Plan.artifact), absent if it cannot be exported.
 *   write_combined  where a buffer was to be so, whether it was (runtime/cpu/write_combined.h)
 *   and any further keys, such as `pad`: {bytes, gain, sweep}, which a result shows as they are.
 *
 * A record that is read back has `merged` if it came from another database. All in it, and in any
 * prior, is then a stranger's data: check a configuration against the space before building it.
 */
#ifndef HONE_DB_DB_H
#define HONE_DB_DB_H

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

struct db;

enum db_access { DB_READ, DB_WRITE };

/* `path` may be NULL or "" for $HONE_DB, else the default. DB_WRITE creates what is missing;
 * DB_READ of a missing file gives an empty database. A file that is not a hone database, or is
 * from a newer release, is refused untouched. A full disk or a read-only file fails only the
 * writes, so that a run can still go on. */
struct db *db_open(const char *path, enum db_access access, struct error *error);
void db_close(struct db *db);
const char *db_path(const struct db *db);

/* The file that db_open would use for `path`, for the caller to free. */
char *db_resolve_path(const char *path);

/* The study's measurements, oldest first; an empty array if its key is unknown. */
json_t *db_measurements(struct db *db, const char *key, struct error *error);

/* An object whose keys are the parameters in those measurements' configs, or NULL. */
json_t *db_parameters(struct db *db, const char *key, struct error *error);

/* The study's newest verdict with this scope, or with any if `scope` is NULL; JSON null if none.
 * It comes without artifacts. */
json_t *db_verdict(struct db *db, const char *key, const char *scope, struct error *error);

/* In one transaction, stores the study if it is new, then the measurements (an array; each
 * replaces an earlier one of its configuration) and the verdict. Either may be NULL. With neither,
 * it writes only to make current again a study that another source or compiler had superseded. */
bool db_store(struct db *db, const json_t *study, const json_t *measurements, const json_t *verdict,
              struct error *error);

/* Up to `limit` other studies of this kernel and back end to learn from, most alike first:
 * [{"weight" in (0, 1], "winner": config or absent, "measurements": […]}]. */
json_t *db_priors(struct db *db, const json_t *study, size_t limit, struct error *error);

#endif
