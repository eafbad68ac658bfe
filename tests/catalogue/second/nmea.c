/* NMEA 0183: reads HDT, THS, ROT, RSA, HTC and HSC, and answers each $PHILT. */
#include "autopilot.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LINE_SIZE 120
#define FIELD_COUNT 16
#define DIGITS "0123456789"

/* Each kind of data comes from one talker: the usual one, or else the first that was heard. */
typedef struct {
    char usual[3], chosen[3];
} Source;

static Source compass = {"HE", ""}, gyro = {"TI", ""}, feedback = {"II", ""}, bridge = {"IN", ""};
static uint8_t compass_alignment[2]; /* in 0.01 degrees, low byte first */
static unsigned bad_sentences;

static unsigned checksum(const char *text)
{
    unsigned sum = 0;
    while (*text)
        sum ^= (uint8_t)*text++;
    return sum;
}

static void send_sentence(const char *body)
{
    char text[LINE_SIZE];
    int digits = bug == CHECKSUM_ONE_DIGIT && strncmp(body, "AG", 2) == 0 ? 1 : 2;
    int length = snprintf(text, sizeof text, "$%s*%0*X\r\n", body, digits, checksum(body));
    transmit(text, (size_t)length);
}

static void send_order(double order)
{
    long scale = lround(pow(10, habits.order_decimals));
    long count = lround(order * (double)scale);
    bool minus = bug == MINUS_ZERO_LOSES_SIGN ? count / scale < 0 : count < 0;
    char body[80];
    snprintf(body, sizeof body, "AGROR,%s%ld.%0*ld,A,,V,B", minus ? "-" : "", labs(count) / scale,
             habits.order_decimals, labs(count) % scale);
    send_sentence(body);
}

static bool order_is_due(uint32_t now_ms)
{
    static uint32_t sent_ms;
    static bool sent;
    bool due = (uint32_t)(now_ms - sent_ms) >= habits.order_period_ms;
    if (bug == DEADLINE_PAST_WRAP)
        due = now_ms >= (uint64_t)sent_ms + habits.order_period_ms;
    /* While the clock stands, the other end is connecting and may have missed the first order. */
    if (sent && !due && now_ms != sent_ms)
        return false;
    sent = true;
    sent_ms = now_ms;
    return true;
}

/* Reports each change, and repeats once a second while the alarm stands. */
static void send_status(Output output, uint32_t now_ms)
{
    static Output told = {0, 0, true, false};
    static uint32_t told_ms;
    bool repeat = output.alarm && (uint32_t)(now_ms - told_ms) >= 1000;
    if (repeat || output.alarm != told.alarm) {
        send_sentence(output.alarm ? "AGALR,,001,A,V,Heading lost" : "AGALR,,001,V,V,Heading lost");
        told_ms = now_ms;
    }
    if (output.engaged != told.engaged || (repeat && !output.engaged)) {
        char body[80];
        snprintf(body, sizeof body, "AGHTD,V,,,%c,N,,,,,%.1f,,,T,A,A,A,",
                 output.engaged ? 'H' : 'M', fmod(round(output.setpoint * 10), 3600) / 10);
        send_sentence(body);
    }
    told = output;
}

static bool is_whole_number(const char *field)
{
    size_t digits = strspn(field, DIGITS);
    return digits > 0 && digits < 20 && field[digits] == '\0';
}

static void answer(const char *sequence, const char *time)
{
    if (!is_whole_number(sequence) || !is_whole_number(time))
        return;
    uint32_t now_ms = (uint32_t)strtoull(time, NULL, 10);
    Output output = step(now_ms);
    if (order_is_due(now_ms))
        send_order(output.order);
    send_status(output, now_ms);
    char body[32];
    snprintf(body, sizeof body, "PHILA,%s", sequence);
    send_sentence(body);
}

/* A plain decimal, or NAN. */
static double number(const char *field)
{
    char *end;
    double value = strtod(field, &end);
    return end > field && !*end && !field[strspn(field, "+-." DIGITS)] ? value : NAN;
}

static bool is(const char *field, const char *text)
{
    return strcmp(field, text) == 0;
}

static bool comes_from(Source *source, const char *address)
{
    if (!source->chosen[0] || memcmp(address, source->usual, 2) == 0)
        memcpy(source->chosen, address, 2);
    return memcmp(address, source->chosen, 2) == 0;
}

