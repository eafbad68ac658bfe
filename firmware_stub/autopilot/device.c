#include "device.h"

#include <string.h>

void device_init(Device *device, Protocol protocol, const LawSettings *settings) {
  memset(device, 0, sizeof *device);
  device->accepted = protocol;
  pilot_init(&device->pilot, settings);
}

const Reply *device_receive(Device *device, uint8_t byte, uint32_t board_ms) {
  Reply *reply = &device->reply;
  reply->length = 0;
  if (device->accepted != PROTOCOL_NMEA &&
      modbus_receive(&device->modbus, &device->pilot, byte, board_ms, reply)) {
    device->last_heard = PROTOCOL_MODBUS_RTU;
  } else if (device->accepted != PROTOCOL_MODBUS_RTU &&
             nmea_receive(&device->nmea, &device->pilot, byte, board_ms, reply)) {
    device->last_heard = PROTOCOL_NMEA;
  }
  return reply;
}

const Reply *device_idle(Device *device, uint32_t board_ms) {
  device->reply.length = 0;
  if (pilot_is_starved(&device->pilot, board_ms)) {
    Order order = pilot_step_on_board_time(&device->pilot, board_ms);
    modbus_store_order(&device->modbus, order);
    /* A Modbus server speaks only when it is asked. */
    if (device->last_heard == PROTOCOL_NMEA) nmea_send_order(order, &device->reply);
  }
  return &device->reply;
}
