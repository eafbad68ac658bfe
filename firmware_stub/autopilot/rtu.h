/* Modbus RTU framing by length and CRC. It uses no timer: USB adapters blur the gaps. */
#ifndef RTU_H
#define RTU_H

#include <stdint.h>

#include "reply.h"

#define RTU_UNIT 1

enum { READ_REGISTERS = 3, WRITE_REGISTERS = 16, WRITE_AND_READ_REGISTERS = 23 };

typedef struct {
  uint8_t bytes[256];
  uint16_t length;
} RtuBuffer;

/* The request for this unit that this byte completes, or NULL. It lasts until the next call. */
const uint8_t *rtu_take(RtuBuffer *buffer, uint8_t byte);

/* Append the CRC. */
void rtu_end(Reply *reply);

#endif
