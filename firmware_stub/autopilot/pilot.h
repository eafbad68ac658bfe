/* Everything around the law that does not depend on the protocol: time, and lost sensors.
 * A protocol reports what it hears, then takes one step for each state. */
#ifndef AUTOPILOT_PILOT_H
#define AUTOPILOT_PILOT_H

#include <stdbool.h>
#include <stdint.h>

#include "law.h"

typedef struct {
  float value;
  uint32_t age_ms;
  bool valid;
  bool is_new; /* heard since the last step */
} ApReading;

typedef struct {
  Law law;
  ApReading heading, yaw_rate;
  float setpoint;
  enum { AP_SETPOINT_NONE, AP_SETPOINT_HELD, AP_SETPOINT_GIVEN } setpoint_source;
  float earlier_heading, estimated_rate;
  bool has_earlier_heading;
  uint32_t ship_ms, board_ms; /* at the last step */
  bool has_stepped, has_ship_time, on_ship_time;
  uint32_t next_alarm_in_ms;
} Pilot;

typedef struct {
  float rudder;
  bool alarm; /* the heading is lost, and it is time to say so */
} ApOrder;

void pilot_init(Pilot *pilot, const LawSettings *settings);

/* Degrees, and degrees a second. A value that no sensor could give counts as invalid. */
void pilot_hear_heading(Pilot *pilot, float heading, bool valid);
void pilot_hear_yaw_rate(Pilot *pilot, float yaw_rate, bool valid);
void pilot_hear_setpoint(Pilot *pilot, float setpoint);

ApOrder pilot_step_on_ship_time(Pilot *pilot, uint32_t ship_ms, uint32_t board_ms);
ApOrder pilot_step_on_board_time(Pilot *pilot, uint32_t board_ms);

/* Whether the bench is sending its ship time. */
bool pilot_follows_ship_time(const Pilot *pilot, uint32_t board_ms);

/* Whether states have stopped coming, so that a step on the board's time is due without one. */
bool pilot_is_starved(const Pilot *pilot, uint32_t board_ms);

#endif
