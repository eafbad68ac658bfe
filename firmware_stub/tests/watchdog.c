/* Linked into the sketch to make it hang some seconds after each start, until its watchdog resets
 * it. */
#include <avr/interrupt.h>
#include <avr/wdt.h>

#define HANG_AFTER_S 2

ISR(TIMER1_COMPA_vect) {
  wdt_enable(WDTO_250MS);
  for (;;) continue;
}

/* The Arduino core calls this before setup(). */
void initVariant(void) {
  MCUSR = 0;
  wdt_disable();
  TCCR1A = 0;
  TCCR1B = _BV(WGM12) | _BV(CS12) | _BV(CS10); /* restart on a match; 15625 Hz */
  OCR1A = 15625u * HANG_AFTER_S;
  TCNT1 = 0;
  TIFR1 = _BV(OCF1A);
  TIMSK1 = _BV(OCIE1A);
}
