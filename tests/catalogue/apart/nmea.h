/* NMEA 0183: nmea_lines.c frames and checks, nmea_in.c reads fields, and nmea_out.c answers. */
#ifndef NMEA_H
#define NMEA_H

unsigned nmea_checksum(const char *body);

/* `body` is what stands between $ and *. It is cut up in place. */
void nmea_take(char *body);

void nmea_greet(void);
void nmea_answer(const char *sequence);

#endif
