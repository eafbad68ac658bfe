/* Sensors, filters and the control law. */
#include "autopilot.h"

#include <math.h>

/* The default ship and its gear. */
#define SHIP_K 0.25
#define SHIP_T 10.0
#define SHIP_SPEED_KN 10.0
#define GEAR_RATE 7.0

#define HEADING_TIMEOUT_S 2.5
#define SENSOR_TIMEOUT_S 1.5
#define HEADING_FILTER_S 2.0
#define GYRO_FILTER_S 5.0
#define TRIM_TIME_S 40.0
#define TRIM_LIMIT 20.0
#define STANDBY_AFTER_S 10.0
#define RECKON_FOR_S 120.0

typedef struct {
    double value, age_s;
    bool valid;
} Sensor;

static Sensor sensors[SENSOR_COUNT];
static int new_headings; /* since the last step; the sensor holds their mean */

/* A model of the ship that the compass corrects slowly, so that it leaves the waves out. */
static struct {
    double heading, rate, push, rudder;
} model;

static double heading, rate; /* as the law sees them */
static double setpoint, trim, order;
static double ordered_rudder_limit, ordered_turn_rate;
static double lost_for_s;
static double same_rate_s; /* how long the gyro has sent one value */
static bool gyro_frozen;
static bool has_setpoint, had_heading, has_heading, dropped_out;
static Mode mode = GIVEN_HEADING;

static double clip(double value, double limit)
{
    return fmax(-limit, fmin(limit, value));
}

static double wrap180(double angle)
{
    return remainder(angle, 360.0);
}

static double wrap360(double angle)
{
    return angle - 360.0 * floor(angle / 360.0);
}

static bool usable(SensorId id)
{
    if (id == RATE && bug == GYRO_NEVER_STALE)
        return sensors[id].valid;
    double timeout_s = id == HEADING ? HEADING_TIMEOUT_S : SENSOR_TIMEOUT_S;
    return sensors[id].valid && sensors[id].age_s <= timeout_s;
}

void report_invalid(SensorId id)
{
    sensors[id].valid = false;
    if (id == HEADING)
        new_headings = 0;
}

void report_reading(SensorId id, double value)
{
    static const double largest[SENSOR_COUNT] = {360.0, 60.0, 90.0, 100.0};
    Sensor *sensor = &sensors[id];
    if (!(fabs(value) <= largest[id]) || (id == HEADING && value < 0)) {
        report_invalid(id);
        return;
    }
    if (id == HEADING) {
        if (bug == HEADING_IN_16_BITS)
            value = (double)as_int16(lround(value * 100)) / 100;
        double change = wrap180(value - sensor->value);
        if (bug == JUMP_CHECK_LOCKS_OUT && had_heading && fabs(change) > 15)
            return;
        if (new_headings < 100)
            new_headings++;
        value = wrap360(new_headings == 1 ? value : sensor->value + change / new_headings);
    }
    if (id == RATE) {
        same_rate_s = value == sensor->value ? same_rate_s + sensor->age_s : 0;
        gyro_frozen = same_rate_s > 2 && (gyro_frozen || fabs(value - model.rate) > 0.2);
    }
    *sensor = (Sensor){value, 0, true};
}

void command_mode(Mode wanted)
{
    if (wanted == MANUAL)
        dropped_out = false;
    else if (mode == MANUAL)
        has_setpoint = false;
    mode = wanted;
}

void command_heading(double wanted)
{
    static double previous = -1;
    if (!(wanted >= 0 && wanted <= 360) || (bug == NORTH_MEANS_UNSET && wanted == 0))
        return;
    double change = previous < 0 || !has_setpoint ? 360 : fabs(wrap180(wanted - previous));
    previous = wanted;
    if (change <= (bug == SMALL_CHANGES_IGNORED ? 1.5 : 0.0))
        return;
    if (bug == TRIM_CLEARED_ON_CHANGE)
        trim = 0;
    setpoint = wrap360(wanted);
    has_setpoint = true;
}

void command_limits(double rudder_limit, double turn_rate_deg_min)
{
    ordered_rudder_limit = rudder_limit;
    ordered_turn_rate = turn_rate_deg_min;
}

/* The first step, and one in which the clock is set, take no time. */
static double elapsed_s(uint32_t now_ms)
{
    static uint32_t before_ms;
    static bool running;
    uint32_t passed_ms = now_ms - before_ms;
    bool continuous = running && passed_ms <= 5000;
    before_ms = now_ms;
    running = true;
    return continuous ? passed_ms / 1000.0 : 0;
}

static void predict(double dt)
{
    model.rudder += clip(order - model.rudder, GEAR_RATE * dt);
    if (usable(RUDDER) && sensors[RUDDER].age_s == 0)
        model.rudder = sensors[RUDDER].value;
    double rate_change = (SHIP_K * (model.rudder + model.push) - model.rate) * dt / SHIP_T;
    model.rate += rate_change;
    model.heading = wrap360(model.heading + model.rate * dt);

    double measured_rate = bug == FALLBACK_RATE_REVERSED ? -model.rate : model.rate;
    if (usable(RATE) && !gyro_frozen)
        measured_rate = sensors[RATE].value;
    double filter_s = bug == GYRO_FILTER_IN_MS ? GYRO_FILTER_S / 1000 : GYRO_FILTER_S;
    rate += rate_change; /* so that the filter can be slow enough for waves, and yet not lag */
    rate += (measured_rate - rate) * dt / (filter_s + dt);
    heading = wrap360(heading + rate * dt);
}

