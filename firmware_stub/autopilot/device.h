/* The whole autopilot: bytes and a millisecond clock in, bytes out. It does no I/O and allocates
 * nothing, so a port to another board needs only these calls. Global names start with autopilot,
 * ap, pilot or law, since board cores and libraries have taken the plain ones. */
#ifndef AUTOPILOT_DEVICE_H
#define AUTOPILOT_DEVICE_H

#ifdef __cplusplus
extern "C" {
#endif

#include "modbus.h"
#include "nmea.h"

typedef enum { AP_AUTO, AP_NMEA, AP_MODBUS_RTU } ApProtocol;

typedef struct {
  Pilot pilot;
  ApNmea nmea;
  ApModbus modbus;
  ApProtocol accepted, last_heard;
  ApReply reply;
} Autopilot;

/* With AP_AUTO the device answers each frame in the protocol that it came in. */
void autopilot_init(Autopilot *device, ApProtocol protocol, const LawSettings *settings);

/* Each returns what to send now, which is mostly nothing. It lasts until the next call.
 * Send the banner once, at start-up: by it the bench knows the firmware, and sees a restart. */
const ApReply *autopilot_banner(Autopilot *device, const char *version);
const ApReply *autopilot_receive(Autopilot *device, uint8_t byte, uint32_t board_ms);
const ApReply *autopilot_idle(Autopilot *device, uint32_t board_ms);

#ifdef __cplusplus
}
#endif

#endif
