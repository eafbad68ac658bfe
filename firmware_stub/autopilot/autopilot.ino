// A reference autopilot for hil-bench, for an Arduino Uno and up. Upload it as it is, then put
// your own control law in law.c.
#include "device.h"

const char FIRMWARE_VERSION[] = "reference autopilot 1.0"; // change it when you change the law
const unsigned long BAUD = 115200;
const ApProtocol PROTOCOL = AP_AUTO; // or AP_NMEA, or AP_MODBUS_RTU

static Autopilot device;

void setup() {
  autopilot_init(&device, PROTOCOL, &LAW_DEFAULTS);
  Serial.begin(BAUD);
  const ApReply *banner = autopilot_banner(&device, FIRMWARE_VERSION);
  Serial.write(banner->bytes, banner->length);
}

// Do not wait in here: an Uno's receive buffer fills in 5 ms.
void loop() {
  int received = Serial.read();
  const ApReply *reply = received >= 0 ? autopilot_receive(&device, (uint8_t)received, millis())
                                       : autopilot_idle(&device, millis());
  if (reply->length > 0) Serial.write(reply->bytes, reply->length);
}
