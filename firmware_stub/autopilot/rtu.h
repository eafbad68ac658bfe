/* Modbus RTU framing by length and CRC. It uses no timer: USB adapters blur the gaps. */
#ifndef AUTOPILOT_RTU_H
#define AUTOPILOT_RTU_H

#include <stdint.h>

#include "reply.h"

#define AP_RTU_UNIT 1

enum { AP_READ_REGISTERS = 3, AP_WRITE_REGISTERS = 16, AP_WRITE_AND_READ_REGISTERS = 23 };

typedef struct {
  uint8_t bytes[256];
  uint16_t length;
} ApRtuBuffer;

/* The request for this unit that this byte completes, or NULL. It lasts until the next call. */
const uint8_t *ap_rtu_take(ApRtuBuffer *buffer, uint8_t byte);

/* Append the CRC. */
void ap_rtu_end(ApReply *reply);

#endif
