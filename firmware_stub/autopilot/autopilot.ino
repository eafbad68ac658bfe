// A reference autopilot for hil-bench, for an Arduino Uno and up. Upload it as it is, then put
// your own control law in law.c.
#include "device.h"

const unsigned long BAUD = 115200;
const Protocol PROTOCOL = PROTOCOL_AUTO; // or PROTOCOL_NMEA, or PROTOCOL_MODBUS_RTU

static Device device;

void setup() {
  device_init(&device, PROTOCOL, &LAW_DEFAULTS);
  Serial.begin(BAUD);
}

// Do not wait in here: an Uno's receive buffer fills in 5 ms.
void loop() {
  int received = Serial.read();
  const Reply *reply = received >= 0 ? device_receive(&device, (uint8_t)received, millis())
                                     : device_idle(&device, millis());
  if (reply->length > 0) Serial.write(reply->bytes, reply->length);
}
