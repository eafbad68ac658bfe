/* The autopilot as a Modbus server, with the bench's default map of holding registers. */
#ifndef AUTOPILOT_MODBUS_H
#define AUTOPILOT_MODBUS_H

#include "pilot.h"
#include "rtu.h"

enum { AP_STATE_SIZE = 14, AP_ANSWER_SIZE = 4 };

typedef struct {
  ApRtuBuffer buffer;
  uint16_t state[AP_STATE_SIZE];
  uint16_t answer[AP_ANSWER_SIZE];
  uint16_t written; /* a bit for each state register written since the last step */
  bool has_answered;
} ApModbus;

/* True when this byte completes a request. */
bool ap_modbus_receive(ApModbus *modbus, Pilot *pilot, uint8_t byte, uint32_t board_ms,
                       ApReply *reply);

void ap_modbus_store_order(ApModbus *modbus, ApOrder order);

#endif
