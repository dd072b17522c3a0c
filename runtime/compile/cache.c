#include "runtime/compile/cache.h"

#include "base/clock.h"
#include "base/field.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/order.h"
#include "base/random.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { DEFAULT_LIMIT_MB = 512, IN_USE_S = 3600, CHECKSUM_SIZE = sizeof(struct digest) };

/* What is in there gets run, so nobody else may be able to put it there. */
static bool claim(const char *folder, int stat_flags, struct error *error)
{
    struct stat facts;
    /* Children are told of it in JSON. */
    if (!text_check_utf8("the cache's path", folder, strlen(folder), error) ||
        !file_make_folder(folder, error))
        return false;
    if (fstatat(AT_FDCWD, folder, &facts, stat_flags) != 0 || !S_ISDIR(facts.st_mode) ||
        facts.st_uid != geteuid() || ((facts.st_mode & 077) && chmod(folder, 0700) != 0))
        return FAIL(error, STATUS_FAILED, "%s belongs to another user", folder);
    return access(folder, W_OK) == 0 ||
           FAIL(error, STATUS_FAILED, "cannot write to %s: %s", folder, strerror(errno));
}

char *cache_folder(const char *name, struct error *error)
{
    char *root = file_user_folder("XDG_CACHE_HOME", ".cache");
    char *folder = text_format("%s/%s", root, name);
    free(root);
    if (claim(folder, 0, error)) return folder;
    free(folder);

    /* Containers and compute nodes often have no home to write in. */
    struct error ignored;
    const char *temporary = getenv("TMPDIR");
    folder = text_format("%s/hone-%u-%s", temporary && *temporary == '/' ? temporary : "/tmp",
                         (unsigned)geteuid(), name);
    if (claim(folder, AT_SYMLINK_NOFOLLOW, &ignored)) return folder;
    free(folder);
    error_set(error, STATUS_FAILED, "%s; XDG_CACHE_HOME chooses where hone keeps its cache",
              error->text);
    return NULL;
}

bool cache_read(const char *folder, const char *key, struct cache_entry *entry)
{
    struct error ignored;
    size_t size = 0;
    char *path = text_format("%s/%s", folder, key);
    *entry = (struct cache_entry){.image = file_read(path, &size, &ignored)};
    if (entry->image && size >= sizeof entry->size + CHECKSUM_SIZE) {
        size -= CHECKSUM_SIZE;
        entry->unit = digest_bytes(entry->image, size);
        if (memcmp(&entry->unit, entry->image + size, CHECKSUM_SIZE) == 0) {
            size -= sizeof entry->size;
            memcpy(&entry->size, entry->image + size, sizeof entry->size);
            json_t *members = json_loadb(entry->image + entry->size, size - entry->size, 0, NULL);
            entry->member = json_incref(json_object_get(members, key));
            json_decref(members);
        }
    }
    if (entry->member)
        utimensat(AT_FDCWD, path, NULL, 0);
    else
        cache_entry_clear(entry);
    free(path);
    return entry->member != NULL;
}

void cache_entry_clear(struct cache_entry *entry)
{
    free(entry->image);
    json_decref(entry->member);
    *entry = (struct cache_entry){0};
}

bool cache_write(const char *folder, const char *image, size_t size, const json_t *members,
                 struct error *error)
{
    char *index = field_dump(members);
    size_t checked = size + strlen(index) + sizeof size;
    char *bytes = memory_new(checked + CHECKSUM_SIZE, 1);
    memcpy(mempcpy(mempcpy(bytes, image, size), index, strlen(index)), &size, sizeof size);
    struct digest checksum = digest_bytes(bytes, checked);
    memcpy(bytes + checked, &checksum, CHECKSUM_SIZE);

    /* Not flushed to the disk: after a power cut the checksum finds what was lost. */
    char *whole = text_format("%s/new-XXXXXX", folder);
    int file = mkostemp(whole, O_CLOEXEC);
    FILE *stream = file < 0 ? NULL : fdopen(file, "w");
    bool written = stream && fwrite(bytes, checked + CHECKSUM_SIZE, 1, stream) == 1;
    if (stream && fclose(stream) != 0) written = false;

    /* By way of a rename, so that a key which another tuner has found never goes missing. */
    char *alias = text_format("%s-link", whole);
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach ((json_t *)members, key, member) {
        char *path = text_format("%s/%s", folder, key);
        written = written && link(whole, alias) == 0 && rename(alias, path) == 0;
        free(path);
    }
    if (!written)
        error_set(error, STATUS_FAILED, "cannot write to the cache in %s: %s", folder,
                  strerror(errno));
    unlink(whole);
    free(alias);
    free(whole);
    free(bytes);
    free(index);
    return written;
}

struct cached_file {
    char name[64];
    ino_t unit;
    double used_s, bytes;
};

static int newest_first(const void *left, const void *right)
{
    const struct cached_file *a = left;
    const struct cached_file *b = right;
    int older = ORDER_OF(b->used_s, a->used_s);
    return older ? older : ORDER_OF(b->unit, a->unit);
}

static void trim(const char *folder, size_t added_bytes, double spared_since_s)
{
    const char *chosen = getenv("HONE_CACHE_MB");
    double room = (chosen ? strtod(chosen, NULL) : DEFAULT_LIMIT_MB) * 0x1p20;
    double chance = random_unit(random_at((uint64_t)(clock_now_s() * 1e9), 0));
    DIR *listing = chance * room / 16 < (double)added_bytes ? opendir(folder) : NULL;
    if (!listing) return;

    struct cached_file *files = NULL;
    size_t count = 0;
    for (struct dirent *entry; (entry = readdir(listing));) {
        struct stat facts;
        if (strlen(entry->d_name) >= sizeof files->name ||
            fstatat(dirfd(listing), entry->d_name, &facts, 0) != 0 || !S_ISREG(facts.st_mode))
            continue;
        if (count % 1024 == 0) files = memory_resize(files, count + 1024, sizeof *files);
        struct cached_file *file = &files[count++];
        memcpy(file->name, entry->d_name, strlen(entry->d_name) + 1);
        file->used_s = (double)facts.st_mtim.tv_sec + (double)facts.st_mtim.tv_nsec * 1e-9;
        file->bytes = (double)facts.st_size;
        file->unit = facts.st_ino;
    }
    if (count) qsort(files, count, sizeof *files, newest_first);
    for (size_t i = 0; i < count; i++) {
        /* A unit's space is freed only with its last name, so its names stay or go together. */
        if (i == 0 || files[i].unit != files[i - 1].unit) room -= files[i].bytes;
        if (room < 0 && files[i].used_s < spared_since_s)
            unlinkat(dirfd(listing), files[i].name, 0);
    }
    free(files);
    closedir(listing);
}

int cache_hold(const char *folder)
{
    int hold = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(hold, LOCK_SH);
    return hold;
}

void cache_release(int hold, const char *folder, size_t added_bytes)
{
    bool alone = flock(hold, LOCK_EX | LOCK_NB) == 0;
    trim(folder, added_bytes, alone ? INFINITY : (double)time(NULL) - IN_USE_S);
    close(hold);
}
