/* A .hex file, and the board that it was built for. */
#ifndef FIRMWARE_H
#define FIRMWARE_H

#include <stdint.h>

#define EXIT_USAGE 2
#define MAX_FLASH_BYTES (256 * 1024)

typedef struct {
  const char *name, *mcu;
  uint32_t flash_bytes, ram_end, vectors, first_analog_pin;
  const char *pins; /* each one's port and bit, by Arduino's numbers */
} BoardKind;

typedef struct {
  uint8_t flash[MAX_FLASH_BYTES];
  uint32_t start, end; /* of the bytes that the file has */
} Image;

typedef struct {
  const BoardKind *kind;
  uint32_t startup; /* the address of an instruction that writes SREG once in each start */
} Target;

/* For a bad file, each of these ends the program with a message and EXIT_USAGE. */
Image *firmware_read(const char *path);
Target firmware_target(const Image *image, const char *path);

#endif
