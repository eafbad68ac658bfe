#define _DEFAULT_SOURCE

#include "firmware.h"

#include <ctype.h>
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RECORD_BYTES (5 + 255)
#define BUILD_AGAIN "Build it for an Uno (ATmega328P) or a Mega 2560."

enum { DATA, END_OF_FILE, SEGMENT, LINEAR = 4 };

static const BoardKind KINDS[] = {
    {"uno", "atmega328p", 32 * 1024, 0x08FF, 26, 14, "D0D1D2D3D4D5D6D7B0B1B2B3B4B5C0C1C2C3C4C5"},
    {"mega", "atmega2560", 256 * 1024, 0x21FF, 57, 54,
     "E0E1E4E5G5E3H3H4H5H6B4B5B6B7J1J0H1H0D3D2D1D0A0A1A2A3A4A5A6A7C7C6C5C4C3C2C1C0D7G2G1G0"
     "L7L6L5L4L3L2L1L0B3B2B1B0F0F1F2F3F4F5F6F7K0K1K2K3K4K5K6K7"},
};

/* simavr's own reader takes a damaged file's first part for the whole. */
static bool decode(const char *line, uint8_t *record) {
  size_t count = 0;
  uint8_t sum = 0;
  if (*line++ != ':') return false;
  for (; count < RECORD_BYTES && isxdigit((uint8_t)line[0]) && isxdigit((uint8_t)line[1]);
       line += 2) {
    char digits[] = {line[0], line[1], '\0'};
    record[count] = (uint8_t)strtoul(digits, NULL, 16);
    sum = (uint8_t)(sum + record[count++]);
  }
  return count >= 5 && count == record[0] + 5u && sum == 0 && *line == '\0';
}

Image *firmware_read(const char *path) {
  FILE *file = fopen(path, "r");
  Image *image = malloc(sizeof *image);
  if (file == NULL || image == NULL) err(EXIT_USAGE, "%s cannot be read", path);
  memset(image->flash, 0xFF, sizeof image->flash);
  image->start = MAX_FLASH_BYTES, image->end = 0;

  char text[600];
  uint8_t record[RECORD_BYTES];
  uint32_t base = 0;
  for (int number = 1; fscanf(file, "%599s", text) == 1; number++) {
    const char *line = text + strspn(text, "\xEF\xBB\xBF"); /* a BOM */
    if (*line == '\0') continue;
    if (!decode(line, record))
      errx(EXIT_USAGE,
           "%s is not Intel HEX, or is damaged, at record %d. Give the .hex file that "
           "the build made.",
           path, number);
    uint32_t address = base + (uint32_t)(record[1] << 8 | record[2]), size = record[0];
    if (record[3] == END_OF_FILE) {
      fclose(file);
      return image;
    }
    if ((record[3] == SEGMENT || record[3] == LINEAR) && size == 2)
      base = (uint32_t)(record[4] << 8 | record[5]) << (record[3] == SEGMENT ? 4 : 16);
    if (record[3] != DATA) continue;
    if (address > MAX_FLASH_BYTES - size)
      errx(EXIT_USAGE, "%s is for another chip: it has code at 0x%X. " BUILD_AGAIN, path, address);
    memcpy(image->flash + address, record + 4, size);
    if (address < image->start) image->start = address;
    if (address + size > image->end) image->end = address + size;
  }
  errx(EXIT_USAGE, "%s is cut short: it has no end record. Copy or build it again.", path);
}

static uint32_t word_at(const Image *image, uint32_t address) {
  address %= MAX_FLASH_BYTES;
  return (uint32_t)(image->flash[address] | image->flash[address + 1] << 8);
}

/* Where the jmp, or the rjmp and nop, of an interrupt vector leads; 0 if it is neither. */
static uint32_t vector_target(const Image *image, uint32_t vector) {
  uint32_t first = word_at(image, 4 * vector), second = word_at(image, 4 * vector + 2);
  if ((first & 0xFFFE) == 0x940C) return 2 * ((first & 1) << 16 | second);
  return first >> 12 == 0xC && second == 0 ? 4 * vector + 2 + 2 * (first & 0xFFF) : 0;
}

static uint32_t ldi_value(uint32_t word) {
  return (word >> 4 & 0xF0) | (word & 0x0F);
}

/* A .hex file does not name its chip. But avr-libc's start-up code clears SREG and then points
 * the stack at the end of RAM, and the interrupt vectors come first in the flash. */
Target firmware_target(const Image *image, const char *path) {
  const uint32_t CLEAR_SREG = 0xBE1F, SET_EIND = 0xBF0C, SEARCHED_BYTES = 256;
  uint32_t vectors = 0, reset = vector_target(image, 0), startup = reset;
  while (vectors < 128 && vector_target(image, vectors) != 0) vectors++;
  while (startup < reset + SEARCHED_BYTES && word_at(image, startup) != CLEAR_SREG) startup += 2;
  if (reset == 0 || word_at(image, startup) != CLEAR_SREG)
    errx(EXIT_USAGE, "%s is for another chip: its start-up code is not an AVR's. " BUILD_AGAIN,
         path);
  uint32_t ram_end =
      ldi_value(word_at(image, startup + 4)) << 8 | ldi_value(word_at(image, startup + 2));
  for (const BoardKind *kind = KINDS; kind < KINDS + sizeof KINDS / sizeof *KINDS; kind++) {
    /* On a Mega, a table of further jumps may follow the vectors. An ATmega1280 has no EIND. */
    bool fits = kind->flash_bytes < MAX_FLASH_BYTES
                    ? vectors == kind->vectors
                    : vectors >= kind->vectors && word_at(image, startup + 12) == SET_EIND;
    if (ram_end != kind->ram_end || !fits) continue;
    if (image->end > kind->flash_bytes)
      errx(EXIT_USAGE, "%s does not fit the flash. Give the sketch with no bootloader.", path);
    return (Target){kind, startup};
  }
  errx(EXIT_USAGE,
       "%s is for another chip, with RAM up to 0x%X and %u interrupt vectors. " BUILD_AGAIN, path,
       ram_end, vectors);
}
