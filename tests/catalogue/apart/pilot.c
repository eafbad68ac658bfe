/* Modes, the loss of the heading, and the pace of orders. */
#include "pilot.h"

#include "board.h"
#include "clock.h"
#include "law.h"
#include "maths.h"
#include "sensors.h"

#define MUTE_AFTER_S 1

struct Inputs in;
struct Outputs out;

static int losses;
static double blind_s;

static void watch_compass(bool ok)
{
    static bool was_ok;
    if (was_ok && !ok) {
        losses++;
        if (bug == FAULT_GAIN_NOT_RESTORED) {
            habits.kp /= 4;
            habits.kd /= 4;
        }
    }
    was_ok = ok;
    out.heading_alarm = !ok && !(bug == ALARM_SLOTS_FILL && losses > 3);
}

/* Returns whether the operator changed the mode, which also ends a drop-out. */
static bool update_mode(bool heading_known)
{
    static enum Mode mode;
    bool changed = in.mode != mode;
    mode = in.mode;

    if (changed)
        out.dropped_out = false;
    if (habits.on_loss == STANDBY && mode != BY_HAND && losses > 0 && !heading_known)
        out.dropped_out = true;
    out.engaged = mode != BY_HAND && !out.dropped_out;
    return changed;
}

static double order_without_heading(void)
{
    static double held;
    if (blind_s == 0)
        held = in.rudder.valid ? in.rudder.value : out.order;

    if (bug == SAFE_OUTPUT_IS_END_OF_SCALE)
        return -habits.rudder_limit;
    return clip(habits.on_loss == HOLD ? held : habits.on_loss == NEUTRAL ? trim : 0, law_rudder_limit());
}

static double wanted_order(struct Motion motion, double dt)
{
    static bool must_engage = true;
    must_engage |= update_mode(motion.known);

    if (!out.engaged) {
        if (bug == INTEGRAL_IN_STANDBY)
            law_integrate(wrap180(out.target - motion.heading), dt);
        blind_s = 0;
        return 0;
    }
    if (!motion.known || (bug == HEADING_LOSS_LATCHED && losses > 0)) {
        double order = order_without_heading();
        if (bug == INTEGRAL_WHILE_LOST)
            law_integrate(wrap180(out.target - motion.heading), dt);
        blind_s += dt;
        return order;
    }
    if (must_engage)
        course_engage(motion.heading);
    else if (blind_s > 0)
        course_resume(motion.heading);
    must_engage = false;
    blind_s = 0;
    return law_order(course_step(motion.heading, dt), motion.rate, dt);
}

static double limit_slew(double wanted, double dt)
{
    static double order;
    double most = habits.slew_deg_s * dt;

    if (habits.slew_deg_s == 0)
        return wanted;
    if (bug == SLEW_FROM_INVALID_FEEDBACK && !in.rudder.valid)
        order = in.rudder.value;
    order += bug == SLEW_ONE_WAY ? fmin(wanted - order, most) : clip(wanted - order, most);
    return order;
}

/* With some hysteresis, so that the order does not flicker between two steps. */
static double in_steps(double order)
{
    double step = habits.order_step;
    if (step == 0)
        return order;
    return fabs(order - out.order) < 0.9 * step ? out.order : step * round(order / step);
}

/* It stops only when the rudder has been ordered to midships, because the gear keeps the last order. */
static bool is_mute(void)
{
    static double midships_at_s;
    if (blind_s == 0 || out.order != 0)
        midships_at_s = blind_s;
    return habits.on_loss == MUTE && blind_s > midships_at_s + MUTE_AFTER_S;
}

void pilot_step(uint32_t ship_ms)
{
    static uint32_t ordered_ms;
    double dt = clock_advance(ship_ms);
    struct Motion motion = sensors_step(trim, dt);

    watch_compass(motion.compass_ok);
    double order = in_steps(limit_slew(wanted_order(motion, dt), dt));

    bool busy = board_housekeeping(fabs(order) >= law_rudder_limit(), dt);
    out.order_due = clock_due(&ordered_ms, habits.order_period_ms) && !is_mute() && !busy;
    if (out.order_due)
        out.order = order;
}