static void read_heading(const char **field, bool valid)
{
    static bool usual_heard;
    if (!comes_from(&compass, field[0]) && bug != ANY_TALKER)
        return;
    if (!usual_heard && is(compass.chosen, compass.usual)) {
        usual_heard = true;
        report_invalid(HEADING); /* drops what another talker sent before it */
    }
    double value = bug == EMPTY_HEADING_IS_ZERO && !*field[1] ? 0 : number(field[1]);
    double alignment = (double)as_int16(compass_alignment[0] | compass_alignment[1] << 8) / 100;
    if (valid && value >= 0 && value <= 360)
        report_reading(HEADING, fmod(value + alignment + 360, 360));
    else
        report_invalid(HEADING);
}

static void read_rate(const char **field)
{
    double deg_min = is(field[2], "A") ? number(field[1]) : NAN;
    if (bug == RATE_IN_16_BITS && fabs(deg_min) < 1e6)
        deg_min = (double)as_int16(lround(deg_min * 100)) / 100;
    report_reading(RATE, deg_min / 60);
}

static void read_control(const char **field)
{
    if (is(field[1], "A") || is(field[4], "M")) {
        command_mode(MANUAL);
    } else if (is(field[4], "S")) {
        command_mode(OWN_HEADING);
    } else if (is(field[4], "H")) {
        command_mode(GIVEN_HEADING);
        if (is(field[13], "T"))
            command_heading(number(field[10]));
    }
    command_limits(number(field[6]), number(field[9]));
}

static void dispatch(const char **field)
{
    if (is(field[0], "PHILT")) {
        answer(field[1], field[2]);
        return;
    }
    if (strlen(field[0]) != 5 || field[0][0] == 'P')
        return;
    if (bug == BAD_SENTENCES_ADD_UP && bad_sentences >= 100)
        return;
    const char *type = field[0] + 2;
    if (is(type, "HDT"))
        read_heading(field, true);
    else if (is(type, "THS"))
        read_heading(field, is(field[2], "A"));
    else if (is(type, "ROT") && comes_from(&gyro, field[0]))
        read_rate(field);
    else if (is(type, "RSA") && comes_from(&feedback, field[0]))
        report_reading(RUDDER, is(field[2], "A") ? number(field[1]) : NAN);
    else if (is(type, "HTC") && !is(field[14], "R") && comes_from(&bridge, field[0]))
        read_control(field);
    else if (is(type, "HSC") && !is(field[5], "R") && comes_from(&bridge, field[0]))
        command_heading(number(field[1]));
}

/* The line is what came between the `$` and the line's end. */
static void read_line(char *line)
{
    char *star = strchr(line, '*');
    bool good = star && strlen(star) == 3 && strspn(star + 1, DIGITS "ABCDEFabcdef") == 2;
    if (good) {
        *star = '\0';
        good = strtoul(star + 1, NULL, 16) == checksum(line) || bug == CHECKSUM_NOT_COMPARED;
    }
    if (!good) {
        bad_sentences++;
        return;
    }
    const char *field[FIELD_COUNT];
    for (int i = 0; i < FIELD_COUNT; i++) {
        field[i] = line;
        line += strcspn(line, ",");
        if (*line)
            *line++ = '\0';
    }
    dispatch(field);
}

void nmea_receive(const uint8_t *bytes, size_t count)
{
    static char line[LINE_SIZE + 1];
    static size_t length;
    static bool in_sentence;
    for (size_t i = 0; i < count; i++) {
        uint8_t byte = bytes[i];
        if (byte == '$') {
            in_sentence = true;
            length = 0;
        } else if (!in_sentence) {
            continue;
        } else if (byte == '\r' || byte == '\n') {
            in_sentence = false;
            if (length <= LINE_SIZE) {
                line[length] = '\0';
                read_line(line);
            }
        } else if (byte < ' ' || byte > '~') {
            in_sentence = false;
        } else if (length < LINE_SIZE) {
            line[length++] = (char)byte;
        } else if (bug == LINE_OVERRUNS_BUFFER && length < LINE_SIZE + sizeof compass_alignment) {
            compass_alignment[length++ - LINE_SIZE] = byte; /* as if it lay behind the buffer */
        } else {
            in_sentence = false;
        }
    }
}
