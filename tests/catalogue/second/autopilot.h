/* A heading autopilot for the default ship. Angles are degrees, and starboard is positive. */
#ifndef AUTOPILOT_H
#define AUTOPILOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { NMEA, MODBUS_RTU } Protocol;
typedef enum { MIDSHIPS, HOLD_RUDDER, DEAD_RECKONING, STANDBY } OnLostHeading;

/* What sound products differ in. A 0 turns that habit off. */
typedef struct {
    Protocol protocol;
    double gain;           /* rudder for each degree of error */
    double counter_rudder; /* rudder for each deg/s */
    double rudder_limit;
    double turn_rate_deg_min;
    double dead_band;
    bool uses_gyro;
    bool gain_follows_speed;
    uint32_t order_period_ms;
    int order_decimals;
    OnLostHeading on_lost_heading;
} Habits;

/* catalogue.toml describes each. */
typedef enum {
    NO_BUG,
    ANY_STATUS_BIT,
    ANY_TALKER,
    ANY_UNIT,
    BAD_SENTENCES_ADD_UP,
    CHECKSUM_NOT_COMPARED,
    CHECKSUM_ONE_DIGIT,
    DEADLINE_PAST_WRAP,
    EMPTY_HEADING_IS_ZERO,
    ERROR_WRAPS_ONE_WAY,
    FALLBACK_RATE_REVERSED,
    FILTER_ACROSS_NORTH,
    FIXED_TIME_STEP,
    GYRO_FILTER_IN_MS,
    GYRO_NEVER_STALE,
    HEADING_IN_16_BITS,
    JUMP_CHECK_LOCKS_OUT,
    LINE_OVERRUNS_BUFFER,
    MINUS_ZERO_LOSES_SIGN,
    NORTH_MEANS_UNSET,
    PORT_TURNS_UNLIMITED,
    RATE_IN_16_BITS,
    RECOVERY_TAKES_HEADING,
    SEQUENCE_SIGNED,
    SETPOINT_HIGH_WORD_ONLY,
    SMALL_CHANGES_IGNORED,
    SPEED_GAIN_UNBOUNDED,
    TRIM_CLEARED_ON_CHANGE,
    TRIM_RUNS_IN_STANDBY,
    TRIM_TRUNCATED,
    TRIM_WINDS_UP
} Bug;

/* variants.c */
extern Habits habits;
extern Bug bug;
bool choose_variant(const char *name);

/* steering.c: a protocol reports what it heard, and then steps once for each frame. */
typedef enum { HEADING, RATE, RUDDER, SPEED, SENSOR_COUNT } SensorId;
typedef enum { MANUAL, OWN_HEADING, GIVEN_HEADING } Mode;

typedef struct {
    double order;
    double setpoint;
    bool engaged;
    bool alarm;
} Output;

void report_reading(SensorId id, double value);
void report_invalid(SensorId id);
void command_mode(Mode mode);
void command_heading(double heading);
void command_limits(double rudder_limit, double turn_rate_deg_min);
Output step(uint32_t ship_time_ms);

/* nmea.c and modbus.c */
void nmea_receive(const uint8_t *bytes, size_t count);
void modbus_receive(const uint8_t *bytes, size_t count);

/* main.c: queues bytes, which go out in one write once the block is used up. */
void transmit(const void *bytes, size_t count);

/* What a two's complement int16_t would hold. */
static inline long as_int16(long value)
{
    uint16_t bits = (uint16_t)value;
    return bits < 0x8000 ? (long)bits : (long)bits - 0x10000;
}

#endif
