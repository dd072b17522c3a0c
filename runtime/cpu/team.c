#include "runtime/cpu/team.h"

#include "base/field.h"
#include "base/memory.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum { LEAST_SHARE_BYTES = 4 << 20 };

/* Affinity belongs to the process, and so does this. */
static struct {
    int *cpus;
    size_t count;
    bool pinned;
} team;

void team_form(const json_t *host)
{
    const json_t *cpus = json_object_get(host, "cpus");
    team.count = (size_t)field_integer(host, "threads");
    team.cpus = memory_resize(team.cpus, team.count, sizeof *team.cpus);

    char *places = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&places, &size);
    for (size_t i = 0; i < team.count; i++) {
        team.cpus[i] = (int)json_integer_value(json_array_get(cpus, i));
        (void)fprintf(text, "%s{%d}", i ? "," : "", team.cpus[i]);
    }
    (void)fclose(text);
    setenv("OMP_PLACES", places, true);
    setenv("OMP_PROC_BIND", "close", true);
    setenv("OMP_DYNAMIC", "false", true);
    free(places);
}

static cpu_set_t set_of(size_t first, size_t end)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    for (size_t i = first; i < end; i++) CPU_SET(team.cpus[i], &set);
    return set;
}

void team_pin(bool pinned)
{
    if (pinned && team.pinned) return;
    cpu_set_t set = set_of(0, pinned ? 1 : team.count);
    sched_setaffinity(0, sizeof set, &set);
    team.pinned = pinned;
}

struct share {
    pthread_t thread;
    bool started;
    team_work *work;
    void *context;
    size_t first, end;
};

static void *do_share(void *argument)
{
    struct share *share = argument;
    share->work(share->context, share->first, share->end);
    return NULL;
}

void team_share(size_t count, size_t bytes, team_work *work, void *context)
{
    size_t members = bytes / LEAST_SHARE_BYTES;
    if (members > team.count) members = team.count;
    if (members < 2) {
        work(context, 0, count);
        return;
    }
    struct share *shares = memory_new(members, sizeof *shares);
    for (size_t i = members; i-- > 0;) {
        struct share *share = &shares[i];
        size_t end = i + 1 == members ? count : count / members * (i + 1);
        *share = (struct share){
            .work = work, .context = context, .first = count / members * i, .end = end};
        size_t place = i * team.count / members;
        cpu_set_t set = set_of(place, place + 1);
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setaffinity_np(&attributes, sizeof set, &set);
        share->started = i > 0 && pthread_create(&share->thread, &attributes, do_share, share) == 0;
        pthread_attr_destroy(&attributes);
        if (!share->started) do_share(share);
    }
    for (size_t i = 0; i < members; i++)
        if (shares[i].started) pthread_join(shares[i].thread, NULL);
    free(shares);
}
