/* The autopilot's side of NMEA 0183: what each sentence means, and what to answer. */
#ifndef AUTOPILOT_NMEA_H
#define AUTOPILOT_NMEA_H

#include "pilot.h"
#include "sentence.h"

typedef struct {
  ApSentence sentence;
  uint32_t sequence; /* of the last $PHILT */
  float rudder;      /* the answer to it */
} ApNmea;

/* True when this byte completes a good sentence. */
bool ap_nmea_receive(ApNmea *nmea, Pilot *pilot, uint8_t byte, uint32_t board_ms, ApReply *reply);

void ap_nmea_send_order(ApOrder order, ApReply *reply);

#endif
