#include "card.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ADDRESS_BYTES 6
#define MAX_FIELDS (sizeof(CardWiring) / sizeof(uint32_t))
#define REPORT_BYTES (40 + 14 * CARD_STATES)

/* Whole or not at all. */
static void put(Card *card, CardQueue *queue, const char *text, size_t length) {
  if (queue->count + length > CARD_QUEUE_BYTES) {
    card->flags |= FLAG_OVERFLOW;
    return;
  }
  while (length--)
    queue->bytes[(queue->first + queue->count++) % CARD_QUEUE_BYTES] = (uint8_t)*text++;
}

int card_take(CardQueue *queue) {
  if (queue->count == 0) return -1;
  uint8_t byte = queue->bytes[queue->first];
  queue->first = (uint16_t)((queue->first + 1) % CARD_QUEUE_BYTES);
  queue->count--;
  return byte;
}

static unsigned checksum(const char *sentence) {
  uint8_t sum = 0;
  for (sentence++; *sentence != '*' && *sentence != '\0'; sentence++) sum ^= (uint8_t)*sentence;
  return sum;
}

/* Fills a struct of uint32_t, only from a sentence with that many fields and a right checksum. */
static bool parse(char *sentence, void *into, size_t size) {
  uint32_t fields[MAX_FIELDS];
  char *at = sentence + ADDRESS_BYTES;
  for (size_t n = 0; n < size / sizeof *fields; n++) {
    if (*at != ',') return false;
    fields[n] = (uint32_t)strtoul(at + 1, &at, 10);
  }
  if (*at != '*' || strtoul(at + 1, NULL, 16) != checksum(sentence)) return false;
  memcpy(into, fields, size);
  return true;
}

static CardEvent take_wiring(Card *card, char *sentence) {
  CardWiring wiring;
  if (!parse(sentence, &wiring, sizeof wiring)) return CARD_NOTHING;
  if (card->is_wired && memcmp(&wiring, &card->wiring, sizeof wiring) == 0) return CARD_NOTHING;
  card->wiring = wiring;
  card->is_wired = true;
  return CARD_NEW_WIRING;
}

CardEvent card_from_bench(Card *card, uint8_t byte) {
  CardLine *line = &card->from_bench;
  line->text[line->length++] = (char)byte;
  if (byte != '\n' && line->length < CARD_LINE_BYTES) return CARD_NOTHING;
  uint8_t length = line->length;
  line->text[length] = '\0';
  line->length = 0;
  if (strncmp(line->text, "$PHILW", ADDRESS_BYTES) == 0) return take_wiring(card, line->text);
  if (strncmp(line->text, "$PHILP", ADDRESS_BYTES) == 0)
    return parse(line->text, &card->tick, sizeof card->tick) ? CARD_NEW_TICK : CARD_NOTHING;
  if (card->is_wired) put(card, &card->to_autopilot, line->text, length);
  return CARD_NOTHING;
}

/* Only whole lines go on, so that a report never lands within one. */
void card_from_autopilot(Card *card, uint8_t byte) {
  CardLine *line = &card->from_autopilot;
  bool is_end = byte == '\r' || byte == '\n';
  if (!is_end) line->text[line->length++] = (char)byte;
  if (line->length == 0 || !(is_end || line->length == CARD_LINE_BYTES - 2)) return;
  memcpy(line->text + line->length, "\r\n", 2);
  put(card, &card->to_bench, line->text, line->length + 2u);
  line->length = 0;
}

/* `text` must have room for the checksum and the line's end. */
static void send_sentence(Card *card, char *text) {
  sprintf(text + strlen(text), "*%02X\r\n", checksum(text));
  put(card, &card->to_bench, text, strlen(text));
}

void card_report(Card *card, const CardMeasurement *measurement) {
  char text[REPORT_BYTES], *end = text;
  unsigned flags = card->flags | (card->is_wired ? 0u : FLAG_NOT_WIRED);
  card->flags = 0;
  end += sprintf(end, "$PHILM,%lu,%u,%lu", (unsigned long)card->tick.sequence, flags,
                 (unsigned long)measurement->pulse_us);
  for (unsigned high = 0; high < CARD_STATES; high++) {
    unsigned active = (high ^ (unsigned)card->wiring.active_low) % CARD_STATES;
    unsigned long time = measurement->time_in[high];
    if (time > 0) end += sprintf(end, ",%u,%lu", active, time);
  }
  send_sentence(card, text);
}

void card_greet(Card *card) {
  char text[24] = "$PHILW,ready";
  send_sentence(card, text);
}

void card_bench_fell_silent(Card *card) {
  card->to_autopilot.count = 0;
  card->tick.asserted = CARD_BOTH_ENDS;
  card->flags |= FLAG_BENCH_SILENT;
}

bool card_is_high(const Card *card, int wire) {
  return (card->tick.asserted ^ card->wiring.active_low) >> wire & 1;
}
