/* A stand-in for the bench, with a clock that the test sets. It frames messages by itself. */
#ifndef AUTOPILOT_BENCH_H
#define AUTOPILOT_BENCH_H

#include <stddef.h>

#include "device.h"

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct {
  uint8_t bytes[1024]; /* followed by a NUL */
  size_t length;
} Message;

extern uint32_t now_ms;
extern Message heard; /* what the device sent during the last `feed` or `idle_for` */

void check(bool holds, const char *condition, const char *file, int line);

void power_up(ApProtocol protocol, LawSettings settings);
void feed(Message message);
void idle_for(uint32_t ms);

Message text(const char *format, ...);
Message hex(const char *digits);
Message as_sentence(Message body);
Message with_crc(Message body);
/* Function 23: write the state block, and read the answer block. */
Message exchange(uint16_t sequence, uint16_t status, uint32_t ship_ms, float heading,
                 float yaw_rate, float setpoint);

bool heard_text(const char *part);
bool heard_exactly(Message message);
/* The order in the $AGROR or the answer block just heard, or NaN. */
float heard_order(void);

#endif
