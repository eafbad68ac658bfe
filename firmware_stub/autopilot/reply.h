#ifndef AUTOPILOT_REPLY_H
#define AUTOPILOT_REPLY_H

#include <stdint.h>

/* Bytes to send. The longest reply is an order, an alarm and an echo: 80 bytes. */
typedef struct {
  uint8_t bytes[96];
  uint8_t length;
} ApReply;

static inline void ap_reply_put(ApReply *reply, uint8_t byte) {
  if (reply->length < sizeof reply->bytes) reply->bytes[reply->length++] = byte;
}

#endif
