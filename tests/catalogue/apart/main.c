#include <stdio.h>

#include "board.h"
#include "law.h"
#include "link.h"
#include "variant.h"

int main(int argc, char **argv)
{
    if (argc != 2 || !variant_select(argv[1])) {
        fputs("usage: autopilot NAME, with a name from catalogue.toml\n", stderr);
        return 2;
    }
    trim = board_stored_trim();
    if (habits.modbus)
        modbus_serve();
    nmea_serve();
}
