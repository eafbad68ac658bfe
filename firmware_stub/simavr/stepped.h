#ifndef STEPPED_H
#define STEPPED_H

#include <stdio.h>

#include "board.h"

/* Plays the bench's I/O card, until the input ends. The board runs only as each tick asks. */
void run_stepped(Board *board, FILE *input, FILE *output);

#endif
