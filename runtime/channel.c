#include "runtime/channel.h"

#include "base/field.h"
#include "base/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { LONGEST_MESSAGE = 1 << 28 };

static bool transfer(int channel, char *bytes, size_t size, bool sending)
{
    while (size > 0) {
        ssize_t moved =
            sending ? send(channel, bytes, size, MSG_NOSIGNAL) : recv(channel, bytes, size, 0);
        if (moved < 0 && errno == EINTR) continue;
        if (moved <= 0) return false;
        bytes += moved;
        size -= (size_t)moved;
    }
    return true;
}

bool channel_send(int channel, const json_t *message)
{
    char *text = field_dump_with(message, JSON_COMPACT);
    size_t size = strlen(text);
    bool sent =
        transfer(channel, (char *)&size, sizeof size, true) && transfer(channel, text, size, true);
    free(text);
    return sent;
}

json_t *channel_receive(int channel)
{
    size_t size = 0;
    if (!transfer(channel, (char *)&size, sizeof size, false) || size > LONGEST_MESSAGE)
        return NULL;
    char *text = memory_new(size, 1);
    json_t *message =
        transfer(channel, text, size, false) ? json_loadb(text, size, JSON_ALLOW_NUL, NULL) : NULL;
    free(text);
    return message;
}
