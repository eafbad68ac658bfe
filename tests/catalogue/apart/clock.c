#include "clock.h"

#include "variant.h"

#define LONGEST_STEP_MS 2000 /* a longer gap would upset the filters and the integral */

uint32_t now_ms;
static bool running;

double clock_advance(uint32_t ship_ms)
{
    static bool set;
    uint32_t before = set ? now_ms : ship_ms, step = ship_ms - before;
    set = true;

    if (bug == SIGNED_MILLISECONDS && (int32_t)ship_ms < (int32_t)before)
        return 0;
    now_ms = ship_ms;
    running |= step != 0;
    if (step > LONGEST_STEP_MS)
        return LONGEST_STEP_MS / 1000.0;
    if (bug == STEP_FROM_16_BITS)
        return ((uint16_t)now_ms - (uint16_t)before) / 1000.0;
    if (bug == FLOAT_SECONDS)
        return (float)(now_ms / 1000.0) - (float)(before / 1000.0);
    return step / 1000.0;
}

bool clock_due(uint32_t *last_ms, uint32_t period_ms)
{
    bool due = now_ms - *last_ms >= period_ms;
    if (bug == MICROSECONDS_WRAP)
        due = now_ms * 1000u >= *last_ms * 1000u + period_ms * 1000.0;
    if (running && !due)
        return false;
    *last_ms = now_ms;
    return true;
}
