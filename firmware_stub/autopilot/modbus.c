#include "modbus.h"

#include <string.h>

/* The map. Values of 32 bits take two registers, high word first. */
enum { SEQUENCE = 0, STATUS = 1, SHIP_MS = 2, HEADING = 4, YAW_RATE = 6, SETPOINT = 10 };
enum { ANSWER_ADDRESS = 100, ECHO_OFFSET = 0, ORDER_OFFSET = 2 };

enum { HEADING_VALID = 1, YAW_RATE_VALID = 2 };
enum { MAX_READ_COUNT = 125, EXCEPTION_FLAG = 0x80 };

typedef enum { NO_EXCEPTION, ILLEGAL_FUNCTION, ILLEGAL_ADDRESS, ILLEGAL_VALUE } Exception;

typedef struct {
  uint16_t address, count;
  const uint8_t *data; /* of a write: the byte count, then the values */
} Span;

static uint16_t word_at(const uint8_t *bytes) {
  return (uint16_t)((uint16_t)bytes[0] << 8 | bytes[1]);
}

static Span span_at(const uint8_t *bytes) {
  return (Span){word_at(bytes), word_at(bytes + 2), bytes + 4};
}

static void put_word(ApReply *reply, uint16_t word) {
  ap_reply_put(reply, (uint8_t)(word >> 8));
  ap_reply_put(reply, (uint8_t)word);
}

static uint32_t unsigned_at(const uint16_t *words) {
  return (uint32_t)words[0] << 16 | words[1];
}

static float float_at(const uint16_t *words) {
  uint32_t bits = unsigned_at(words);
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

void ap_modbus_store_order(ApModbus *modbus, ApOrder order) {
  uint32_t bits;
  memcpy(&bits, &order.rudder, sizeof bits);
  modbus->answer[ORDER_OFFSET] = (uint16_t)(bits >> 16);
  modbus->answer[ORDER_OFFSET + 1] = (uint16_t)bits;
}

static bool was_written(const ApModbus *modbus, uint8_t address) {
  return modbus->written >> address & 1;
}

static void hear_state(const ApModbus *modbus, Pilot *pilot) {
  const uint16_t *state = modbus->state;
  uint16_t status = was_written(modbus, STATUS) ? state[STATUS] : HEADING_VALID | YAW_RATE_VALID;
  if (was_written(modbus, HEADING))
    pilot_hear_heading(pilot, float_at(state + HEADING), status & HEADING_VALID);
  if (was_written(modbus, YAW_RATE))
    pilot_hear_yaw_rate(pilot, float_at(state + YAW_RATE), status & YAW_RATE_VALID);
  if (was_written(modbus, SETPOINT)) pilot_hear_setpoint(pilot, float_at(state + SETPOINT));
}

static void step_on_new_sequence(ApModbus *modbus, Pilot *pilot, uint32_t board_ms) {
  uint16_t sequence = modbus->state[SEQUENCE];
  if (!was_written(modbus, SEQUENCE)) return;
  if (modbus->has_answered && sequence == modbus->answer[ECHO_OFFSET]) return;
  hear_state(modbus, pilot);
  ApOrder order =
      was_written(modbus, SHIP_MS)
          ? pilot_step_on_ship_time(pilot, unsigned_at(modbus->state + SHIP_MS), board_ms)
          : pilot_step_on_board_time(pilot, board_ms);
  ap_modbus_store_order(modbus, order);
  modbus->answer[ECHO_OFFSET] = sequence;
  modbus->has_answered = true;
  modbus->written = 0;
}

static bool lies_in(Span span, uint16_t address, uint16_t size) {
  return span.address >= address && (uint32_t)span.address + span.count <= (uint32_t)address + size;
}

static Exception check_read(Span span) {
  if (span.count == 0 || span.count > MAX_READ_COUNT) return ILLEGAL_VALUE;
  bool mapped = lies_in(span, 0, AP_STATE_SIZE) || lies_in(span, ANSWER_ADDRESS, AP_ANSWER_SIZE);
  return mapped ? NO_EXCEPTION : ILLEGAL_ADDRESS;
}

static Exception check_write(Span span) {
  if (span.count == 0 || span.data[0] != 2 * (uint32_t)span.count) return ILLEGAL_VALUE;
  return lies_in(span, 0, AP_STATE_SIZE) ? NO_EXCEPTION : ILLEGAL_ADDRESS;
}

static Exception check(const uint8_t *request) {
  if (request[1] == AP_READ_REGISTERS) return check_read(span_at(request + 2));
  if (request[1] == AP_WRITE_REGISTERS) return check_write(span_at(request + 2));
  if (request[1] != AP_WRITE_AND_READ_REGISTERS) return ILLEGAL_FUNCTION;
  Exception of_read = check_read(span_at(request + 2));
  return of_read != NO_EXCEPTION ? of_read : check_write(span_at(request + 6));
}

static void read_registers(const ApModbus *modbus, Span span, ApReply *reply) {
  const uint16_t *words = span.address < AP_STATE_SIZE
                              ? modbus->state + span.address
                              : modbus->answer + (span.address - ANSWER_ADDRESS);
  ap_reply_put(reply, (uint8_t)(2 * span.count));
  for (uint16_t i = 0; i < span.count; i++) put_word(reply, words[i]);
}

static void write_registers(ApModbus *modbus, Span span, Pilot *pilot, uint32_t board_ms) {
  for (uint16_t i = 0; i < span.count; i++) {
    modbus->state[span.address + i] = word_at(span.data + 1 + 2 * i);
    modbus->written |= (uint16_t)(1u << (span.address + i));
  }
  step_on_new_sequence(modbus, pilot, board_ms);
}

static void serve(ApModbus *modbus, Pilot *pilot, const uint8_t *request, uint32_t board_ms,
                  ApReply *reply) {
  Span first = span_at(request + 2);
  if (request[1] == AP_WRITE_REGISTERS) {
    write_registers(modbus, first, pilot, board_ms);
    put_word(reply, first.address);
    put_word(reply, first.count);
    return;
  }
  if (request[1] == AP_WRITE_AND_READ_REGISTERS)
    write_registers(modbus, span_at(request + 6), pilot, board_ms);
  read_registers(modbus, first, reply);
}

bool ap_modbus_receive(ApModbus *modbus, Pilot *pilot, uint8_t byte, uint32_t board_ms,
                       ApReply *reply) {
  const uint8_t *request = ap_rtu_take(&modbus->buffer, byte);
  if (request == NULL) return false;
  Exception exception = check(request);
  ap_reply_put(reply, AP_RTU_UNIT);
  if (exception == NO_EXCEPTION) {
    ap_reply_put(reply, request[1]);
    serve(modbus, pilot, request, board_ms, reply);
  } else {
    ap_reply_put(reply, request[1] | EXCEPTION_FLAG);
    ap_reply_put(reply, (uint8_t)exception);
  }
  ap_rtu_end(reply);
  return true;
}
