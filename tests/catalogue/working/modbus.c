/* A Modbus RTU server with the default register map, for functions 3, 6 and 16. */
#include "autopilot.h"

#include <string.h>

enum { UNIT = 1, MAX_FRAME = 256, REGISTER_COUNT = 128 };
enum { READ = 3, WRITE_ONE = 6, WRITE_MANY = 16, EXCEPTION = 0x80, ILLEGAL_ADDRESS = 2 };
enum { SEQUENCE = 0, STATUS = 1, TIME = 2, HEADING = 4, RATE = 6, RUDDER = 8, SETPOINT = 10 };
enum { SPEED = 12, ECHO = 100, ORDER = 102 };
enum { HEADING_VALID = 1, RATE_VALID = 2, RUDDER_LOST = 4 };

static uint16_t registers[REGISTER_COUNT];

static uint16_t crc(const uint8_t *bytes, size_t count) {
  uint16_t sum = 0xFFFF;
  while (count--) {
    sum ^= *bytes++;
    for (int bit = 0; bit < 8; bit++) sum = sum & 1 ? sum >> 1 ^ 0xA001 : sum >> 1;
  }
  return sum;
}

static uint16_t word(const uint8_t *bytes) {
  return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

static uint32_t get_u32(int address) {
  return (uint32_t)registers[address] << 16 | registers[address + 1];
}

static double get_float(int address) {
  uint32_t bits = get_u32(address);
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static void set_float(int address, float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  registers[address] = (uint16_t)(bits >> 16);
  registers[address + 1] = (uint16_t)bits;
}

static void read_sensors(void) {
  unsigned flags = registers[STATUS];
  bool heading_valid = flags & HEADING_VALID, rate_valid = flags & RATE_VALID;
  double heading = get_float(HEADING), rate = get_float(RATE), rudder = get_float(RUDDER);
  if (IS(ignores_heading_flag)) heading_valid = true;
  if (IS(ignores_rate_flag)) rate_valid = true;
  if (IS(either_flag_will_do)) heading_valid = flags & (HEADING_VALID | RATE_VALID);
  if (IS(status_compared_whole)) heading_valid = (flags | RATE_VALID) == 3;
  if (IS(rate_in_radians)) rate *= 0.017453;
  report(&sensors.heading, heading, heading_valid && fabs(heading) <= 360);
  report(&sensors.rate, rate, rate_valid && fabs(rate) <= 180);
  report(&sensors.rudder, rudder, !(flags & RUDDER_LOST) && fabs(rudder) <= 90);
  sensors.speed_kn = get_float(SPEED);
}

static void on_new_sequence(void) {
  read_sensors();
  if (fabs(get_float(SETPOINT)) <= 360) set_heading(get_float(SETPOINT));
  step(get_u32(TIME));
  if (status.order_due) set_float(ORDER, (float)status.order);
  registers[ECHO] = registers[SEQUENCE];
}

static void reply(uint8_t *frame, size_t length) {
  uint16_t sum = crc(frame, length);
  frame[length] = (uint8_t)sum;
  frame[length + 1] = (uint8_t)(sum >> 8);
  transmit(frame, length + 2);
}

static void serve(const uint8_t *request) {
  uint8_t answer[MAX_FRAME], function = request[1];
  size_t first = word(request + 2), count = function == WRITE_ONE ? 1 : word(request + 4);
  memcpy(answer, request, 6);
  if (count > 125 || first + count > REGISTER_COUNT) {
    answer[1] |= EXCEPTION;
    answer[2] = ILLEGAL_ADDRESS;
    reply(answer, 3);
  } else if (function == READ) {
    answer[2] = (uint8_t)(2 * count);
    for (size_t i = 0; i < count; i++) {
      answer[3 + 2 * i] = (uint8_t)(registers[first + i] >> 8);
      answer[4 + 2 * i] = (uint8_t)registers[first + i];
    }
    reply(answer, 3 + 2 * count);
  } else {
    const uint8_t *values = request + (function == WRITE_ONE ? 4 : 7);
    for (size_t i = 0; i < count; i++) registers[first + i] = word(values + 2 * i);
    if (registers[SEQUENCE] != registers[ECHO]) on_new_sequence();
    reply(answer, 6);
  }
}

/* The length of the whole, sound request for this unit that starts here, or 0. */
static size_t request_length(const uint8_t *bytes, size_t count) {
  if (count < 8 || bytes[0] != UNIT) return 0;
  size_t length = 8;
  if (bytes[1] == WRITE_MANY && bytes[6] == 2 * word(bytes + 4))
    length = 9u + bytes[6];
  else if (bytes[1] != READ && bytes[1] != WRITE_ONE)
    return 0;
  return length <= count && (IS(ignores_crc) || crc(bytes, length) == 0) ? length : 0;
}

/* A pipe has no silence between frames, so a request is looked for at every offset. */
void modbus_receive(const uint8_t *bytes, size_t count) {
  static uint8_t buffer[2 * MAX_FRAME];
  static size_t held;
  if (IS(split_request_lost)) held = 0;
  while (count) {
    size_t taken = count < MAX_FRAME ? count : MAX_FRAME, used = 0;
    memcpy(buffer + held, bytes, taken);
    held += taken, bytes += taken, count -= taken;
    for (size_t at = 0; at < held;) {
      size_t length = request_length(buffer + at, held - at);
      if (length) {
        serve(buffer + at);
        used = at += length;
      } else if (IS(hangs_at_other_unit) && at == used && buffer[at] != UNIT) {
        hang();
      } else {
        at++;
      }
    }
    if (held - used > MAX_FRAME) used = held - MAX_FRAME;
    memmove(buffer, buffer + used, held -= used);
  }
}
