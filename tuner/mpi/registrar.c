#include "tuner/mpi/registrar.h"

#include "base/memory.h"
#include "runtime/process.h"
#include "tuner/mpi/post.h"
#include "tuner/tune/journal.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

enum { TAG_REQUEST = 1, TAG_REPLY };

struct registrar {
    pthread_t thread;
    const char *path;
    int leaders;
    json_t *reports; /* by rank; null for a rank that is no leader */
};

static void *serve(void *argument)
{
    struct registrar *registrar = argument;
    struct db *db = NULL;
    struct mailbox requests = {.ranks = MPI_COMM_WORLD, .tag = TAG_REQUEST};
    for (int waiting = registrar->leaders; waiting > 0;) {
        json_t *request = post_await(&requests);
        int from = requests.from;
        json_t *report = json_object_get(request, "report");
        if (report) {
            while (json_array_size(registrar->reports) <= (size_t)from)
                json_array_append_new(registrar->reports, json_null());
            json_array_set(registrar->reports, (size_t)from, report);
            waiting--;
        } else {
            struct error error;
            if (!db) db = db_open(registrar->path, DB_WRITE, &error);
            json_t *answer = db ? journal_serve(db, request, &error) : NULL;
            json_t *reply =
                answer ? json_pack("{so}", "answer", answer) : process_error_reply(&error);
            post_send(MPI_COMM_WORLD, from, TAG_REPLY, reply);
            json_decref(reply);
        }
        json_decref(request);
    }
    db_close(db);
    return NULL;
}

struct registrar *registrar_start(const char *path, int leaders)
{
    struct registrar *registrar = memory_new(1, sizeof *registrar);
    *registrar = (struct registrar){.path = path, .leaders = leaders, .reports = json_array()};
    /* Signals must reach the main thread, whose waits they end. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    if (pthread_create(&registrar->thread, NULL, serve, registrar) != 0)
        MPI_Abort(MPI_COMM_WORLD, STATUS_FAILED);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return registrar;
}

json_t *registrar_finish(struct registrar *registrar)
{
    pthread_join(registrar->thread, NULL);
    json_t *reports = registrar->reports;
    free(registrar);
    return reports;
}

json_t *registrar_ask(const json_t *request, struct error *error)
{
    post_send(MPI_COMM_WORLD, 0, TAG_REQUEST, request);
    json_t *reply = post_await(&(struct mailbox){.ranks = MPI_COMM_WORLD, .tag = TAG_REPLY});
    json_t *answer =
        process_reply_ok(reply, error) ? json_incref(json_object_get(reply, "answer")) : NULL;
    json_decref(reply);
    return answer;
}

void registrar_report(json_t *report)
{
    json_t *message = json_pack("{sO}", "report", report);
    post_send(MPI_COMM_WORLD, 0, TAG_REQUEST, message);
    json_decref(message);
}
