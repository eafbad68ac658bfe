/* An AVR board in simavr: its flash, and a processor that keeps to the wall clock. */
#ifndef BOARD_H
#define BOARD_H

#include <sim_avr.h>

/* The board as the reset button leaves it. With a bootloader, that runs first after each reset.
 * `bootloader` may be NULL. On a bad file or name, this ends the program with a message. */
avr_t *board_open(const char *mcu, uint32_t hz, const char *sketch, const char *bootloader);

/* Runs a short slice of the board's time. Returns the seconds by which the board is then ahead of
 * the wall clock. Time lost on a busy computer is not made up, so the board never runs fast. */
double board_run_slice(avr_t *avr);

#endif
