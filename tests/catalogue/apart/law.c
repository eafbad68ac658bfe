#include "law.h"

#include "maths.h"
#include "pilot.h"

#define INTEGRATED_DEG 3 /* a larger error is a turn, and says nothing about the trim */
#define DESIGN_KN 10

double trim;

double law_rudder_limit(void)
{
    return in.rudder_limit > 0 ? fmin(in.rudder_limit, habits.rudder_limit) : habits.rudder_limit;
}

/* A rudder bites harder at speed. */
static double speed_gain(void)
{
    if (!habits.gain_by_speed)
        return 1;
    double speed = DESIGN_KN + clip(in.speed.value - DESIGN_KN, 3);
    if (!in.speed.valid)
        speed = bug == LOST_SPEED_DIVIDES_BY_ZERO ? 0 : DESIGN_KN;
    return DESIGN_KN / speed;
}

/* The band is subtracted, so the order has no step at its edge. */
static double beyond_dead_band(double error, double rate, double dt)
{
    static double yawing, widest;
    double band = habits.dead_band;

    if (bug == DEAD_BAND_RATCHETS) {
        low_pass(&yawing, fabs(rate), 30, dt);
        band = widest = fmax(widest, fmax(band, 6 * yawing));
    }
    if (bug == DEAD_BAND_ONE_SIDED)
        return fabs(error) < band ? 0 : error - band;
    if (bug == DEAD_BAND_CUTS_ORDER)
        return fabs(error) < band ? 0 : error;
    return error - clip(error, band);
}

void law_integrate(double error, double dt)
{
    double step = habits.ki * clip(error, INTEGRATED_DEG) * dt;

    switch (bug) {
    case NO_INTEGRAL: step = 0; break;
    case INTEGRAL_SIGN: step = -step; break;
    case INTEGRAL_WITHOUT_DT: step = dt > 0 ? step / dt : 0; break;
    case INTEGRAL_TRUNCATED: step = trunc(step * 256) / 256; break;
    case INTEGRAL_ONLY_NEAR_COURSE: step = fabs(error) < INTEGRATED_DEG ? step : 0; break;
    default: break;
    }
    trim = clip(trim + step, law_rudder_limit());
}

static void update_trim(struct Course course, double error, double wanted, double dt)
{
    static bool ever_saturated;
    bool saturated = fabs(wanted) > law_rudder_limit() && wanted * error > 0;
    ever_saturated |= saturated;

    if (bug == WINDUP || (bug == WINDUP_TO_PORT && error < 0))
        trim += habits.ki * error * dt;
    else if (bug == WINDUP_IN_RAMP)
        trim += habits.ki * course.remaining * dt;
    else if (!(bug == SATURATION_LATCHED ? ever_saturated : saturated))
        law_integrate(error, dt);
}

double law_order(struct Course course, double rate, double dt)
{
    double limit = law_rudder_limit(), error = beyond_dead_band(course.error, rate, dt);
    double steering = habits.kp * error, damping = habits.kd * (course.rate - rate);
    double wanted = speed_gain() * (steering + damping) + course.rate / SHIP_K + trim;

    update_trim(course, error, wanted, dt);

    switch (bug) {
    case NO_ORDER_LIMIT: return wanted;
    case LIMIT_BEFORE_DAMPING: return clip(steering + trim, limit) + damping;
    case ORDER_IN_16_BITS: wanted = overflow(256 * wanted, 16) / 256; break;
    case FRICTION_CHATTER: wanted += copysign(1.5, wanted - in.rudder.value); break;
    case DEAD_BAND_CUTS_ORDER: wanted = error == 0 ? 0 : wanted; break;
    case LEAST_RUDDER: wanted = wanted == 0 ? 0 : copysign(fmax(fabs(wanted), 3), wanted); break;
    default: break;
    }
    return clip(wanted, limit);
}
