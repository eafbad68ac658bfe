/* Each variant is the habits of a sound autopilot, with one bug or none. */
#include "autopilot.h"

#include <string.h>

Habits habits;
Bug bug;

static const Habits sound_1 = {
    .protocol = NMEA,
    .gain = 1.0,
    .counter_rudder = 7.0,
    .rudder_limit = 35,
    .uses_gyro = true,
    .order_decimals = 3,
    .on_lost_heading = MIDSHIPS,
};

static const Habits sound_2 = {
    .protocol = NMEA,
    .gain = 0.5,
    .counter_rudder = 4.0,
    .rudder_limit = 35,
    .uses_gyro = true,
    .order_period_ms = 1000,
    .order_decimals = 1,
    .on_lost_heading = HOLD_RUDDER,
};

static const Habits sound_3 = {
    .protocol = NMEA,
    .gain = 1.0,
    .counter_rudder = 7.0,
    .rudder_limit = 35,
    .dead_band = 0.5,
    .order_decimals = 2,
    .on_lost_heading = STANDBY,
};

static const Habits sound_4 = {
    .protocol = NMEA,
    .gain = 1.0,
    .counter_rudder = 7.0,
    .rudder_limit = 35,
    .turn_rate_deg_min = 60,
    .uses_gyro = true,
    .order_decimals = 2,
    .on_lost_heading = DEAD_RECKONING,
};

static const Habits sound_5 = {
    .protocol = MODBUS_RTU,
    .gain = 1.2,
    .counter_rudder = 8.0,
    .rudder_limit = 35,
    .uses_gyro = true,
    .gain_follows_speed = true,
    .on_lost_heading = MIDSHIPS,
};

static const Habits sound_6 = {
    .protocol = MODBUS_RTU,
    .gain = 1.0,
    .counter_rudder = 7.0,
    .rudder_limit = 15,
    .turn_rate_deg_min = 30,
    .uses_gyro = true,
    .on_lost_heading = DEAD_RECKONING,
};

static const struct {
    const char *name;
    const Habits *habits;
    Bug bug;
} variants[] = {
    {"sound-1", &sound_1, NO_BUG},
    {"sound-2", &sound_2, NO_BUG},
    {"sound-3", &sound_3, NO_BUG},
    {"sound-4", &sound_4, NO_BUG},
    {"sound-5", &sound_5, NO_BUG},
    {"sound-6", &sound_6, NO_BUG},
    {"bug-01", &sound_5, GYRO_FILTER_IN_MS},
    {"bug-02", &sound_2, BAD_SENTENCES_ADD_UP},
    {"bug-03", &sound_2, MINUS_ZERO_LOSES_SIGN},
    {"bug-04", &sound_4, NORTH_MEANS_UNSET},
    {"bug-05", &sound_5, SETPOINT_HIGH_WORD_ONLY},
    {"bug-06", &sound_2, TRIM_WINDS_UP},
    {"bug-07", &sound_5, JUMP_CHECK_LOCKS_OUT},
    {"bug-08", &sound_6, FALLBACK_RATE_REVERSED},
    {"bug-09", &sound_6, HEADING_IN_16_BITS},
    {"bug-10", &sound_1, RATE_IN_16_BITS},
    {"bug-11", &sound_4, EMPTY_HEADING_IS_ZERO},
    {"bug-12", &sound_1, CHECKSUM_ONE_DIGIT},
    {"bug-13", &sound_1, RECOVERY_TAKES_HEADING},
    {"bug-14", &sound_1, FIXED_TIME_STEP},
    {"bug-15", &sound_1, GYRO_NEVER_STALE},
    {"bug-16", &sound_6, TRIM_CLEARED_ON_CHANGE},
    {"bug-17", &sound_1, TRIM_RUNS_IN_STANDBY},
    {"bug-18", &sound_3, ANY_TALKER},
    {"bug-19", &sound_1, TRIM_TRUNCATED},
    {"bug-20", &sound_5, SEQUENCE_SIGNED},
    {"bug-21", &sound_6, ANY_UNIT},
    {"bug-22", &sound_3, SMALL_CHANGES_IGNORED},
    {"bug-23", &sound_2, DEADLINE_PAST_WRAP},
    {"bug-24", &sound_1, CHECKSUM_NOT_COMPARED},
    {"bug-25", &sound_3, ERROR_WRAPS_ONE_WAY},
    {"bug-26", &sound_5, ANY_STATUS_BIT},
    {"bug-27", &sound_5, SPEED_GAIN_UNBOUNDED},
    {"bug-28", &sound_4, PORT_TURNS_UNLIMITED},
    {"bug-29", &sound_4, LINE_OVERRUNS_BUFFER},
    {"bug-30", &sound_2, FILTER_ACROSS_NORTH},
};

bool choose_variant(const char *name)
{
    for (size_t i = 0; i < sizeof variants / sizeof variants[0]; i++)
        if (strcmp(name, variants[i].name) == 0) {
            habits = *variants[i].habits;
            bug = variants[i].bug;
            return true;
        }
    return false;
}
