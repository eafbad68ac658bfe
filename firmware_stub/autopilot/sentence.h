/* NMEA 0183 framing: bytes to checked sentences, fields to numbers, and back. */
#ifndef AUTOPILOT_SENTENCE_H
#define AUTOPILOT_SENTENCE_H

#include <stdbool.h>
#include <stdint.h>

#include "reply.h"

typedef struct {
  char text[128]; /* what lies between the $ and the *; the standard's 82 bytes are often passed */
  uint8_t length, checksum;
  enum {
    AP_AWAITING_START,
    AP_IN_TEXT,
    AP_AWAITING_HIGH_DIGIT,
    AP_AWAITING_LOW_DIGIT,
    AP_AWAITING_END
  } stage;
} ApSentence;

/* True when this byte ends the line of a sentence with a correct checksum. */
bool ap_sentence_take(ApSentence *sentence, uint8_t byte);

/* Field 0 is the address. A field ends at a comma or NUL, and one that is missing is empty. */
const char *ap_sentence_field(const ApSentence *sentence, uint8_t index);

bool ap_field_is(const char *field, const char *text);

/* False unless the whole field is a plain decimal number. */
bool ap_field_to_float(const char *field, float *value);
/* The same for a count, which wraps at 2^32. */
bool ap_field_to_unsigned(const char *field, uint32_t *value);

/* To write a sentence: begin, put its parts, then end with what `ap_sentence_begin` returned. */
uint8_t ap_sentence_begin(ApReply *reply, const char *text);
void ap_sentence_put_text(ApReply *reply, const char *text);
void ap_sentence_put_unsigned(ApReply *reply, uint32_t value);
void ap_sentence_put_thousandths(ApReply *reply, int32_t value);
void ap_sentence_end(ApReply *reply, uint8_t start);

#endif
