/* A heading autopilot for the default ship, in variants. With no IS(...) true, it is sound.
 * Angles are in degrees, positive to starboard, and times in seconds. */
#ifndef AUTOPILOT_H
#define AUTOPILOT_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum Variant {
#define VARIANT(name) VARIANT_##name,
#include "variants.def"
#undef VARIANT
  VARIANT_COUNT
};
extern enum Variant variant;
#define IS(name) (variant == VARIANT_##name)

typedef struct {
  double value, age;
  bool valid, fresh; /* fresh: it came since the last step */
} Reading;

typedef struct {
  Reading heading, rate, rudder;
  double speed_kn;
} Sensors;

typedef struct {
  double heading, rate;
  bool heading_ok, gyro_ok, rudder_ok;
} Estimate;

typedef struct {
  double order, setpoint;
  bool order_due, alarm, standby;
} Status;

extern Sensors sensors;
extern Estimate estimate;
extern Status status;

/* sensors.c */
void report(Reading *reading, double value, bool valid);
void update_estimate(double dt);

/* law.c */
void reset_reference(void);
void reset_integral(void);
void integrate(double error, double dt);
double learned_trim(void);
double steer(double dt);

/* control.c */
void set_heading(double setpoint);
void step(uint32_t time_ms);

/* nmea.c, modbus.c */
void nmea_receive(const uint8_t *bytes, size_t count);
void modbus_receive(const uint8_t *bytes, size_t count);

/* main.c */
void transmit(const void *bytes, size_t count);
void hang(void);

static inline double wrap(double angle) {
  return angle - 360 * floor((angle + 180) / 360);
}

static inline double clamp(double value, double limit) {
  return value > limit ? limit : value < -limit ? -limit : value;
}

/* The weight of a new sample in a first-order filter. */
static inline double weight(double dt, double time_constant) {
  return dt / (time_constant + dt);
}

#endif
