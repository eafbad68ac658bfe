/* The PID law. */
#ifndef LAW_H
#define LAW_H

#include "course.h"

/* The integral: the rudder angle that keeps the ship straight. */
extern double trim;

double law_order(struct Course course, double rate, double dt);
void law_integrate(double error, double dt);
double law_rudder_limit(void);

#endif
