/* A PID law for a ship with K = 0.25 1/s and T = 10 s. */
#include "autopilot.h"

#include <stdlib.h>

#define KP 1.5
#define KD 10.0
#define SHIP_K 0.25
#define MAX_INTEGRATED_ERROR 3.0
#define MAX_TRIM 15.0
#define MAX_REFERENCE_LEAD 15.0

static double integral, reference, reference_rate;

static double gain(void) {
  if (IS(speed_schedule_unbounded)) return 100 / fmax(sensors.speed_kn * sensors.speed_kn, 0.01);
  if (IS(speed_table_too_short) && sensors.speed_kn >= 16) return 0;
  return IS(half_gain) ? 0.5 : IS(double_gain) ? 2 : 1;
}

static double heading_error(double target) {
  double error = target - estimate.heading;
  if (IS(no_wrap)) return target - sensors.heading.value;
  if (IS(wrap_one_way)) return fmod(error + 180, 360) - 180;
  if (IS(long_way_through_south)) return wrap(target) - wrap(estimate.heading);
  if (IS(error_int8)) return (int8_t)(long)wrap(error) + fmod(wrap(error), 1);
  return wrap(error);
}

void reset_reference(void) {
  reference = estimate.heading;
  reference_rate = 0;
}

/* The heading to steer now, which in some variants moves gradually to the set-point. */
static double target_heading(double dt) {
  double remaining = wrap(status.setpoint - reference);
  if (IS(reference_no_wrap)) remaining = status.setpoint - reference;
  if (IS(turn_rate_30) || IS(turn_rate_60))
    reference_rate = clamp(remaining / 5, IS(turn_rate_30) ? 0.5 : 1);
  else if (IS(reference_model) || IS(reference_no_wrap))
    reference_rate += weight(dt, 3) * (clamp(remaining / 12, 3) - reference_rate);
  else
    return status.setpoint;
  double lead = wrap(reference - estimate.heading);
  if (fabs(lead) < MAX_REFERENCE_LEAD || lead * reference_rate < 0)
    reference += reference_rate * dt;
  return reference;
}

void reset_integral(void) {
  integral = 0;
}

double learned_trim(void) {
  return integral;
}

void integrate(double error, double dt) {
  double integral_time = IS(slow_integral) ? 180 : IS(quick_integral) ? 25 : 60;
  bool unbounded = IS(windup) || (IS(windup_to_port) && error < 0) || IS(integral_runs_while_lost);
  if (IS(no_integral)) return;
  if (IS(integral_sign)) error = -error;
  if (IS(integral_whole_degrees)) error = 2 * trunc(error / 2);
  if (IS(integral_sticks_at_limit) && fabs(integral) >= 6) return;
  if (IS(integral_runs_while_lost) && estimate.heading_ok) unbounded = false;
  if (!unbounded && !IS(windup_in_jam)) error = clamp(error, MAX_INTEGRATED_ERROR);
  integral += gain() * KP / integral_time * error * dt;
  if (!unbounded) integral = clamp(integral, IS(windup_in_jam) ? 35 : MAX_TRIM);
  if (IS(integral_limit_too_small)) integral = clamp(integral, 5.5);
  if (IS(integral_never_negative)) integral = fmax(integral, 0);
}

static bool may_integrate(double error, double demand, double limit) {
  if (IS(windup) || (IS(windup_to_port) && error < 0)) return true;
  bool saturated = fabs(demand) >= limit && demand * error > 0;
  bool jammed = estimate.rudder_ok && fabs(status.order - sensors.rudder.value) > 5;
  if (IS(windup_in_jam)) return !saturated && fabs(estimate.rate) < 0.2;
  return estimate.heading_ok && !saturated && !(jammed && fabs(error) > 5);
}

/* A notch at the usual frequency of encounter. */
static double without_waves(double value, double dt) {
  static double level, slope;
  const double frequency = 0.8, width = 0.5, depth = 0.8;
  dt = fmin(dt, 1);
  slope += dt * frequency * (frequency * (value - level) - 2 * width * slope);
  level += dt * slope;
  return value - depth * 2 * width * slope / frequency;
}

/* Rounds with hysteresis, or the order would flicker between two steps. */
static double to_step(double demand, double step) {
  return fabs(demand - status.order) < step ? status.order : round(demand / step) * step;
}

/* The same law as on a processor with no floating point: tenths of a degree, and milliseconds. */
static double steer_in_tenths(double dt) {
  static int32_t sum;
  const int32_t per_tenth = 40000, max_sum = 150 * per_tenth;
  int32_t error = (int32_t)(lround(status.setpoint * 10) - lround(estimate.heading * 10));
  int32_t rate_per_minute = (int32_t)lround(estimate.rate * 600);
  error = (error + 5400) % 3600 - 1800;
  int32_t order = error * 3 / 2 - rate_per_minute / 6 + sum / per_tenth;
  if (may_integrate(error / 10.0, order, 350))
    sum += (error > 30 ? 30 : error < -30 ? -30 : error) * (int32_t)lround(dt * 1000);
  sum = sum > max_sum ? max_sum : sum < -max_sum ? -max_sum : sum;
  return labs(order - lround(status.order * 10)) <= 1 ? status.order : clamp(order, 350) / 10;
}

static double limit_order(double demand, double limit) {
  if (IS(no_order_limit) || (IS(no_port_limit) && demand < 0)) return demand;
  if (IS(port_limit_too_small)) demand = fmax(demand, -3.5);
  if (IS(order_int8)) return (int8_t)lround(clamp(demand, limit) * 4) / 4.0;
  if (IS(follows_lost_rudder_feedback))
    demand = sensors.rudder.value + clamp(demand - sensors.rudder.value, 4);
  return clamp(demand, limit);
}

double steer(double dt) {
  static bool started;
  if (IS(integer_tenths)) return steer_in_tenths(dt);
  if (IS(kick_on_engaging) && !started) integral = 8;
  started = true;

  double limit = IS(rudder_limit_15) ? 15 : 35;
  double error = heading_error(target_heading(dt));
  if (IS(dead_band_wave_filter)) error -= clamp(error, 1);
  double demand = gain() * (KP * error - KD * (estimate.rate - reference_rate));
  if (IS(dead_band_wave_filter)) demand = without_waves(demand, dt);
  demand += reference_rate / SHIP_K + integral;
  if (may_integrate(error, demand, limit)) integrate(error, dt);

  if (IS(chatter)) demand += error >= 0 ? 1.5 : -1.5;
  if (IS(dead_band_limit_cycle)) demand = fabs(error) < 1 ? 0 : demand + copysign(8, error);
  if (IS(half_degree_orders)) demand = to_step(demand, 0.5);
  return limit_order(demand, limit);
}
