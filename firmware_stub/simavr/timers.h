/* The timers' PWM modes. simavr has no phase-correct ones, which `analogWrite` uses on most pins,
 * so a PWM is worked out from the timer's registers, as the data sheet gives it. */
#ifndef TIMERS_H
#define TIMERS_H

#include <avr_timer.h>
#include <stdbool.h>

typedef struct {
  double duty;            /* the share of time for which the pin is high */
  uint32_t period_cycles; /* 0 for a steady level */
} Waveform;

/* Makes each timer overflow at the true rate in every PWM mode. */
void timers_attach(avr_t *avr);

/* Has `call` called after each write that may change a waveform. */
void timers_watch(avr_t *avr, void (*call)(void *), void *context);

/* False if this output of a timer does not drive its pin. */
bool timers_waveform(avr_t *avr, avr_timer_comp_t *output, Waveform *waveform);

#endif
