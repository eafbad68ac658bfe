/* A Modbus RTU server with the default register map. It frames by length and CRC. */
#include "autopilot.h"

#include <string.h>

#define UNIT 1
#define LONGEST_FRAME 268

enum { READ = 3, WRITE_ONE = 6, WRITE_COILS = 15, WRITE = 16, WRITE_AND_READ = 23 };
enum { ILLEGAL_FUNCTION = 1, ILLEGAL_ADDRESS, ILLEGAL_VALUE };
enum {
    AT_SEQUENCE = 0,
    AT_STATUS = 1,
    AT_TIME = 2,
    AT_HEADING = 4,
    AT_RATE = 6,
    AT_RUDDER = 8,
    AT_SETPOINT = 10,
    AT_SPEED = 12,
    AT_ECHO = 100,
    AT_ORDER = 102,
    AT_ALARM = 104,
    REGISTER_COUNT
};
enum { HEADING_VALID = 1, RATE_VALID = 2, RUDDER_LOST = 4, SPEED_LOST = 64 };

static uint16_t registers[REGISTER_COUNT];

static uint32_t get_u32(int address)
{
    return (uint32_t)registers[address] << 16 | registers[address + 1];
}

static double as_float(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void report(SensorId id, int address, bool valid)
{
    if (valid)
        report_reading(id, as_float(get_u32(address)));
    else
        report_invalid(id);
}

static void run_control(void)
{
    unsigned status = registers[AT_STATUS];
    unsigned heading_bits = bug == ANY_STATUS_BIT ? HEADING_VALID | RATE_VALID : HEADING_VALID;
    report(HEADING, AT_HEADING, status & heading_bits);
    report(RATE, AT_RATE, status & RATE_VALID);
    report(RUDDER, AT_RUDDER, !(status & RUDDER_LOST));
    report(SPEED, AT_SPEED, !(status & SPEED_LOST));
    uint32_t setpoint = get_u32(AT_SETPOINT);
    command_heading(as_float(bug == SETPOINT_HIGH_WORD_ONLY ? setpoint & 0xFFFF0000u : setpoint));

    Output output = step(get_u32(AT_TIME));
    float order = (float)output.order;
    uint32_t bits;
    memcpy(&bits, &order, sizeof bits);
    registers[AT_ORDER] = (uint16_t)(bits >> 16);
    registers[AT_ORDER + 1] = (uint16_t)bits;
    registers[AT_ALARM] = output.alarm;
}

static void take_sequence(void)
{
    static uint16_t last;
    static bool started;
    uint16_t sequence = registers[AT_SEQUENCE];
    bool is_new = bug == SEQUENCE_SIGNED ? as_int16(sequence) > as_int16(last) : sequence != last;
    if (is_new || !started) {
        run_control();
        last = sequence;
        started = true;
    }
    registers[AT_ECHO] = sequence;
}

static unsigned crc(const uint8_t *bytes, size_t count)
{
    static uint16_t table[256];
    if (!table[1])
        for (unsigned byte = 0; byte < 256; byte++) {
            unsigned value = byte;
            for (int bit = 0; bit < 8; bit++)
                value = value >> 1 ^ (value & 1 ? 0xA001 : 0);
            table[byte] = (uint16_t)value;
        }
    unsigned sum = 0xFFFF;
    while (count--)
        sum = sum >> 8 ^ table[(sum ^ *bytes++) & 0xFF];
    return sum;
}

static unsigned word(const uint8_t *bytes)
{
    return (unsigned)bytes[0] << 8 | bytes[1];
}

/* Returns an exception code, or 0. */
static int write_registers(unsigned address, unsigned count, unsigned size, const uint8_t *data)
{
    if (count == 0 || size != 2 * count)
        return ILLEGAL_VALUE;
    if (address + count > AT_ECHO)
        return ILLEGAL_ADDRESS;
    for (unsigned i = 0; i < count; i++)
        registers[address + i] = (uint16_t)word(data + 2 * i);
    if (address == AT_SEQUENCE)
        take_sequence();
    return 0;
}

/* Fills the reply from its byte count on. Returns an exception code, or 0. */
static int read_registers(unsigned address, unsigned count, uint8_t *data)
{
    if (count == 0 || count > 125)
        return ILLEGAL_VALUE;
    if (address + count > REGISTER_COUNT)
        return ILLEGAL_ADDRESS;
    *data++ = (uint8_t)(2 * count);
    for (unsigned i = 0; i < count; i++) {
        *data++ = (uint8_t)(registers[address + i] >> 8);
        *data++ = (uint8_t)registers[address + i];
    }
    return 0;
}

static void serve(const uint8_t *request)
{
    uint8_t reply[LONGEST_FRAME];
    size_t length = 6;
    unsigned function = request[1], address = word(request + 2), count = word(request + 4);
    int exception = function == READ ? 0 : ILLEGAL_FUNCTION;
    memcpy(reply, request, length);
    if (function == WRITE_ONE)
        exception = write_registers(address, 1, 2, request + 4);
    if (function == WRITE)
        exception = write_registers(address, count, request[6], request + 7);
    if (function == WRITE_AND_READ)
        exception = write_registers(word(request + 6), word(request + 8), request[10], request + 11);
    if (!exception && (function == READ || function == WRITE_AND_READ)) {
        exception = read_registers(address, count, reply + 2);
        length = 3 + 2 * count;
    }
    if (exception) {
        reply[1] |= 0x80;
        reply[2] = (uint8_t)exception;
        length = 3;
    }
    unsigned sum = crc(reply, length);
    reply[length++] = (uint8_t)sum;
    reply[length++] = (uint8_t)(sum >> 8);
    if (request[0] == UNIT)
        transmit(reply, length);
}

/* The length of the request that starts here, which may be more than has come; 0 if it is none. */
static size_t request_length(const uint8_t *bytes, size_t available)
{
    if (available < 2 || (bytes[1] >= 1 && bytes[1] <= WRITE_ONE))
        return 8;
    if (bytes[1] != WRITE_COILS && bytes[1] != WRITE && bytes[1] != WRITE_AND_READ)
        return 0;
    size_t size_at = bytes[1] == WRITE_AND_READ ? 10 : 6;
    return size_at + 3 + (available > size_at ? bytes[size_at] : 0);
}

/* Serves each whole request, and returns how many bytes are done with. */
static size_t scan(const uint8_t *bytes, size_t count)
{
    size_t done = count;
    for (size_t at = 0; at < count; at++) {
        if (bytes[at] != UNIT && bug != ANY_UNIT)
            continue;
        size_t length = request_length(bytes + at, count - at);
        if (length > count - at) {
            /* Junk can look like the start of a long frame, so keep it but look further. */
            if (at < done)
                done = at;
        } else if (length > 0 && crc(bytes + at, length) == 0) {
            serve(bytes + at);
            at += length - 1;
            done = count;
        }
    }
    return done;
}

void modbus_receive(const uint8_t *bytes, size_t count)
{
    static uint8_t buffer[4 * LONGEST_FRAME];
    static size_t held;
    while (count > 0) {
        size_t taken = count < sizeof buffer - held ? count : sizeof buffer - held;
        memcpy(buffer + held, bytes, taken);
        bytes += taken;
        count -= taken;
        held += taken;
        size_t done = scan(buffer, held);
        held -= done;
        memmove(buffer, buffer + done, held);
    }
}
