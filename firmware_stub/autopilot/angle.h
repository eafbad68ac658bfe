#ifndef AUTOPILOT_ANGLE_H
#define AUTOPILOT_ANGLE_H

#include <math.h>

/* The same angle, from -180 up to 180 degrees. */
static inline float short_way(float degrees) {
  return degrees - 360.0f * floorf((degrees + 180.0f) / 360.0f);
}

#endif
