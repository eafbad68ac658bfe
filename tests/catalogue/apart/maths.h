/* Angles, limits and filters. A NaN passes through all of them. */
#ifndef MATHS_H
#define MATHS_H

#include <math.h>

#define RADIANS_PER_DEGREE 0.017453292519943295
#define SHIP_K 0.25 /* steady rate of turn for each degree of rudder, 1/s */

static inline double wrap180(double angle) { return remainder(angle, 360); }
static inline double wrap360(double angle) { return angle - 360 * floor(angle / 360); }
static inline double clip(double x, double limit) { return x > limit ? limit : x < -limit ? -limit : x; }

/* The share of the way to its input that a first-order filter moves in one step. */
static inline double filter_share(double tau, double dt) { return dt > 0 ? dt / (tau + dt) : 0; }

static inline void low_pass(double *state, double input, double tau, double dt)
{
    *state += filter_share(tau, dt) * (input - *state);
}

/* Two's complement overflow, with no undefined conversion. */
static inline double overflow(double x, int bits)
{
    double span = ldexp(1, bits), whole = trunc(x);
    return whole - span * floor(whole / span + 0.5);
}

#endif
