#include <stdio.h>
#include <string.h>

#include "board.h"
#include "link.h"
#include "nmea.h"
#include "pilot.h"

#define LINE_BYTES 120

static char line[LINE_BYTES + 1];
static size_t length;
static bool in_sentence;

unsigned nmea_checksum(const char *body)
{
    unsigned sum = 0;
    while (*body)
        sum ^= (unsigned char)*body++;
    return sum;
}

static void end_sentence(void)
{
    static int errors;
    char expected[8], *star = strchr(line, '*');
    if (!star && bug == NO_STAR_CRASHES)
        board_fault();
    if (!star)
        return;
    *star = '\0';
    snprintf(expected, sizeof expected, "%02X", nmea_checksum(line));

    bool sound = bug == CHECKSUM_HALF_COMPARED ? star[1] == expected[0] : strcmp(star + 1, expected) == 0;
    if (!sound && bug != CHECKSUM_IGNORED)
        errors++;
    else if (!(bug == ERROR_COUNT_NEVER_CLEARED && errors > 100 && line[0] != 'P'))
        nmea_take(line);
}

static void overlong(uint8_t byte)
{
    if (bug == LONG_LINE_HANGS)
        board_hang();
    if (bug == LONG_LINE_OVERRUNS)
        habits.rudder_limit = byte / 100.0; /* the setting that follows the buffer in memory */
    in_sentence = false;
}

static void take_byte(uint8_t byte)
{
    if (bug == BYTE_FF_IS_END_OF_FILE && byte == 0xFF)
        board_hang();
    if (bug == AIS_SENTENCE_HANGS && byte == '!' && !in_sentence)
        board_hang();

    if (byte == '$') {
        in_sentence = true;
        length = 0;
    } else if (!in_sentence) {
        return;
    } else if (byte == '\r' || byte == '\n') {
        line[length] = '\0';
        in_sentence = false;
        end_sentence();
    } else if (byte < ' ' || byte > '~') {
        in_sentence = false;
    } else if (length == LINE_BYTES) {
        overlong(byte);
    } else {
        line[length++] = (char)byte;
    }
}

void nmea_serve(void)
{
    nmea_greet();
    for (uint8_t bytes[8192];;) {
        size_t count = board_read(bytes, sizeof bytes);
        if (bug == PARTIAL_LINE_FORGOTTEN)
            in_sentence = false;
        for (size_t i = 0; i < count; i++)
            take_byte(bytes[i]);
    }
}
