/* Runs one variant on standard input and output. */
#define _POSIX_C_SOURCE 200809L
#include "autopilot.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uint8_t queue[4096];
static size_t queued;

static void flush_queue(void)
{
    size_t sent = 0;
    while (sent < queued) {
        ssize_t count = write(STDOUT_FILENO, queue + sent, queued - sent);
        if (count >= 0)
            sent += (size_t)count;
        else if (errno != EINTR)
            exit(1);
    }
    queued = 0;
}

void transmit(const void *bytes, size_t count)
{
    if (queued + count > sizeof queue)
        flush_queue();
    memcpy(queue + queued, bytes, count);
    queued += count;
}

int main(int argc, char **argv)
{
    if (argc != 2 || !choose_variant(argv[1])) {
        fputs("usage: autopilot NAME, where NAME is a table of catalogue.toml\n", stderr);
        return 2;
    }
    for (;;) {
        uint8_t block[4096];
        ssize_t count = read(STDIN_FILENO, block, sizeof block);
        if (count < 0 && errno == EINTR)
            continue;
        if (count <= 0)
            return 0;
        if (habits.protocol == NMEA)
            nmea_receive(block, (size_t)count);
        else
            modbus_receive(block, (size_t)count);
        flush_queue();
    }
}
