#ifndef REPLY_H
#define REPLY_H

#include <stdint.h>

/* Bytes to send. The longest reply is an order, an alarm and an echo: 80 bytes. */
typedef struct {
  uint8_t bytes[96];
  uint8_t length;
} Reply;

static inline void reply_put(Reply *reply, uint8_t byte) {
  if (reply->length < sizeof reply->bytes) reply->bytes[reply->length++] = byte;
}

#endif
