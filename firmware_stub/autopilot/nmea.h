/* The autopilot's side of NMEA 0183: what each sentence means, and what to answer. */
#ifndef NMEA_H
#define NMEA_H

#include "pilot.h"
#include "sentence.h"

typedef struct {
  Sentence sentence;
  uint32_t sequence; /* of the last $PHILT */
  float rudder;      /* the answer to it */
} Nmea;

/* True when this byte completes a good sentence. */
bool nmea_receive(Nmea *nmea, Pilot *pilot, uint8_t byte, uint32_t board_ms, Reply *reply);

void nmea_send_order(Order order, Reply *reply);

#endif
