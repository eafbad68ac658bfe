/* A variant is a set of habits, and at most one bug. */
#ifndef VARIANT_H
#define VARIANT_H

#include <stdbool.h>
#include <stdint.h>

#include "bugs.h"

enum OnLoss {
    MIDSHIPS,
    NEUTRAL, /* the rudder angle that the integral has learned */
    HOLD,    /* the rudder stays where it is */
    RECKON,  /* steer by the rate gyro for a while, then midships */
    STANDBY, /* until a person engages it again */
    MUTE,    /* midships for a second, then no orders */
};

/* Angles are in degrees. An option that is 0 is off. */
struct Habits {
    double kp, ki, kd;
    double heading_filter_s, rate_filter_s;
    double rudder_limit, dead_band, order_step;
    double turn_deg_min, slew_deg_s;
    uint32_t order_period_ms, timeout_ms;
    enum OnLoss on_loss;
    bool modbus, no_gyro, gain_by_speed;
    bool orders_by_htd, reports_mode, reports_health, banner;
};

extern struct Habits habits;
extern enum Bug bug;

/* Sets `habits` and `bug`. False if there is no such name. */
bool variant_select(const char *name);

#endif
