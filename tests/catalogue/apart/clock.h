/* Ship time, as a 32-bit count of ms that may wrap. */
#ifndef CLOCK_H
#define CLOCK_H

#include <stdbool.h>
#include <stdint.h>

extern uint32_t now_ms;

/* Returns the seconds since the last call. */
double clock_advance(uint32_t ship_ms);

/* True once a period. Also true until time first moves, so that a link that is connecting gets answers. */
bool clock_due(uint32_t *last_ms, uint32_t period_ms);

#endif
