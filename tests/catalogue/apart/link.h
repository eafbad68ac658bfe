/* The two protocols. Each serves the line until it closes. */
#ifndef LINK_H
#define LINK_H

_Noreturn void nmea_serve(void);
_Noreturn void modbus_serve(void);

#endif
