/* JSON messages between ranks. Waiting sleeps, since MPI's own waits spin on cores that are being
 * timed. MPI's errors are fatal, as is its default. */
#ifndef HONE_TUNER_MPI_POST_H
#define HONE_TUNER_MPI_POST_H

#include <jansson.h>
#include <mpi.h>

/* Does not wait for the message to be received. */
void post_send(MPI_Comm ranks, int to, int tag, const json_t *message);

/* Where one thread receives the messages with one tag. It starts with only `ranks` and `tag` set.
 */
struct mailbox {
    MPI_Comm ranks;
    int tag;
    int from; /* the sender of the latest message */

    char *text; /* of a message that has begun to arrive, or NULL */
    int size;
    MPI_Request request;
};

/* NULL if nothing has come whole. It never waits: a long message may move only while its sender
 * is inside MPI, and the sender may be waiting for this rank's turn on the cores to end. */
json_t *post_receive(struct mailbox *mailbox);
json_t *post_await(struct mailbox *mailbox);

/* Collective, before MPI_Finalize: waits until all that any rank sent has been taken. What comes to
 * `mailbox` meanwhile is dropped. */
void post_close(struct mailbox *mailbox);

#endif
