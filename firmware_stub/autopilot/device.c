#include "device.h"

#include <string.h>

void autopilot_init(Autopilot *device, ApProtocol protocol, const LawSettings *settings) {
  memset(device, 0, sizeof *device);
  device->accepted = protocol;
  pilot_init(&device->pilot, settings);
}

const ApReply *autopilot_banner(Autopilot *device, const char *version) {
  ApReply *reply = &device->reply;
  reply->length = 0;
  if (device->accepted != AP_MODBUS_RTU) { /* on a shared bus a server must not speak unasked */
    uint8_t start = ap_sentence_begin(reply, "PHILB,");
    ap_sentence_put_text(reply, version);
    ap_sentence_end(reply, start);
  }
  return reply;
}

const ApReply *autopilot_receive(Autopilot *device, uint8_t byte, uint32_t board_ms) {
  ApReply *reply = &device->reply;
  reply->length = 0;
  if (device->accepted != AP_NMEA &&
      ap_modbus_receive(&device->modbus, &device->pilot, byte, board_ms, reply)) {
    device->last_heard = AP_MODBUS_RTU;
  } else if (device->accepted != AP_MODBUS_RTU &&
             ap_nmea_receive(&device->nmea, &device->pilot, byte, board_ms, reply)) {
    device->last_heard = AP_NMEA;
  }
  return reply;
}

const ApReply *autopilot_idle(Autopilot *device, uint32_t board_ms) {
  device->reply.length = 0;
  if (pilot_is_starved(&device->pilot, board_ms)) {
    ApOrder order = pilot_step_on_board_time(&device->pilot, board_ms);
    ap_modbus_store_order(&device->modbus, order);
    /* A Modbus server speaks only when it is asked. */
    if (device->last_heard == AP_NMEA) ap_nmea_send_order(order, &device->reply);
  }
  return &device->reply;
}
