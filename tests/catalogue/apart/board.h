/* The microcontroller around the autopilot: its serial port, memory and watchdog. */
#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Sends what has been written to stdout, then waits for bytes. The program ends when the line closes. */
size_t board_read(uint8_t *bytes, size_t room);

double board_stored_trim(void);

/* Call once a cycle. True while the board is too busy to send an order. */
bool board_housekeeping(bool at_rudder_limit, double dt);

/* What an endless loop and a hard fault look like from outside, with no spinning and no undefined behaviour. */
_Noreturn void board_hang(void);
_Noreturn void board_fault(void);

#endif
