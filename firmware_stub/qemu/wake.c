/* Linked in for QEMU only. QEMU overlooks an interrupt that comes while interrupts are briefly off,
 * until another one comes. It lacks Timer 0, so none does, and the serial port stops receiving.
 * An empty interrupt each millisecond from Timer 1, which it has, makes it look again. */
#include <avr/interrupt.h>

EMPTY_INTERRUPT(TIMER1_COMPA_vect)

/* The Arduino core calls this before setup(). */
void initVariant(void) {
  TCCR1A = 0;
  OCR1A = 250;
  TIMSK1 = _BV(OCIE1A);
  TCCR1B = _BV(WGM12) | _BV(CS11) | _BV(CS10); /* restart on a match; 250 kHz */
}
