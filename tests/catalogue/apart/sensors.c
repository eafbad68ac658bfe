#include "sensors.h"

#include "clock.h"
#include "maths.h"
#include "pilot.h"

#define RECKONING_S 40
#define FROZEN_DEG 40 /* this much turning with no change of reading means a frozen compass */
#define DERIVATIVE_FILTER_S 0.7

static struct Motion motion;

static void expire(struct Reading *reading, uint32_t timeout_ms)
{
    if (reading->fresh)
        reading->at_ms = bug == STAMP_IN_16_BIT_TICKS ? (uint16_t)(now_ms / 50) * 50u : now_ms;
    if (now_ms - reading->at_ms > timeout_ms)
        reading->valid = false;
}

static void expire_all(void)
{
    uint32_t usual = habits.timeout_ms;
    expire(&in.heading, bug == NO_HEADING_TIMEOUT ? UINT32_MAX : bug == LONG_HEADING_TIMEOUT ? 40 * usual : usual);
    expire(&in.rate, bug == NO_RATE_TIMEOUT ? UINT32_MAX : usual);
    expire(&in.rudder, usual);
    expire(&in.speed, usual);
}

static double smaller_if_agreed(double a, double b) { return a * b <= 0 ? 0 : fabs(a) < fabs(b) ? a : b; }

/* Order, feedback and gyro must all say that the ship turns, so that a fault in one of them blames no compass. */
static bool compass_frozen(bool gyro_ok, double trim, double dt)
{
    static double reading, trim_then, turned;
    if (in.heading.value != reading) {
        reading = in.heading.value;
        trim_then = trim;
        turned = 0;
    } else if (fabs(turned) < FROZEN_DEG && out.engaged && in.heading.fresh && in.heading.valid && in.rudder.valid) {
        double rate = SHIP_K * smaller_if_agreed(out.order - trim_then, in.rudder.value - trim_then);
        turned += (gyro_ok ? smaller_if_agreed(rate, in.rate.value) : rate) * dt;
    }
    return fabs(turned) >= FROZEN_DEG;
}

static double compass_reading(void)
{
    static double accepted = NAN;
    double heading = in.heading.value;

    /* The table of deviations is all zeros, but the word after its last entry is not. */
    if (bug == DEVIATION_TABLE_OVERRUN && heading > 345)
        heading += 12 * (heading - 345) / 15;
    if (bug == OUTLIER_LOCKOUT && fabs(wrap180(heading - accepted)) > 15)
        return accepted;
    return accepted = heading;
}

static double filter_heading(double state, double input, double dt)
{
    double share = filter_share(habits.heading_filter_s, dt), change = wrap180(input - state);

    if (bug == FILTER_NOT_WRAPPED)
        change = input - state;
    if (bug == INTEGER_FILTER)
        return wrap360(state + floor(10 * share * change) / 10);
    if (bug == ATAN_FOR_ATAN2) {
        double a = state * RADIANS_PER_DEGREE, b = input * RADIANS_PER_DEGREE;
        double east = (1 - share) * sin(a) + share * sin(b), north = (1 - share) * cos(a) + share * cos(b);
        return wrap360(atan(east / north) / RADIANS_PER_DEGREE);
    }
    return wrap360(state + share * change);
}

/* Two stages, because a difference magnifies the compass's noise. */
static double rate_from_compass(double heading, bool restart, double dt)
{
    static double previous, rough, smooth;
    if (restart) {
        previous = heading;
        rough = smooth = 0;
    }
    double change = bug == DERIVATIVE_NOT_WRAPPED ? heading - previous : wrap180(heading - previous);
    previous = heading;
    if (dt > 0) {
        low_pass(&rough, change / dt, DERIVATIVE_FILTER_S, dt);
        low_pass(&smooth, rough, DERIVATIVE_FILTER_S, dt);
        if (bug == DERIVATIVE_UNFILTERED)
            return change / dt;
    }
    return bug == FALLBACK_RATE_SIGN ? -smooth : smooth;
}

static void estimate_rate(bool gyro_ok, double from_compass, double dt)
{
    static bool gyro_failed;
    gyro_failed |= !gyro_ok;

    if (bug == GYRO_LOSS_LATCHED && gyro_failed)
        motion.rate = 0;
    else if (gyro_ok)
        low_pass(&motion.rate, bug == RATE_SIGN ? -in.rate.value : in.rate.value, habits.rate_filter_s, dt);
    else
        motion.rate = from_compass;
}

struct Motion sensors_step(double trim, double dt)
{
    static double heading, lost_s = RECKONING_S;

    expire_all();
    bool gyro_ok = in.rate.valid && !habits.no_gyro, was_known = motion.known, was_ok = motion.compass_ok;
    bool can_reckon = habits.on_loss == RECKON && gyro_ok;

    motion.compass_ok = !compass_frozen(gyro_ok, trim, dt) && in.heading.valid;
    lost_s = motion.compass_ok ? 0 : lost_s + dt;
    motion.known = motion.compass_ok || (was_known && can_reckon && lost_s < RECKONING_S);

    if (motion.compass_ok && in.heading.fresh)
        heading = compass_reading();
    else if (can_reckon)
        heading = wrap360(heading + (bug == RECKONING_SIGN ? -dt : dt) * in.rate.value);

    /* A filter that began anywhere else would kick the rudder. */
    if (motion.known && !was_known && bug != FILTER_NOT_SEEDED)
        motion.heading = heading;
    motion.heading = filter_heading(motion.heading, heading, dt);

    if (bug == NAN_IN_RATE_FILTER && in.rate.fresh && !in.rate.valid)
        low_pass(&motion.rate, NAN, habits.rate_filter_s, dt);
    else
        estimate_rate(gyro_ok, rate_from_compass(heading, !was_ok, dt), dt);

    in.heading.fresh = in.rate.fresh = in.rudder.fresh = in.speed.fresh = false;
    return motion;
}
