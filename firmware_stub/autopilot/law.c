/* A PID with rate feedback, anti-windup and a wave filter: the law of the bench's emulator. */
#include "law.h"

#include <stdbool.h>

#include "angle.h"

#define INTEGRATED_ERROR 3.0f

/* The bench's default ship, and gains that are critically damped on it at 0.22 rad/s. */
static const LawShip SHIP = {.K = 0.25f, .T1 = 10.0f, .rudder_rate = 7.0f};
const LawSettings LAW_DEFAULTS = {
    .kp = 1.936f, .ki = 0.0426f, .kd = 13.6f, .limit = 35.0f, .ship = &SHIP};

static float clip(float value, float limit) {
  return value > limit ? limit : value < -limit ? -limit : value;
}

void law_reset(Law *law) {
  law->integral = law->order = 0.0f;
  law->waves = (LawWaveFilter){0};
}

float law_step(Law *law, float setpoint, float heading, float yaw_rate, float dt) {
  const LawSettings *settings = &law->settings;
  LawMotion motion = law_filter_waves(&law->waves, settings->ship, settings->kp, settings->kd,
                                      (LawMotion){heading, yaw_rate}, law->order, dt);
  float error = short_way(setpoint - motion.heading);
  float wanted = settings->kp * error + law->integral - settings->kd * motion.yaw_rate;
  /* The integral is there for weather helm. It rests while the order is clipped, and takes only a
   * few degrees of a turn's large error, which would come back as overshoot. */
  bool clipped = fabsf(wanted) >= settings->limit && wanted * error > 0.0f;
  if (!clipped) law->integral += settings->ki * dt * clip(error, INTEGRATED_ERROR);
  law->order = clip(wanted, settings->limit);
  return law->order;
}
