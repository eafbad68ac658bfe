#include "course.h"

#include "maths.h"
#include "pilot.h"

#define LANDING_S 8 /* with EASING_S, a critically damped end to a turn */
#define EASING_S 2
#define LEFT_BEHIND_DEG 10

static double setpoint_seen = NAN, reference = NAN, reference_rate;

static void restart_reference(double heading)
{
    reference = heading;
    reference_rate = 0;
}

void course_engage(double heading)
{
    out.target = heading;
    setpoint_seen = NAN;
    if (bug != REFERENCE_KEPT_IN_STANDBY || isnan(reference))
        restart_reference(heading);
}

void course_resume(double heading)
{
    if (bug == RECOVERY_TAKES_PRESENT_HEADING)
        out.target = heading;
    restart_reference(heading);
}

static bool refuses(double setpoint)
{
    static int logged;
    double change = fabs(wrap180(setpoint - out.target));

    switch (bug) {
    case SETPOINT_ZERO_IS_NONE: return setpoint == 0;
    case SMALL_CHANGE_IGNORED: return change < 5;
    case LARGE_CHANGE_REFUSED: return change > 90;
    case BUSY_WHILE_TURNING: return fabs(wrap180(out.target - reference)) > 1;
    case COURSE_LOG_FULL: return ++logged > 8;
    default: return false;
    }
}

static void take_setpoint(double heading)
{
    if (!in.has_setpoint || in.setpoint == setpoint_seen)
        return;
    setpoint_seen = in.setpoint;
    if (refuses(in.setpoint))
        return;
    out.target = in.setpoint;

    /* The short way must be measured from where the ship is. */
    if (fabs(wrap180(reference - heading)) > LEFT_BEHIND_DEG)
        restart_reference(heading);
}

static void move_reference(double dt)
{
    double limit = (in.turn_deg_min > 0 ? in.turn_deg_min : habits.turn_deg_min) / 60;
    double left = bug == RAMP_IN_SIGNED_ANGLES ? wrap180(out.target) - wrap180(reference) : wrap180(out.target - reference);

    if (limit == 0) {
        restart_reference(out.target);
        return;
    }
    if (bug == RAMP_NEVER_LANDS)
        reference_rate = left > 0 ? limit : left < 0 ? -limit : 0;
    else
        low_pass(&reference_rate, clip(left / LANDING_S, limit), EASING_S, dt);
    reference = wrap360(reference + reference_rate * dt);
}

static double heading_error(double heading)
{
    static double last;
    double plain = reference - heading, error = wrap180(plain);

    switch (bug) {
    case ERROR_NOT_WRAPPED: return plain;
    case ERROR_WRAPPED_ONE_WAY: return plain > 180 ? plain - 360 : plain;
    case ERROR_WRAPPED_BY_FMOD: return fmod(plain + 180, 360) - 180;
    case ERROR_IN_8_BITS: return overflow(error, 8) + (error - trunc(error));
    case ANGLES_IN_16_BITS: return wrap180((overflow(100 * reference, 16) - overflow(100 * heading, 16)) / 100);
    case TURNS_COUNTED: return last += wrap180(error - last);
    case DIRECTION_LATCHED:
        if (fabs(last) > 10 && error * last < 0)
            error += copysign(360, last);
        return last = error;
    default: return error;
    }
}

struct Course course_step(double heading, double dt)
{
    take_setpoint(heading);
    move_reference(dt);
    return (struct Course){heading_error(heading), reference_rate, wrap180(out.target - heading)};
}
