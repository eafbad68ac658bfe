/* The autopilot as a Modbus server, with the bench's default map of holding registers. */
#ifndef MODBUS_H
#define MODBUS_H

#include "pilot.h"
#include "rtu.h"

enum { STATE_SIZE = 14, ANSWER_SIZE = 4 };

typedef struct {
  RtuBuffer buffer;
  uint16_t state[STATE_SIZE];
  uint16_t answer[ANSWER_SIZE];
  uint16_t written; /* a bit for each state register written since the last step */
  bool has_answered;
} Modbus;

/* True when this byte completes a request. */
bool modbus_receive(Modbus *modbus, Pilot *pilot, uint8_t byte, uint32_t board_ms, Reply *reply);

void modbus_store_order(Modbus *modbus, Order order);

#endif
