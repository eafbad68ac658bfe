/* From raw readings to a heading and a rate that can be steered by. */
#ifndef SENSORS_H
#define SENSORS_H

#include <stdbool.h>

struct Motion {
    double heading, rate;
    bool compass_ok;
    bool known; /* by the compass, or by dead reckoning */
};

/* `trim` is the rudder angle that keeps the ship straight. */
struct Motion sensors_step(double trim, double dt);

#endif
