/* autopilot NAME: speaks on standard input and output, in Modbus RTU if NAME starts with
 * "modbus-", and otherwise in NMEA 0183. */
#define _POSIX_C_SOURCE 200809L
#include "autopilot.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MODBUS_PREFIX "modbus-"

static const char *const NAMES[] = {
#define VARIANT(name) #name,
#include "variants.def"
#undef VARIANT
};

enum Variant variant;
static uint8_t output[4096];
static size_t output_length;

static void flush(void) {
  for (size_t sent = 0; sent < output_length;) {
    ssize_t count = write(STDOUT_FILENO, output + sent, output_length - sent);
    if (count <= 0) exit(0);
    sent += (size_t)count;
  }
  output_length = 0;
}

void transmit(const void *bytes, size_t count) {
  if (output_length + count > sizeof output) flush();
  memcpy(output + output_length, bytes, count);
  output_length += count;
}

/* Stands for an endless loop, without its use of the processor. */
void hang(void) {
  uint8_t ignored[4096];
  flush();
  while (read(STDIN_FILENO, ignored, sizeof ignored) > 0) continue;
  exit(0);
}

static bool choose_variant(char *name) {
  for (char *dash; (dash = strchr(name, '-'));) *dash = '_';
  for (variant = 0; variant < VARIANT_COUNT; variant++)
    if (!strcmp(name, NAMES[variant])) return true;
  return false;
}

int main(int argc, char **argv) {
  bool modbus = argc == 2 && !strncmp(argv[1], MODBUS_PREFIX, strlen(MODBUS_PREFIX));
  if (argc != 2 || !choose_variant(argv[1] + (modbus ? strlen(MODBUS_PREFIX) : 0))) {
    fputs("usage: autopilot NAME, with a name from catalogue.toml\n", stderr);
    return 2;
  }
  uint8_t input[4096];
  for (ssize_t count; (count = read(STDIN_FILENO, input, sizeof input)) > 0; flush())
    (modbus ? modbus_receive : nmea_receive)(input, (size_t)count);
  return 0;
}
