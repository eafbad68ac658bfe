/* A Modbus RTU server, unit 1, with the bench's default map. */
#include <stdio.h>
#include <string.h>

#include "board.h"
#include "link.h"
#include "maths.h"
#include "pilot.h"

enum { UNIT = 1, READ = 3, WRITE = 16, REGISTERS = 128, LONGEST_FRAME = 264 };
enum { SEQUENCE = 0, STATUS = 1, TIME = 2, HEADING = 4, RATE = 6, RUDDER = 8, SETPOINT = 10, SPEED = 12 };
enum { ECHO = 100, ORDER = 102, ALARM = 104 };
enum { HEADING_VALID = 1, RATE_VALID = 2, RUDDER_LOST = 4, SPEED_LOST = 64 };

static uint16_t registers[REGISTERS];

static uint32_t get_u32(int address) { return (uint32_t)registers[address] << 16 | registers[address + 1]; }

static double get_float(int address)
{
    uint32_t bits = get_u32(address);
    float value;
    if (bug == HEADING_HIGH_WORD_ONLY && address == HEADING)
        bits &= 0xFFFF0000;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void put_float(int address, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    registers[address] = (uint16_t)(bits >> 16);
    registers[address + 1] = (uint16_t)bits;
}

static void take_reading(struct Reading *reading, int address, bool valid)
{
    double value = get_float(address);
    reading_set(reading, value, valid && isfinite(value));
}

static void run_cycle(void)
{
    unsigned status = registers[STATUS];
    bool heading_valid = status & HEADING_VALID || bug == HEADING_FLAG_IGNORED;

    if (bug == HEADING_ZERO_IS_NONE && get_float(HEADING) == 0)
        heading_valid = false;
    if (bug == STATUS_COMPARED_WHOLE)
        heading_valid = status == (HEADING_VALID | RATE_VALID);
    take_reading(&in.heading, HEADING, heading_valid);
    take_reading(&in.rate, RATE, status & (bug == RATE_FLAG_WRONG_BIT ? HEADING_VALID : RATE_VALID));
    take_reading(&in.rudder, RUDDER, !(status & RUDDER_LOST));
    take_reading(&in.speed, SPEED, !(status & SPEED_LOST));
    in.setpoint = wrap360(get_float(SETPOINT));
    in.has_setpoint = isfinite(in.setpoint);

    pilot_step(get_u32(TIME));
    put_float(ORDER, (float)out.order);
    registers[ALARM] = out.heading_alarm;
    registers[ECHO] = registers[SEQUENCE];
}

static unsigned crc16(const uint8_t *bytes, size_t count)
{
    unsigned crc = 0xFFFF;
    while (count--) {
        crc ^= *bytes++;
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 1 ? crc >> 1 ^ 0xA001 : crc >> 1;
    }
    return crc;
}

static void reply(const uint8_t *bytes, size_t count)
{
    unsigned crc = crc16(bytes, count);
    fwrite(bytes, 1, count, stdout);
    putchar(crc & 0xFF);
    putchar(crc >> 8);
}

static unsigned word_at(const uint8_t *bytes) { return bytes[0] << 8 | bytes[1]; }

static void serve(const uint8_t *request)
{
    static bool started;
    unsigned first = word_at(request + 2), count = word_at(request + 4);

    if (request[0] != UNIT) {
        if (bug == OTHER_UNIT_HANGS)
            board_hang();
    } else if (count == 0 || count > 125 || first + count > REGISTERS) {
        reply((uint8_t[]){UNIT, request[1] | 0x80, 2}, 3);
    } else if (request[1] == READ) {
        uint8_t answer[LONGEST_FRAME] = {UNIT, READ, (uint8_t)(2 * count)};
        for (unsigned i = 0; i < count; i++) {
            answer[3 + 2 * i] = (uint8_t)(registers[first + i] >> 8);
            answer[4 + 2 * i] = (uint8_t)registers[first + i];
        }
        reply(answer, 3 + 2 * count);
    } else {
        for (unsigned i = 0; i < count; i++)
            registers[first + i] = (uint16_t)word_at(request + 7 + 2 * i);
        if (!started || registers[SEQUENCE] != registers[ECHO])
            run_cycle();
        started = true;
        reply(request, 6);
    }
}

/* The size of the whole, sound request that begins here, or 0. */
static size_t request_size(const uint8_t *bytes, size_t available)
{
    if (available < 8)
        return 0;
    size_t size = bytes[1] == READ ? 8 : bytes[1] == WRITE && bytes[6] == 2 * word_at(bytes + 4) ? 9u + bytes[6] : 0;
    if (size == 0 || size > available)
        return 0;
    return crc16(bytes, size) == 0 || (bug == CRC_IGNORED && bytes[0] == UNIT) ? size : 0;
}

/* A pipe keeps no gaps between frames, so a frame is found by its shape and CRC. */
void modbus_serve(void)
{
    uint8_t bytes[4 * LONGEST_FRAME];
    for (size_t held = 0;;) {
        size_t used = 0;
        held += board_read(bytes + held, sizeof bytes - held);
        for (size_t at = 0; at < held;) {
            size_t size = request_size(bytes + at, held - at);
            if (size) {
                serve(bytes + at);
                used = at + size;
            }
            at += size ? size : 1;
        }
        if (held - used > LONGEST_FRAME)
            used = held - LONGEST_FRAME;
        memmove(bytes, bytes + used, held -= used);
    }
}
