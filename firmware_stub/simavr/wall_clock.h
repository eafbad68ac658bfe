#ifndef WALL_CLOCK_H
#define WALL_CLOCK_H

#include <stdio.h>

#include "board.h"

/* Joins the first serial port to these, until the input ends. The board keeps to the wall clock.
 * Time lost on a busy computer is not made up, so it never runs fast. */
void run_on_wall_clock(Board *board, FILE *input, FILE *output);

#endif
