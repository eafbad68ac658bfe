/* A board's pins. */
#ifndef PINS_H
#define PINS_H

#include <avr_ioport.h>

#include "board.h"
#include "timers.h"

typedef struct {
  avr_t *avr;
  avr_ioport_t *port; /* NULL for a pin that the board lacks, on which nothing has any effect */
  uint8_t bit;
  int adc_channel;             /* negative for none */
  avr_timer_comp_t *timers[2]; /* that can drive it */
} Pin;

#define PIN_A0 100

/* n for Dn, or PIN_A0 + n for An. */
Pin pin_find(const Board *board, uint32_t number);

bool pin_is_output(const Pin *pin);

/* A pin that is no output rests at the given level. */
Waveform pin_waveform(const Pin *pin, bool rests_high);

void pin_set_level(const Pin *pin, bool is_high);
void pin_set_voltage(const Pin *pin, uint32_t millivolts);

/* Has `call` called after each write that may change a waveform. */
void pins_watch(Board *board, void (*call)(void *), void *context);

#endif
