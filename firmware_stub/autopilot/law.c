/* A PID with rate feedback and anti-windup: the same law as the bench's emulator. */
#include "law.h"

#include <stdbool.h>

#include "angle.h"

#define INTEGRATED_ERROR 3.0f

/* Critically damped at 0.22 rad/s on the bench's default ship (K = 0.25 /s, T = 10 s). */
const LawSettings LAW_DEFAULTS = {.kp = 1.936f, .ki = 0.0426f, .kd = 13.6f, .limit = 35.0f};

static float clip(float value, float limit) {
  return value > limit ? limit : value < -limit ? -limit : value;
}

void law_reset(Law *law) {
  law->integral = 0.0f;
}

float law_step(Law *law, float setpoint, float heading, float yaw_rate, float dt) {
  const LawSettings *settings = &law->settings;
  float error = short_way(setpoint - heading);
  float wanted = settings->kp * error + law->integral - settings->kd * yaw_rate;
  /* The integral is there for weather helm. It rests while the order is clipped, and takes only a
   * few degrees of a turn's large error, which would come back as overshoot. */
  bool clipped = fabsf(wanted) >= settings->limit && wanted * error > 0.0f;
  if (!clipped) law->integral += settings->ki * dt * clip(error, INTEGRATED_ERROR);
  return clip(wanted, settings->limit);
}
