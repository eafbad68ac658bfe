#include "variant.h"

#include <stdio.h>
#include <string.h>

struct Habits habits;
enum Bug bug;

/* Tuned for the default ship: K = 0.25/s, T = 10 s, and a rudder that moves at 7 degrees a second. */
static const struct Habits SOUND[] = {
    [1] = {.kp = 1.6, .ki = 0.03, .kd = 10, .heading_filter_s = 0.4, .rate_filter_s = 0.4, .rudder_limit = 35,
           .timeout_ms = 1500, .on_loss = MIDSHIPS},
    [2] = {.kp = 0.8, .ki = 0.015, .kd = 5, .heading_filter_s = 0.4, .rate_filter_s = 0.4, .rudder_limit = 35,
           .timeout_ms = 3000, .on_loss = MIDSHIPS, .order_period_ms = 1000, .order_step = 0.1, .banner = true},
    [3] = {.kp = 1.0, .ki = 0.018, .kd = 8, .heading_filter_s = 0.5, .rudder_limit = 30,
           .timeout_ms = 2000, .on_loss = MIDSHIPS, .no_gyro = true, .orders_by_htd = true},
    [4] = {.kp = 1.0, .ki = 0.016, .kd = 9, .heading_filter_s = 2, .rate_filter_s = 1.5, .rudder_limit = 30,
           .timeout_ms = 2000, .on_loss = HOLD, .dead_band = 1},
    [5] = {.kp = 1.5, .ki = 0.03, .kd = 10, .heading_filter_s = 0.5, .rate_filter_s = 0.5, .rudder_limit = 15,
           .timeout_ms = 1000, .on_loss = RECKON, .reports_mode = true},
    [6] = {.kp = 1.4, .ki = 0.025, .kd = 9, .heading_filter_s = 0.5, .rate_filter_s = 0.5, .rudder_limit = 35,
           .timeout_ms = 3000, .on_loss = STANDBY, .turn_deg_min = 30, .reports_mode = true},
    [7] = {.kp = 1.3, .ki = 0.025, .kd = 9, .heading_filter_s = 0.6, .rate_filter_s = 0.6, .rudder_limit = 25,
           .timeout_ms = 2000, .on_loss = NEUTRAL, .turn_deg_min = 60, .order_period_ms = 500,
           .reports_mode = true, .reports_health = true},
    [8] = {.kp = 1.8, .ki = 0.04, .kd = 13, .heading_filter_s = 0.4, .rate_filter_s = 0.4, .rudder_limit = 20,
           .timeout_ms = 1500, .on_loss = MUTE, .slew_deg_s = 5, .order_period_ms = 200, .banner = true},
    [9] = {.kp = 1.6, .ki = 0.03, .kd = 11, .heading_filter_s = 0.4, .rate_filter_s = 0.4, .rudder_limit = 35,
           .timeout_ms = 1000, .on_loss = MIDSHIPS, .modbus = true, .gain_by_speed = true},
    [10] = {.kp = 1.2, .ki = 0.022, .kd = 9, .heading_filter_s = 0.8, .rate_filter_s = 0.6, .rudder_limit = 25,
            .timeout_ms = 1000, .on_loss = RECKON, .modbus = true, .order_period_ms = 250, .order_step = 0.1},
};

static const int PARENT[] = {
#define PARENT_OF(number, name, parent) [number] = parent,
    BUGS(PARENT_OF)
};

static bool is_named(const char *name, const char *family, unsigned number)
{
    char expected[24];
    snprintf(expected, sizeof expected, "%s-%u", family, number);
    return strcmp(name, expected) == 0;
}

bool variant_select(const char *name)
{
    for (unsigned n = 1; n < sizeof SOUND / sizeof *SOUND; n++)
        if (is_named(name, "sound", n)) {
            habits = SOUND[n];
            return true;
        }
    for (unsigned n = 1; n < sizeof PARENT / sizeof *PARENT; n++)
        if (is_named(name, "bug", n)) {
            habits = SOUND[PARENT[n]];
            bug = (enum Bug)n;
            return true;
        }
    return false;
}
