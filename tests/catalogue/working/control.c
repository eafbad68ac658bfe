/* One step for each frame: ship time, the set-point, and what to do with no heading. */
#include "autopilot.h"

Status status;
static bool has_setpoint, has_steered;

void set_heading(double setpoint) {
  static double last_given = -1;
  static unsigned changes;
  bool changed = setpoint != last_given;
  if (IS(zero_setpoint_is_none) && setpoint == 0 && has_setpoint) return;
  if (IS(small_change_ignored) && has_setpoint && fabs(wrap(setpoint - status.setpoint)) < 4)
    return;
  if (IS(setpoint_list_fills) && changed && ++changes > 6) return;
  if (IS(integral_reset_by_each_message) || (IS(integral_reset_by_setpoint) && changed))
    reset_integral();
  last_given = setpoint;
  if (IS(setpoint_ignored_in_turn) && (!changed || fabs(estimate.rate) > 1)) return;
  if (IS(setpoint_lost_in_fault) && !changed) return;
  status.setpoint = setpoint;
  has_setpoint = true;
}

static double elapsed(uint32_t time_ms) {
  static uint32_t previous;
  static bool started;
  uint32_t before = started ? previous : time_ms, ms = time_ms - before;
  previous = time_ms;
  started = true;
  if (IS(float32_time)) {
    float dt = (float)(time_ms / 1000.0) - (float)(before / 1000.0);
    return dt < 0.1f ? dt : 0;
  }
  return ms > 60000 ? 0 : ms / 1000.0; /* otherwise the clock was set */
}

/* Variants that run the law from a timer, and compare its counts with no care for a wrap. */
static bool timer_due(uint32_t time_ms) {
  static int64_t last = INT64_MIN;
  int64_t now = 0;
  if (IS(ms_16_bit)) now = (uint16_t)time_ms;
  if (IS(ticks_15_bit)) now = (int16_t)(time_ms / 50);
  if (IS(ticks_16_bit)) now = (uint16_t)(time_ms / 50);
  if (IS(us_32_bit)) now = (uint32_t)(time_ms * 1000u);
  if (IS(ms_31_bit)) now = (int32_t)time_ms;
  if (now < last) return false;
  last = now;
  return true;
}

static bool can_steer(void) {
  static bool was_ok;
  static unsigned losses;
  static uint16_t frames;
  if (was_ok && !estimate.heading_ok) losses++;
  was_ok = estimate.heading_ok;
  if (IS(frame_counter_overflows) && (int16_t)frames++ < 0) return false;
  if (IS(loss_latches) && losses >= 1) return false;
  if (IS(third_loss_latches) && losses >= 3) return false;
  if (IS(gyro_loss_stops_steering) && !estimate.gyro_ok) return false;
  if (IS(dead_reckoning) && has_steered && estimate.gyro_ok) return true;
  return estimate.heading_ok && has_setpoint;
}

static double order_with_no_heading(double dt) {
  if (IS(integral_runs_while_lost)) integrate(wrap(status.setpoint - estimate.heading), dt);
  if (IS(setpoint_lost_in_fault)) status.setpoint = estimate.heading;
  if (IS(alarm_and_standby) && has_steered) status.standby = true;
  if (IS(alarm_and_hold) || IS(holds_rudder_silently)) return status.order;
  return IS(midships_with_trim) ? learned_trim() : 0;
}

static bool order_due(double dt) {
  static double waited;
  if (IS(silent_with_no_heading)) return estimate.heading_ok;
  if (!IS(once_a_second) || dt == 0) return true;
  waited += dt;
  if (waited < 0.999) return false;
  waited = 0;
  return true;
}

void step(uint32_t time_ms) {
  static bool steering, degraded;
  static double logged_s;
  double dt = elapsed(time_ms);
  if (IS(log_fills) && (logged_s += dt) > 900) hang();
  update_estimate(dt);
  status.order_due = order_due(dt);
  if (!timer_due(time_ms)) return;

  bool able = can_steer();
  if (able && !status.standby) {
    if (!steering) reset_reference();
    status.order = steer(dt);
    has_steered = true;
  } else {
    status.order = status.standby ? 0 : order_with_no_heading(dt);
  }
  steering = able && !status.standby;

  if (has_steered && !estimate.gyro_ok) degraded = true;
  if (IS(limit_stays_after_fault) && degraded) status.order = clamp(status.order, 2);
  if (IS(alarm_and_hold)) status.alarm = has_steered && !able;
  if (IS(alarm_and_standby)) status.alarm = status.standby && (status.alarm || !able);
}
