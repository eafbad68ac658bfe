#include <stdlib.h>
#include <string.h>

#include "board.h"
#include "clock.h"
#include "maths.h"
#include "nmea.h"
#include "pilot.h"

#define FIELDS 24
#define QUEUE 128

static const char *field[FIELDS];
static double queue[QUEUE];
static unsigned queued, dequeued;

/* Fields that the sentence does not have read as empty. */
static void split(char *body)
{
    for (int i = 0; i < FIELDS; i++) {
        field[i] = body ? body : "";
        if (body && (body = strchr(body, ',')))
            *body++ = '\0';
    }
    if (bug == TOO_MANY_FIELDS && body)
        board_fault();
}

/* False, with a value of 0, if the field is empty or is no number. */
static bool number(int index, double *value)
{
    char *end;
    *value = strtod(field[index], &end);
    if (end != field[index] && *end == '\0' && isfinite(*value))
        return true;
    *value = 0;
    return false;
}

static bool is_type(const char *type) { return strlen(field[0]) == 5 && strcmp(field[0] + 2, type) == 0; }

/* Only the steering compass: a second one has its own talker. */
static bool is_heading(void)
{
    if (bug == ANY_COMPASS)
        return is_type("HDT") && !in.heading.fresh;
    return strcmp(field[0], "HEHDT") == 0;
}

static void take_heading(void)
{
    double heading;
    bool valid = number(1, &heading) && heading >= 0 && heading <= 360;

    if (bug == EMPTY_HEADING_IS_ZERO)
        valid = true;
    if (bug == EMPTY_HEADING_IS_LAST && !valid) {
        in.heading.at_ms = now_ms;
        return;
    }
    if (bug == HEADING_IN_WHOLE_DEGREES)
        heading = trunc(heading);
    if (bug == HEADINGS_QUEUE_UP && valid) {
        if (queued - dequeued < QUEUE)
            queue[queued++ % QUEUE] = heading;
        return;
    }
    reading_set(&in.heading, wrap360(heading), valid);
}

static void take_rate(void)
{
    double rate;
    bool valid = number(1, &rate) && (field[2][0] == 'A' || bug == RATE_STATUS_IGNORED);

    if (bug == RATE_MINUS_SKIPPED)
        rate = fabs(rate);
    reading_set(&in.rate, bug == RATE_PER_MINUTE ? rate : rate / 60, valid);
}

static void take_rudder(void)
{
    double angle;
    bool valid = number(1, &angle) && field[2][0] == 'A';

    reading_set(&in.rudder, angle, valid);
    if (bug == SLEW_FROM_INVALID_FEEDBACK)
        in.rudder.value = angle;
}

static void take_command(void)
{
    double setpoint;
    char mode = field[4][0];

    in.mode = field[1][0] == 'A' || mode == 'M' ? BY_HAND : mode == 'S' ? OWN_HEADING : TO_SETPOINT;
    in.has_setpoint = number(10, &setpoint) || bug == EMPTY_SETPOINT_IS_NORTH;
    in.setpoint = wrap360(setpoint);
    number(6, &in.rudder_limit);
    number(9, &in.turn_deg_min);
}

static void take_tick(void)
{
    unsigned long long ms = strtoull(field[2], NULL, 10);

    if (bug == CLOCK_SATURATES && ms > UINT32_MAX)
        ms = UINT32_MAX;
    if (bug == HEADINGS_QUEUE_UP && dequeued != queued)
        reading_set(&in.heading, queue[dequeued++ % QUEUE], true);
    pilot_step((uint32_t)ms);
    nmea_answer(field[1]);
}

void nmea_take(char *body)
{
    split(body);
    if (is_heading())
        take_heading();
    else if (is_type("ROT"))
        take_rate();
    else if (is_type("RSA"))
        take_rudder();
    else if (is_type("HTC"))
        take_command();
    else if (strcmp(field[0], "PHILT") == 0)
        take_tick();
}