static void correct(double compass, double interval_s)
{
    /* These gains put the model's three poles at -0.2 rad/s. */
    double miss = wrap180(compass - model.heading) * interval_s;
    model.heading = wrap360(model.heading + 0.5 * miss);
    model.rate += 0.07 * miss;
    model.push += 0.32 * miss;

    miss = bug == FILTER_ACROSS_NORTH ? compass - heading : wrap180(compass - heading);
    heading = wrap360(heading + miss * interval_s / (HEADING_FILTER_S + interval_s));
}

static void estimate(double dt)
{
    static double since_compass_s;
    if (bug == FIXED_TIME_STEP && dt > 0)
        dt = 0.05;
    since_compass_s += dt;
    predict(dt);
    if (new_headings > 0) {
        if (has_heading) {
            correct(sensors[HEADING].value, fmin(since_compass_s, 1.0));
        } else {
            heading = model.heading = sensors[HEADING].value;
            if (bug == RECOVERY_TAKES_HEADING && had_heading)
                setpoint = heading;
        }
        had_heading = true;
        since_compass_s = 0;
        new_headings = 0;
    }
    if (!habits.uses_gyro) {
        heading = model.heading;
        rate = model.rate;
    }
    has_heading = usable(HEADING);
}

static double rudder_limit(void)
{
    return ordered_rudder_limit > 0 ? fmin(ordered_rudder_limit, habits.rudder_limit)
                                    : habits.rudder_limit;
}

static double speed_factor(void)
{
    if (!habits.gain_follows_speed || !usable(SPEED))
        return 1;
    double factor = pow(SHIP_SPEED_KN / fmax(fabs(sensors[SPEED].value), 0.1), 2);
    return bug == SPEED_GAIN_UNBOUNDED ? factor : fmax(0.7, fmin(1.3, factor));
}

/* The time in which the law closes an error: a steady turn has the rate error / closing_s. */
static double closing_s(void)
{
    return (1 / SHIP_K + habits.counter_rudder) / habits.gain;
}

static double heading_error(void)
{
    double error = setpoint - heading;
    if (error > 180)
        error -= 360;
    if (error < -180 && bug != ERROR_WRAPS_ONE_WAY)
        error += 360;
    error -= clip(error, habits.dead_band);

    double turn_rate = ordered_turn_rate > 0 ? ordered_turn_rate : habits.turn_rate_deg_min;
    if (turn_rate == 0)
        return error;
    double largest = turn_rate / 60 * closing_s();
    return bug == PORT_TURNS_UNLIMITED ? fmin(error, largest) : clip(error, largest);
}

/* The trim integrates only the part of the error that the ship is not already closing. */
static void learn_trim(double error, double wanted, double dt)
{
    double unclosed = error - closing_s() * model.rate;
    double change = habits.gain / TRIM_TIME_S * unclosed * dt;
    double withheld = wanted - clip(wanted, rudder_limit());
    double lag = wanted - model.rudder;
    bool turning = model.rate * copysign(1, error) > 0.5;
    bool rudder_behind = withheld * change > 0 || (fabs(lag) > 4 && lag * change > 0);
    if (turning || (rudder_behind && bug != TRIM_WINDS_UP))
        return;
    if (bug == TRIM_TRUNCATED)
        change = trunc(change * 256) / 256;
    trim = clip(trim + change, TRIM_LIMIT);
}

static double steer(double dt)
{
    double error = heading_error();
    double wanted = speed_factor() * (habits.gain * error - habits.counter_rudder * rate) + trim;
    if (has_heading)
        learn_trim(error, wanted, dt);
    return wanted;
}

static double steer_without_heading(double dt)
{
    if (habits.on_lost_heading == HOLD_RUDDER)
        return order;
    if (habits.on_lost_heading == DEAD_RECKONING && had_heading)
        return lost_for_s < RECKON_FOR_S ? steer(dt) : trim;
    if (habits.on_lost_heading == STANDBY && had_heading && lost_for_s > STANDBY_AFTER_S)
        dropped_out = true;
    return 0;
}

Output step(uint32_t ship_time_ms)
{
    double dt = elapsed_s(ship_time_ms);
    estimate(dt);
    lost_for_s = has_heading ? 0 : lost_for_s + dt;
    if (has_heading && !has_setpoint) {
        setpoint = heading;
        has_setpoint = true;
    }

    if (mode == MANUAL || dropped_out) {
        if (bug == TRIM_RUNS_IN_STANDBY && has_heading)
            learn_trim(heading_error(), model.rudder, dt);
        order = 0;
    } else {
        order = clip(has_heading ? steer(dt) : steer_without_heading(dt), rudder_limit());
    }

    for (int id = 0; id < SENSOR_COUNT; id++)
        sensors[id].age_s += dt;
    bool alarm = dropped_out || (!has_heading && (had_heading || lost_for_s > HEADING_TIMEOUT_S));
    return (Output){order, setpoint, mode != MANUAL && !dropped_out, alarm};
}
