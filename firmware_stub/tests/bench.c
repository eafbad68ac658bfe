#include "bench.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint32_t now_ms;
Message heard;
static Autopilot device;

void check(bool holds, const char *condition, const char *file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: failed: %s\nThe device last sent:\n", file, line, condition);
  for (size_t i = 0; i < heard.length; i++) {
    uint8_t byte = heard.bytes[i];
    fprintf(stderr, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02X", byte);
  }
  fputc('\n', stderr);
  exit(EXIT_FAILURE);
}

void power_up(ApProtocol protocol, LawSettings settings) {
  autopilot_init(&device, protocol, &settings);
}

static void put(Message *message, uint32_t value, int size) {
  CHECK(message->length + (size_t)size < sizeof message->bytes);
  while (size-- > 0) message->bytes[message->length++] = (uint8_t)(value >> 8 * size);
}

static void put_float(Message *message, float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  put(message, bits, 4);
}

static void hear(const ApReply *reply) {
  for (size_t i = 0; i < reply->length; i++) put(&heard, reply->bytes[i], 1);
}

void feed(Message message) {
  heard = (Message){0};
  for (size_t i = 0; i < message.length; i++)
    hear(autopilot_receive(&device, message.bytes[i], now_ms));
}

void idle_for(uint32_t ms) {
  heard = (Message){0};
  while (ms-- > 0) hear(autopilot_idle(&device, ++now_ms));
}

Message text(const char *format, ...) {
  Message message = {0};
  va_list values;
  va_start(values, format);
  message.length = (size_t)vsnprintf((char *)message.bytes, sizeof message.bytes, format, values);
  va_end(values);
  return message;
}

Message hex(const char *digits) {
  Message message = {0};
  for (char *rest; *digits != '\0'; digits = rest)
    put(&message, (uint32_t)strtoul(digits, &rest, 16), 1);
  return message;
}

Message as_sentence(Message body) {
  unsigned checksum = 0;
  for (size_t i = 0; i < body.length; i++) checksum ^= body.bytes[i];
  return text("$%s*%02X\r\n", body.bytes, checksum);
}

Message with_crc(Message body) {
  uint32_t crc = 0xFFFF;
  for (size_t bit = 0; bit < 8 * body.length; bit++)
    crc = crc >> 1 ^ ((crc ^ (uint32_t)body.bytes[bit / 8] >> bit % 8) & 1 ? 0xA001 : 0);
  put(&body, crc, 1);
  put(&body, crc >> 8, 1);
  return body;
}

Message exchange(uint16_t sequence, uint16_t status, uint32_t ship_ms, float heading,
                 float yaw_rate, float setpoint) {
  Message request = hex("01 17 00 64 00 04 00 00 00 0E 1C");
  float values[] = {heading, yaw_rate, 0.0f, setpoint, 10.0f};
  put(&request, sequence, 2);
  put(&request, status, 2);
  put(&request, ship_ms, 4);
  for (size_t i = 0; i < COUNT(values); i++) put_float(&request, values[i]);
  return with_crc(request);
}

bool heard_text(const char *part) {
  return strstr((char *)heard.bytes, part) != NULL;
}

bool heard_exactly(Message message) {
  return heard.length == message.length && memcmp(heard.bytes, message.bytes, heard.length) == 0;
}

float heard_order(void) {
  float order = NAN;
  if (heard.length == 13 && heard.bytes[0] == 1) {
    uint32_t bits = 0;
    for (int i = 7; i < 11; i++) bits = bits << 8 | heard.bytes[i];
    memcpy(&order, &bits, sizeof order);
  } else {
    sscanf((char *)heard.bytes, "$AGROR,%f", &order);
  }
  return order;
}
