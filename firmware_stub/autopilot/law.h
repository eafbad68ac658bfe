/* The control law. To steer with your own, replace law.c and the two structs here.
 * Angles are in degrees. Positive rudder and positive yaw rate turn the bow to starboard. */
#ifndef AUTOPILOT_LAW_H
#define AUTOPILOT_LAW_H

#include "wave_filter.h"

typedef struct {
  float kp;    /* rudder for each degree of error */
  float ki;    /* 1/s */
  float kd;    /* s */
  float limit; /* the largest order */
  const LawShip *ship; /* for the wave filter; NULL for none */
} LawSettings;

typedef struct {
  LawSettings settings;
  float integral, order;
  LawWaveFilter waves;
} Law;

extern const LawSettings LAW_DEFAULTS;

/* Called at power-up and at the start of each trial. */
void law_reset(Law *law);

/* The rudder order. Called once for each state, and only while the heading is good.
 * `yaw_rate` is in degrees a second. `dt` is from 0 to 1 s, and can be 0. */
float law_step(Law *law, float setpoint, float heading, float yaw_rate, float dt);

#endif
