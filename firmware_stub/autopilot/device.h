/* The whole autopilot: bytes and a millisecond clock in, bytes out. It does no I/O and allocates
 * nothing, so a port to another board needs only these three calls. */
#ifndef DEVICE_H
#define DEVICE_H

#ifdef __cplusplus
extern "C" {
#endif

#include "modbus.h"
#include "nmea.h"

typedef enum { PROTOCOL_AUTO, PROTOCOL_NMEA, PROTOCOL_MODBUS_RTU } Protocol;

typedef struct {
  Pilot pilot;
  Nmea nmea;
  Modbus modbus;
  Protocol accepted, last_heard;
  Reply reply;
} Device;

/* With PROTOCOL_AUTO the device answers each frame in the protocol that it came in. */
void device_init(Device *device, Protocol protocol, const LawSettings *settings);

/* Each returns what to send now, which is mostly nothing. It lasts until the next call. */
const Reply *device_receive(Device *device, uint8_t byte, uint32_t board_ms);
const Reply *device_idle(Device *device, uint32_t board_ms);

#ifdef __cplusplus
}
#endif

#endif
