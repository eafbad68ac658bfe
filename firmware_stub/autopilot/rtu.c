#include "rtu.h"

#include <stdbool.h>
#include <string.h>

static uint16_t crc(const uint8_t *bytes, uint16_t length) {
  uint16_t value = 0xFFFF;
  while (length-- > 0) {
    value ^= *bytes++;
    for (uint8_t bit = 0; bit < 8; bit++)
      value = (uint16_t)(value & 1 ? (value >> 1) ^ 0xA001 : value >> 1);
  }
  return value;
}

/* The length of a request that has a byte count at this offset, as far as is known yet. */
static uint16_t counted_length(const uint8_t *frame, uint16_t present, uint8_t offset) {
  return (uint16_t)(offset + 1 + (present > offset ? frame[offset] : 0) + 2);
}

/* How long a request that starts here must be, or 0 if none can. Functions that are not served
 * are framed too, so that they get their exception. */
static uint16_t request_length(const uint8_t *frame, uint16_t present) {
  if (frame[0] != AP_RTU_UNIT) return 0;
  if (present < 2) return 4;
  switch (frame[1]) {
  case 1:
  case 2:
  case AP_READ_REGISTERS:
  case 4:
  case 5:
  case 6:
  case 8: return 8;
  case 7:
  case 11:
  case 12:
  case 17: return 4;
  case 15:
  case AP_WRITE_REGISTERS: return counted_length(frame, present, 6);
  case 20:
  case 21: return counted_length(frame, present, 2);
  case 22: return 10;
  case AP_WRITE_AND_READ_REGISTERS: return counted_length(frame, present, 10);
  case 24: return 6;
  case 43: return 7;
  default: return 0;
  }
}

static bool is_request(const uint8_t *frame, uint16_t present) {
  return request_length(frame, present) == present && crc(frame, present) == 0;
}

static bool is_served(uint8_t function) {
  return function == AP_READ_REGISTERS || function == AP_WRITE_REGISTERS ||
         function == AP_WRITE_AND_READ_REGISTERS;
}

/* Keep only what could still become a request. That always leaves room for one more byte. */
static void drop_unusable_bytes(ApRtuBuffer *buffer) {
  uint16_t start = 0, left = buffer->length;
  for (; left > 0; start++, left--) {
    uint16_t needed = request_length(buffer->bytes + start, left);
    if (needed > left && needed <= sizeof buffer->bytes) break;
  }
  if (start > 0) memmove(buffer->bytes, buffer->bytes + start, left);
  buffer->length = left;
}

/* A request that was cut short must not hold up the next one, so look behind it too. Only served
 * functions count there, which makes a chance match within good data very rare. */
static const uint8_t *find_request(const ApRtuBuffer *buffer) {
  const uint8_t *frame = buffer->bytes, *end = frame + buffer->length;
  if (is_request(frame, buffer->length)) return frame;
  while ((frame = memchr(frame + 1, AP_RTU_UNIT, (size_t)(end - frame - 1))) != NULL) {
    uint16_t present = (uint16_t)(end - frame);
    if (present > 1 && is_served(frame[1]) && is_request(frame, present)) return frame;
  }
  return NULL;
}

const uint8_t *ap_rtu_take(ApRtuBuffer *buffer, uint8_t byte) {
  buffer->bytes[buffer->length++] = byte;
  const uint8_t *request = find_request(buffer);
  if (request != NULL) buffer->length = 0;
  drop_unusable_bytes(buffer);
  return request;
}

void ap_rtu_end(ApReply *reply) {
  uint16_t value = crc(reply->bytes, reply->length);
  ap_reply_put(reply, (uint8_t)value);
  ap_reply_put(reply, (uint8_t)(value >> 8));
}
