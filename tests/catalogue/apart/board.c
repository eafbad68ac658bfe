#include "board.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "variant.h"

size_t board_read(uint8_t *bytes, size_t room)
{
    fflush(stdout);
    ssize_t count = read(STDIN_FILENO, bytes, room);
    if (count <= 0)
        exit(EXIT_SUCCESS);
    return (size_t)count;
}

double board_stored_trim(void)
{
    /* An erased cell reads 0xFF. The trim is stored in sixteenths of a degree, offset by 128. */
    return bug == BLANK_EEPROM_TRIM ? (0xFF - 128) / 16.0 : 0;
}

bool board_housekeeping(bool at_rudder_limit, double dt)
{
    static double uptime_s, unfed_s;
    static long heap_bytes = 192 * 1024;

    uptime_s += dt;
    unfed_s = at_rudder_limit ? unfed_s + dt : 0;
    if (bug == WATCHDOG_UNFED_AT_LIMIT && unfed_s > 16)
        board_fault();
    if (bug == HEAP_LEAK && (heap_bytes -= 16) < 0)
        board_fault();
    return bug == FLASH_WRITE_BLOCKS && uptime_s > 300 && fmod(uptime_s, 300) < 5;
}

void board_hang(void)
{
    for (uint8_t ignored[256];;)
        board_read(ignored, sizeof ignored);
}

void board_fault(void)
{
    exit(EXIT_FAILURE);
}
