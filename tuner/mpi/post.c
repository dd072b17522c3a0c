#include "tuner/mpi/post.h"

#include "base/field.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NAP_US = 2000 };

struct parcel {
    struct parcel *next;
    MPI_Request request;
    char *text;
};

/* Sent and not yet taken. Like MPI itself, this belongs to the process. */
static struct parcel *parcels;
static pthread_mutex_t parcels_lock = PTHREAD_MUTEX_INITIALIZER;

/* Frees what has arrived, and says whether all has. */
static bool tidy(void)
{
    pthread_mutex_lock(&parcels_lock);
    for (struct parcel **link = &parcels; *link;) {
        struct parcel *parcel = *link;
        int taken = 0;
        MPI_Test(&parcel->request, &taken, MPI_STATUS_IGNORE);
        if (!taken) {
            link = &parcel->next;
            continue;
        }
        *link = parcel->next;
        free(parcel->text);
        free(parcel);
    }
    bool empty = parcels == NULL;
    pthread_mutex_unlock(&parcels_lock);
    return empty;
}

void post_send(MPI_Comm ranks, int to, int tag, const json_t *message)
{
    struct parcel *parcel = memory_new(1, sizeof *parcel);
    parcel->text = field_dump_with(message, JSON_COMPACT);
    /* Synchronous mode: its end then means that the message was taken, which post_close needs. */
    MPI_Issend(parcel->text, (int)strlen(parcel->text), MPI_CHAR, to, tag, ranks, &parcel->request);
    pthread_mutex_lock(&parcels_lock);
    parcel->next = parcels;
    parcels = parcel;
    pthread_mutex_unlock(&parcels_lock);
}

static void begin_receiving(struct mailbox *mailbox)
{
    int found = 0;
    MPI_Message handle;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, mailbox->tag, mailbox->ranks, &found, &handle, &status);
    if (!found) return;
    mailbox->from = status.MPI_SOURCE;
    MPI_Get_count(&status, MPI_CHAR, &mailbox->size);
    mailbox->text = memory_new((size_t)mailbox->size, 1);
    MPI_Imrecv(mailbox->text, mailbox->size, MPI_CHAR, &handle, &mailbox->request);
}

json_t *post_receive(struct mailbox *mailbox)
{
    tidy();
    if (!mailbox->text) begin_receiving(mailbox);
    int whole = 0;
    if (mailbox->text) MPI_Test(&mailbox->request, &whole, MPI_STATUS_IGNORE);
    if (!whole) return NULL;
    json_t *message = json_loadb(mailbox->text, (size_t)mailbox->size, JSON_ALLOW_NUL, NULL);
    free(mailbox->text);
    mailbox->text = NULL;
    return message;
}

json_t *post_await(struct mailbox *mailbox)
{
    json_t *message = NULL;
    while (!(message = post_receive(mailbox))) usleep(NAP_US);
    return message;
}

void post_close(struct mailbox *mailbox)
{
    MPI_Request barrier = MPI_REQUEST_NULL;
    for (int done = 0; !done || mailbox->text;) {
        json_t *late = post_receive(mailbox);
        if (!late) usleep(NAP_US);
        json_decref(late);
        if (done) continue;
        if (barrier == MPI_REQUEST_NULL && tidy()) MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
        if (barrier != MPI_REQUEST_NULL) MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
    }
}
