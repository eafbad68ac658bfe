#include "pilot.h"

#include "angle.h"

#define STALE_MS 1000u
#define MAX_STEP_MS 1000u
#define NEW_TRIAL_MS 600000u
#define ALARM_PERIOD_MS 1000u
#define RATE_FILTER_S 0.5f
/* In lockstep the ship waits whenever the bench does, so a short pause is no loss of heading. */
#define MAX_PAUSE_MS 3000u

static bool is_plausible(float degrees) {
  return fabsf(degrees) <= 360.0f; /* false for NaN */
}

static float seconds(uint32_t ms) {
  return (float)ms / 1000.0f;
}

static void hear(ApReading *reading, float value, bool valid) {
  reading->valid = valid && is_plausible(value);
  reading->is_new = reading->valid;
  reading->value = value;
}

static void let_time_pass(ApReading *reading, uint32_t ms) {
  reading->age_ms = ms > UINT32_MAX - reading->age_ms ? UINT32_MAX : reading->age_ms + ms;
}

static bool is_usable(const ApReading *reading) {
  return reading->valid && (reading->is_new || reading->age_ms <= STALE_MS);
}

static void mark_as_used(ApReading *reading) {
  if (reading->is_new) reading->age_ms = 0;
  reading->is_new = false;
}

void pilot_init(Pilot *pilot, const LawSettings *settings) {
  *pilot = (Pilot){.law.settings = *settings};
  law_reset(&pilot->law);
}

void pilot_hear_heading(Pilot *pilot, float heading, bool valid) {
  hear(&pilot->heading, heading, valid);
}

void pilot_hear_yaw_rate(Pilot *pilot, float yaw_rate, bool valid) {
  hear(&pilot->yaw_rate, yaw_rate, valid);
}

void pilot_hear_setpoint(Pilot *pilot, float setpoint) {
  if (!is_plausible(setpoint)) return;
  pilot->setpoint = setpoint;
  pilot->setpoint_source = AP_SETPOINT_GIVEN;
}

/* The sensor's rate, or else the change in heading through a first-order filter. */
static void estimate_yaw_rate(Pilot *pilot) {
  const ApReading *heading = &pilot->heading;
  if (is_usable(&pilot->yaw_rate)) {
    pilot->estimated_rate = pilot->yaw_rate.value;
  } else if (heading->is_new && pilot->has_earlier_heading) {
    float turn = short_way(heading->value - pilot->earlier_heading);
    pilot->estimated_rate =
        (pilot->estimated_rate * RATE_FILTER_S + turn) / (RATE_FILTER_S + seconds(heading->age_ms));
  }
  pilot->earlier_heading = heading->value;
}

static ApOrder go_midships(Pilot *pilot, uint32_t elapsed_ms) {
  bool alarm = elapsed_ms >= pilot->next_alarm_in_ms;
  pilot->next_alarm_in_ms = alarm ? ALARM_PERIOD_MS : pilot->next_alarm_in_ms - elapsed_ms;
  return (ApOrder){.rudder = 0.0f, .alarm = alarm};
}

static ApOrder steer(Pilot *pilot, uint32_t elapsed_ms) {
  float heading = pilot->heading.value, yaw_rate = pilot->estimated_rate;
  float dt = seconds(elapsed_ms < MAX_STEP_MS ? elapsed_ms : MAX_STEP_MS);
  if (pilot->setpoint_source == AP_SETPOINT_NONE) {
    pilot->setpoint = heading;
    pilot->setpoint_source = AP_SETPOINT_HELD;
  }
  pilot->next_alarm_in_ms = 0;
  return (ApOrder){.rudder = law_step(&pilot->law, pilot->setpoint, heading, yaw_rate, dt)};
}

static ApOrder step(Pilot *pilot, uint32_t elapsed_ms, uint32_t board_ms) {
  pilot->has_stepped = true;
  pilot->board_ms = board_ms;
  let_time_pass(&pilot->heading, elapsed_ms);
  let_time_pass(&pilot->yaw_rate, elapsed_ms);
  bool has_heading = is_usable(&pilot->heading);
  if (has_heading) estimate_yaw_rate(pilot);
  pilot->has_earlier_heading = has_heading;
  mark_as_used(&pilot->heading);
  mark_as_used(&pilot->yaw_rate);
  return has_heading ? steer(pilot, elapsed_ms) : go_midships(pilot, elapsed_ms);
}

static void start_trial(Pilot *pilot) {
  law_reset(&pilot->law);
  pilot->has_earlier_heading = false;
  pilot->estimated_rate = 0.0f;
  if (pilot->setpoint_source == AP_SETPOINT_HELD) pilot->setpoint_source = AP_SETPOINT_NONE;
}

ApOrder pilot_step_on_ship_time(Pilot *pilot, uint32_t ship_ms, uint32_t board_ms) {
  /* The difference is right across a wrap, and huge if ship time has gone back. */
  bool new_trial = !pilot->has_ship_time || ship_ms - pilot->ship_ms > NEW_TRIAL_MS;
  uint32_t elapsed_ms = new_trial ? 0 : ship_ms - pilot->ship_ms;
  if (new_trial) start_trial(pilot);
  pilot->ship_ms = ship_ms;
  pilot->has_ship_time = pilot->on_ship_time = true;
  return step(pilot, elapsed_ms, board_ms);
}

ApOrder pilot_step_on_board_time(Pilot *pilot, uint32_t board_ms) {
  pilot->on_ship_time = false;
  return step(pilot, pilot->has_stepped ? board_ms - pilot->board_ms : 0, board_ms);
}

bool pilot_follows_ship_time(const Pilot *pilot, uint32_t board_ms) {
  return pilot->on_ship_time && board_ms - pilot->board_ms <= MAX_PAUSE_MS;
}

bool pilot_is_starved(const Pilot *pilot, uint32_t board_ms) {
  return pilot->has_stepped && !pilot_follows_ship_time(pilot, board_ms) &&
         board_ms - pilot->board_ms > STALE_MS;
}
