#include "sentence.h"

#include <string.h>

static const char HEX_DIGITS[] = "0123456789ABCDEF";

static bool is_hex_digit_for(uint8_t byte, int nibble) {
  return byte == HEX_DIGITS[nibble] || byte == (HEX_DIGITS[nibble] | 0x20); /* either case */
}

static void take_text(ApSentence *sentence, uint8_t byte) {
  if (byte == '*') {
    sentence->text[sentence->length] = '\0';
    sentence->stage = AP_AWAITING_HIGH_DIGIT;
  } else if (byte < ' ' || byte > '~' || sentence->length == sizeof sentence->text - 1) {
    sentence->stage = AP_AWAITING_START;
  } else {
    sentence->text[sentence->length++] = (char)byte;
    sentence->checksum ^= byte;
  }
}

bool ap_sentence_take(ApSentence *sentence, uint8_t byte) {
  if (byte == '$') {
    sentence->length = sentence->checksum = 0;
    sentence->stage = AP_IN_TEXT;
  } else if (sentence->stage == AP_IN_TEXT) {
    take_text(sentence, byte);
  } else if (sentence->stage == AP_AWAITING_HIGH_DIGIT) {
    bool right = is_hex_digit_for(byte, sentence->checksum >> 4);
    sentence->stage = right ? AP_AWAITING_LOW_DIGIT : AP_AWAITING_START;
  } else if (sentence->stage == AP_AWAITING_LOW_DIGIT) {
    bool right = is_hex_digit_for(byte, sentence->checksum & 0x0F);
    sentence->stage = right ? AP_AWAITING_END : AP_AWAITING_START;
  } else if (sentence->stage == AP_AWAITING_END) {
    /* One wrong bit can turn a point into '*', with the right digits after it by chance. */
    sentence->stage = AP_AWAITING_START;
    return byte == '\r' || byte == '\n';
  }
  return false;
}

const char *ap_sentence_field(const ApSentence *sentence, uint8_t index) {
  const char *at = sentence->text;
  while (index > 0 && *at != '\0') {
    if (*at++ == ',') index--;
  }
  return at;
}

static bool ends_field(char character) {
  return character == ',' || character == '\0';
}

static bool is_digit(char character) {
  return character >= '0' && character <= '9';
}

bool ap_field_is(const char *field, const char *text) {
  size_t length = strlen(text);
  return strncmp(field, text, length) == 0 && ends_field(field[length]);
}

/* strtod would also take "nan", "1e2" and "0x10". */
bool ap_field_to_float(const char *field, float *value) {
  uint32_t digits = 0, divisor = 1;
  bool has_digit = false, past_point = false, negative = *field == '-';
  if (negative || *field == '+') field++;
  for (; !ends_field(*field); field++) {
    if (*field == '.' && !past_point) {
      past_point = true;
    } else if (!is_digit(*field)) {
      return false;
    } else if (digits < 100000000 && divisor < 100000000) {
      digits = digits * 10 + (uint32_t)(*field - '0');
      if (past_point) divisor *= 10;
      has_digit = true;
    } else if (!past_point) {
      return false; /* too large; surplus decimals are only dropped */
    }
  }
  *value = (negative ? -(float)digits : (float)digits) / (float)divisor;
  return has_digit;
}

bool ap_field_to_unsigned(const char *field, uint32_t *value) {
  *value = 0;
  do {
    if (!is_digit(*field)) return false;
    *value = *value * 10 + (uint32_t)(*field++ - '0');
  } while (!ends_field(*field));
  return true;
}

uint8_t ap_sentence_begin(ApReply *reply, const char *text) {
  ap_reply_put(reply, '$');
  uint8_t start = reply->length;
  ap_sentence_put_text(reply, text);
  return start;
}

void ap_sentence_put_text(ApReply *reply, const char *text) {
  while (*text != '\0') ap_reply_put(reply, (uint8_t)*text++);
}

static void put_digits(ApReply *reply, uint32_t value, uint8_t min_digits) {
  uint8_t backwards[10], count = 0;
  for (; value > 0 || count < min_digits; value /= 10)
    backwards[count++] = (uint8_t)('0' + value % 10);
  while (count > 0) ap_reply_put(reply, backwards[--count]);
}

void ap_sentence_put_unsigned(ApReply *reply, uint32_t value) {
  put_digits(reply, value, 1);
}

/* An Uno's printf has no floats. */
void ap_sentence_put_thousandths(ApReply *reply, int32_t value) {
  uint32_t size = value < 0 ? 0 - (uint32_t)value : (uint32_t)value;
  if (value < 0) ap_reply_put(reply, '-');
  put_digits(reply, size / 1000, 1);
  ap_reply_put(reply, '.');
  put_digits(reply, size % 1000, 3);
}

void ap_sentence_end(ApReply *reply, uint8_t start) {
  uint8_t checksum = 0;
  for (uint8_t i = start; i < reply->length; i++) checksum ^= reply->bytes[i];
  char ending[] = {'*', HEX_DIGITS[checksum >> 4], HEX_DIGITS[checksum & 0x0F], '\r', '\n', '\0'};
  ap_sentence_put_text(reply, ending);
}
