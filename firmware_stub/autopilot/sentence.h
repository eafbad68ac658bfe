/* NMEA 0183 framing: bytes to checked sentences, fields to numbers, and back. */
#ifndef SENTENCE_H
#define SENTENCE_H

#include <stdbool.h>
#include <stdint.h>

#include "reply.h"

typedef struct {
  char text[128]; /* what lies between the $ and the *; the standard's 82 bytes are often passed */
  uint8_t length, checksum;
  enum { AWAITING_START, IN_TEXT, AWAITING_HIGH_DIGIT, AWAITING_LOW_DIGIT } stage;
} Sentence;

/* True when this byte completes a sentence with a correct checksum. */
bool sentence_take(Sentence *sentence, uint8_t byte);

/* Field 0 is the address. A field ends at a comma or NUL, and one that is missing is empty. */
const char *sentence_field(const Sentence *sentence, uint8_t index);

bool field_is(const char *field, const char *text);

/* False unless the whole field is a plain decimal number. */
bool field_to_float(const char *field, float *value);
bool field_to_unsigned(const char *field, uint32_t *value);

/* To write a sentence: begin, put its parts, then end with what `sentence_begin` returned. */
uint8_t sentence_begin(Reply *reply, const char *text);
void sentence_put_text(Reply *reply, const char *text);
void sentence_put_unsigned(Reply *reply, uint32_t value);
void sentence_put_thousandths(Reply *reply, int32_t value);
void sentence_end(Reply *reply, uint8_t start);

#endif
