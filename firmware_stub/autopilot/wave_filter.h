/* Keeps wave yaw away from the law, so that the rudder does not chase each wave. It is the same
 * filter as the bench's emulator has, and it switches itself on and off. Angles are in degrees. */
#ifndef AUTOPILOT_WAVE_FILTER_H
#define AUTOPILOT_WAVE_FILTER_H

#include <stdbool.h>

/* The ship, by Nomoto. A first-order ship has T2 and T3 of 0. */
typedef struct {
  float K;           /* 1/s */
  float T1, T2, T3;  /* s */
  float rudder_rate; /* degrees a second */
} LawShip;

typedef struct {
  float heading, yaw_rate;
} LawMotion;

/* All zero at the start. */
typedef struct {
  bool started : 1, on : 1, swung_to_port : 1, swung_to_starboard : 1;
  LawMotion estimate;
  float push, rudder, lagged, error, slow_error, bandwidth;
  float smoothing, swings;
} LawWaveFilter;

/* The motion to steer by. `order` has stood for the `dt` since the last call. */
LawMotion law_filter_waves(LawWaveFilter *filter, const LawShip *model, float kp, float kd,
                           LawMotion measured, float order, float dt);

#endif
