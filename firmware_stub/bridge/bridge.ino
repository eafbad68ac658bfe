// Makes a spare Mega 2560 the bench's I/O card. Upload it as it is: the bench sends the settings.
// Wire it at logic level, with the motor disconnected, as docs/bridge.md shows.
// It has been run in simavr, and never on hardware.
#include <avr/sleep.h>

#include "card.h"

#ifndef __AVR_ATmega2560__
#error The bridge needs a Mega 2560
#endif

const unsigned long BENCH_BAUD = 115200;

// By wire. The first four are bits 0 to 3 of port L, and D49 is also timer 4's capture input.
// The last two are timer 3's outputs A and B.
const uint8_t PINS[WIRES] = {49, 48, 47, 46, 22, 23, 5, 2};

// About 20 kHz. It is prime, so that the samples visit every phase of a PWM.
const uint16_t SAMPLE_CYCLES = 797;

static Card card;
static bool is_in_contact;
static unsigned long last_tick_ms;
static volatile uint16_t samples[CARD_STATES], pulse_half_us;

ISR(TIMER1_COMPA_vect) {
  static uint16_t pulse_start;
  volatile uint16_t *count = &samples[PINL % CARD_STATES];
  if (*count < 0xFFFF) ++*count;

  // Polled, since an interrupt for each edge of a fast PWM would leave no time for anything else.
  if (TIFR4 & _BV(ICF4)) {
    bool has_risen = TCCR4B & _BV(ICES4), is_active_low = card.wiring.active_low >> WIRE_SPEED & 1;
    if (has_risen != is_active_low) {
      pulse_start = ICR4;
    } else {
      pulse_half_us = ICR4 - pulse_start;
    }
    TCCR4B ^= _BV(ICES4);
    TIFR4 = _BV(ICF4);
  }
}

static void measure(CardMeasurement *measurement) {
  for (uint8_t state = 0; state < CARD_STATES; state++) {
    noInterrupts();
    measurement->time_in[state] = samples[state];
    samples[state] = 0;
    interrupts();
  }
  noInterrupts();
  measurement->pulse_us = pulse_half_us / 2;
  pulse_half_us = 0;
  interrupts();
}

static void apply_wiring() {
  for (uint8_t wire = 0; wire < CARD_OUTPUTS; wire++) {
    bool rests_high = card.wiring.active_low >> wire & 1;
    pinMode(PINS[wire], rests_high ? INPUT_PULLUP : INPUT);
  }
  Serial1.begin(card.wiring.baud);
}

static void set_outputs() {
  OCR3A = (uint16_t)card.tick.rudder_mv;
  OCR3B = (uint16_t)card.tick.current_mv;
  for (uint8_t wire = WIRE_END_STARBOARD; wire < WIRES; wire++) {
    if (wire <= WIRE_END_PORT) digitalWrite(PINS[wire], card_is_high(&card, wire));
    pinMode(PINS[wire], OUTPUT);
  }
}

static void answer_tick() {
  CardMeasurement measurement;
  measure(&measurement);
  if (card.is_wired) {
    set_outputs();
    is_in_contact = true;
    last_tick_ms = millis();
  }
  card_report(&card, &measurement);
}

// Neither port may wait, or the other's 64-byte receive buffer would overflow.
static void send(CardQueue *queue, HardwareSerial &port) {
  if (queue->count > 0 && port.availableForWrite() > 0) port.write((uint8_t)card_take(queue));
}

void setup() {
  TCCR1A = 0; // the sampling clock
  TCCR1B = _BV(WGM12) | _BV(CS10);
  OCR1A = SAMPLE_CYCLES - 1;
  TIMSK1 = _BV(OCIE1A);

  TCCR3A = _BV(COM3A1) | _BV(COM3B1) | _BV(WGM31); // fast PWM at 3.2 kHz, a millivolt a count
  TCCR3B = _BV(WGM33) | _BV(WGM32) | _BV(CS30);
  ICR3 = CARD_MAX_MV - 1;

  TCCR4A = 0; // counts half microseconds
  TCCR4B = _BV(ICES4) | _BV(CS41);

  Serial.begin(BENCH_BAUD);
  card_greet(&card);
}

void loop() {
  if (Serial.available() > 0) {
    CardEvent event = card_from_bench(&card, (uint8_t)Serial.read());
    if (event == CARD_NEW_WIRING) apply_wiring();
    if (event == CARD_NEW_TICK) answer_tick();
  }
  if (Serial1.available() > 0) card_from_autopilot(&card, (uint8_t)Serial1.read());
  send(&card.to_bench, Serial);
  send(&card.to_autopilot, Serial1);

  if (is_in_contact && millis() - last_tick_ms > card.wiring.silence_ms) {
    is_in_contact = false;
    card_bench_fell_silent(&card);
    set_outputs();
  }
  if (Serial.available() == 0) sleep_mode(); // until the next sample, at the latest
}
