/* JSON messages over a stream socket. */
#ifndef HONE_RUNTIME_CHANNEL_H
#define HONE_RUNTIME_CHANNEL_H

#include <jansson.h>
#include <stdbool.h>

/* NULL or false once the other side has gone. */
json_t *channel_receive(int channel);
bool channel_send(int channel, const json_t *message);

#endif
