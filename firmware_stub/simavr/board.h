/* An Uno or a Mega in simavr: its flash and its processor. */
#ifndef BOARD_H
#define BOARD_H

#include <sim_avr.h>
#include <stddef.h>

#include "firmware.h"

#define CLOCK_HZ 16000000
#define CYCLES_PER_US (CLOCK_HZ / 1000000)

typedef struct {
  avr_t *avr;
  Target target;
  unsigned starts; /* of the sketch, after a reset or a jump to address 0 */
} Board;

/* The board as the reset button leaves it. With a bootloader, that runs first after each reset.
 * `bootloader` may be NULL. */
void board_open(Board *board, const char *sketch, const char *bootloader);

/* If the firmware crashes, this ends the program with a message. */
void board_run_until(Board *board, avr_cycle_count_t cycle);

/* The next of simavr's modules of a kind, such as "timer", or NULL. `after` is NULL at first. */
void *board_module(avr_t *avr, const char *kind, void *after);

/* Has `call` called after each write to a register. Address 0 stands for none. */
void board_after_write(avr_t *avr, avr_io_addr_t address, void (*call)(void *), void *context);

#endif
