/* What the links and the autopilot's core exchange. */
#ifndef PILOT_H
#define PILOT_H

#include "variant.h"

struct Reading {
    double value;
    bool valid;
    bool fresh; /* it came since the last step */
    uint32_t at_ms;
};

enum Mode { TO_SETPOINT, OWN_HEADING, BY_HAND };

struct Inputs {
    struct Reading heading, rate, rudder, speed; /* degrees, degrees a second, degrees, knots */
    enum Mode mode;
    bool has_setpoint;
    double setpoint;
    double rudder_limit, turn_deg_min; /* the operator's limits; 0 if there is none */
};

struct Outputs {
    double order, target;
    bool order_due, engaged, heading_alarm;
    bool dropped_out; /* it went to standby by itself */
};

extern struct Inputs in;
extern struct Outputs out;

static inline void reading_set(struct Reading *reading, double value, bool valid)
{
    reading->fresh = true;
    reading->valid = valid;
    if (valid)
        reading->value = value;
}

/* One control cycle, from `in` to `out`. */
void pilot_step(uint32_t ship_ms);

#endif
