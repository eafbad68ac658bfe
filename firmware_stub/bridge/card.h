/* The bench's I/O card, without its pins: the bridge and the virtual board are both built on this.
 * It takes the bench's own sentences out of the stream, and passes all other lines both ways.
 * docs/bridge.md has the protocol. */
#ifndef CARD_H
#define CARD_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The wires to the autopilot. A set of them has one bit for each, in this order. */
enum {
  WIRE_SPEED,
  WIRE_STARBOARD,
  WIRE_PORT,
  WIRE_CLUTCH,
  WIRE_END_STARBOARD,
  WIRE_END_PORT,
  WIRE_RUDDER,
  WIRE_CURRENT,
  WIRES
};

#define CARD_OUTPUTS 4 /* the first wires, which the autopilot drives */
#define CARD_STATES (1 << CARD_OUTPUTS)
#define CARD_BOTH_ENDS (1 << WIRE_END_STARBOARD | 1 << WIRE_END_PORT)
#define CARD_MAX_MV 5000
#define CARD_QUEUE_BYTES 1024
#define CARD_LINE_BYTES 160

enum {
  FLAG_NOT_WIRED = 1,    /* no wiring has come since the card started */
  FLAG_OVERFLOW = 2,     /* bytes were lost from a queue */
  FLAG_BENCH_SILENT = 4, /* the end switches were asserted for that */
  FLAG_NO_RECEIVER = 8,  /* the autopilot's serial port is off */
  FLAG_NOT_DRIVEN = 16   /* none of the motor's pins has been an output */
};

typedef struct {
  uint32_t baud, serial, silence_ms, active_low;
  uint32_t pins[WIRES]; /* the autopilot's: n for Dn, 100 + n for An, and 255 for none */
} CardWiring;

typedef struct {
  uint32_t sequence, step_us, rudder_mv, current_mv, asserted;
} CardTick;

/* What the autopilot's outputs did since the last report. */
typedef struct {
  uint32_t time_in[CARD_STATES]; /* by the set of wires that were high, in any unit */
  uint32_t pulse_us;             /* the latest on WIRE_SPEED that ended, or 0 */
} CardMeasurement;

typedef struct {
  uint8_t bytes[CARD_QUEUE_BYTES];
  uint16_t first, count;
} CardQueue;

typedef struct {
  char text[CARD_LINE_BYTES + 1];
  uint8_t length;
} CardLine;

/* All zeros is a card that has just started. */
typedef struct {
  CardWiring wiring;
  CardTick tick;
  bool is_wired;
  uint8_t flags; /* for the next report */
  CardQueue to_bench, to_autopilot;
  CardLine from_bench, from_autopilot;
} Card;

typedef enum { CARD_NOTHING, CARD_NEW_WIRING, CARD_NEW_TICK } CardEvent;

/* Answer each CARD_NEW_TICK with `card_report`. */
CardEvent card_from_bench(Card *card, uint8_t byte);
void card_from_autopilot(Card *card, uint8_t byte);
void card_report(Card *card, const CardMeasurement *measurement);

/* Tells the bench that the card has started. */
void card_greet(Card *card);

/* Drops what the autopilot has not yet been sent, and asserts both end switches. */
void card_bench_fell_silent(Card *card);

/* The level to put on an end switch's wire. */
bool card_is_high(const Card *card, int wire);

/* The next byte, or -1. */
int card_take(CardQueue *queue);

#ifdef __cplusplus
}
#endif

#endif
