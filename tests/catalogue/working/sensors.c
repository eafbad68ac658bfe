/* From readings to a heading and a rate of turn, and whether each can be used. */
#include "autopilot.h"

#define COMPASS_FILTER_S 1.0
#define GYRO_FILTER_S 0.4
#define DERIVATIVE_FILTER_S 0.9

Sensors sensors;
Estimate estimate;
static double compass_rate; /* stands in for the rate gyro */

static double timeout(void) {
  return IS(long_timeout) ? 5 : 2.5;
}

void report(Reading *reading, double value, bool valid) {
  reading->valid = valid;
  reading->fresh = true;
  if (valid) reading->value = value;
}

static bool usable(Reading *reading, double dt, double max_age) {
  reading->age = reading->fresh ? 0 : reading->age + dt;
  return reading->valid && reading->age <= max_age;
}

static bool uses_gyro(void) {
  return !(IS(no_rate_gyro) || IS(filtered_derivative) || IS(derivative_no_wrap) ||
           IS(raw_derivative) || IS(derivative_spike_after_gap));
}

static void differentiate(double heading, double gap, bool restart) {
  static double previous, first_stage, turned, elapsed;
  double change = IS(derivative_no_wrap) ? heading - previous : wrap(heading - previous);
  previous = heading;
  if (IS(derivative_spike_after_gap) && gap > 0 && estimate.heading_ok) {
    gap = 0.05;
    restart = false;
  }
  if (restart) {
    compass_rate = first_stage = estimate.gyro_ok ? estimate.rate : 0;
    turned = elapsed = 0;
  } else if (IS(raw_derivative)) {
    compass_rate = change / gap;
  } else if (IS(no_rate_gyro)) {
    turned += change;
    elapsed += gap;
    if (elapsed < 0.99) return;
    compass_rate += 0.5 * (turned / elapsed - compass_rate);
    turned = elapsed = 0;
  } else {
    first_stage += weight(gap, DERIVATIVE_FILTER_S) * (change / gap - first_stage);
    compass_rate += weight(gap, DERIVATIVE_FILTER_S) * (first_stage - compass_rate);
  }
}

static void filter_heading(double heading, double gap, bool restart) {
  if (restart && !(IS(filter_starts_at_north) && gap == 0)) {
    estimate.heading = heading;
    return;
  }
  double predicted = estimate.heading + estimate.rate * gap;
  double surprise = IS(filter_no_wrap) ? heading - predicted : wrap(heading - predicted);
  estimate.heading = predicted + weight(gap, COMPASS_FILTER_S) * surprise;
  estimate.heading -= 360 * floor(estimate.heading / 360);
}

static void update_rate(double dt) {
  estimate.gyro_ok = usable(&sensors.rate, dt, IS(stale_rate) ? INFINITY : timeout());
  if (!uses_gyro()) estimate.gyro_ok = false;
  double gyro = sensors.rate.value;
  if (IS(rate_sign)) gyro = -gyro;
  if (IS(rate_unsigned)) gyro = fabs(gyro);
  if (IS(rate_int16)) gyro = (int16_t)lround(gyro * 6000) / 6000.0; /* 0.01 degree a minute */
  if (estimate.gyro_ok)
    estimate.rate += weight(dt, GYRO_FILTER_S) * (gyro - estimate.rate);
  else if (!IS(rate_frozen_when_lost))
    estimate.rate = compass_rate;
}

static void update_heading(double dt) {
  static double gap;
  static bool started, reckoned;
  double max_age = IS(stale_heading) ? INFINITY : IS(stale_heading_45_s) ? 45 : timeout();
  double heading = sensors.heading.value;
  estimate.heading_ok = usable(&sensors.heading, dt, max_age);
  if (IS(zero_heading_is_none) && (int)heading == 0) estimate.heading_ok = false;
  if (IS(heading_int16)) heading = (int16_t)lround(heading * 100) / 100.0;
  gap += dt;
  if (sensors.heading.fresh && sensors.heading.valid) {
    bool restart = !started || reckoned || gap <= 0 || gap > timeout();
    if (IS(nan_stays_in_filter) && isnan(estimate.heading)) restart = false;
    differentiate(heading, gap, restart);
    filter_heading(heading, gap, restart);
    started = true;
    reckoned = false;
    gap = 0;
  } else if (IS(dead_reckoning) && started && estimate.gyro_ok && !estimate.heading_ok) {
    estimate.heading += estimate.rate * gap;
    gap = 0;
    reckoned = true;
  }
}

void update_estimate(double dt) {
  update_rate(dt);
  update_heading(dt);
  estimate.rudder_ok = usable(&sensors.rudder, dt, timeout());
  sensors.heading.fresh = sensors.rate.fresh = sensors.rudder.fresh = false;
}
