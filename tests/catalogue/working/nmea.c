/* NMEA 0183: HTC, HDT, ROT and RSA in, one step for each PHILT, and ROR or HTD out. */
#include "autopilot.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LINE 120
#define MAX_FIELDS 16
#define SOURCE_TIMEOUT_MS 2500

static uint32_t time_ms;

static unsigned checksum(const char *text, size_t length) {
  unsigned sum = 0;
  while (length--) sum ^= (unsigned char)*text++;
  return sum;
}

static void send_sentence(const char *format, ...) {
  char line[MAX_LINE] = "$";
  va_list values;
  va_start(values, format);
  vsnprintf(line + 1, sizeof line - 7, format, values);
  va_end(values);
  size_t length = strlen(line);
  snprintf(line + length, 6, "*%02X\r\n", checksum(line + 1, length - 1) & 0xFF);
  transmit(line, length + 5);
}

static void send_mode(void) {
  send_sentence("AGHTD,V,,,%c,N,35.0,,,,%.1f,,,T,A,A,A,", status.standby ? 'M' : 'H',
                status.setpoint);
}

static void send_order(void) {
  double order = status.order;
  if (IS(negative_fraction) || IS(sign_lost_under_one)) {
    int tenths = (int)lround(order * 10);
    int fraction = IS(negative_fraction) ? tenths % 10 : abs(tenths % 10);
    send_sentence("AGROR,%d.%d,A,,V,B", tenths / 10, fraction);
  } else if (IS(htd_orders)) {
    send_sentence("AGHTD,V,%.2f,%c,%c,N,35.0,,,,%.1f,,,T,A,A,A,", fabs(order),
                  order < 0 ? 'L' : 'R', status.standby ? 'M' : 'H', status.setpoint);
  } else if (IS(exponent_in_order)) {
    send_sentence("AGROR,%g,A,,V,B", order);
  } else {
    send_sentence("AGROR,%.*f,A,,V,B", IS(once_a_second) ? 1 : 2, order);
  }
}

/* Each change goes out at once, and what stands is repeated every second. */
static void send_status(void) {
  static Status sent;
  static uint32_t sent_ms;
  if (status.alarm == sent.alarm && status.standby == sent.standby && time_ms - sent_ms < 1000)
    return;
  if (status.alarm || sent.alarm)
    send_sentence("AGALR,,001,%c,V,Heading lost", status.alarm ? 'A' : 'V');
  if (IS(alarm_and_standby)) send_mode();
  sent = status;
  sent_ms = time_ms;
}

static bool parse_number(const char *field, double limit, double *value) {
  char *end;
  double number = strtod(field, &end);
  bool ok = end != field && !*end && fabs(number) <= limit;
  *value = ok ? number : 0;
  return ok;
}

static void read_tick(char **field) {
  if (!isdigit((unsigned char)*field[1]) || !isdigit((unsigned char)*field[2])) return;
  time_ms = (uint32_t)strtoull(field[2], NULL, 10);
  step(time_ms);
  if (status.order_due) send_order();
  send_status();
  send_sentence("PHILA,%s", field[1]);
}

/* HTC repeats, so only a change of its mode is an action of the operator. */
static void read_command(char **field) {
  static char previous_mode;
  char mode = *field[1] == 'A' ? 'M' : *field[4];
  double setpoint;
  if (*field[14] == 'R') return;
  if (mode != previous_mode) {
    status.standby = mode == 'M';
    if (mode == 'S') set_heading(sensors.heading.value);
  }
  previous_mode = mode;
  if (mode != 'S' && parse_number(field[10], 360, &setpoint)) set_heading(setpoint);
}

/* It keeps to one compass while that one speaks, and prefers the gyrocompass. */
static bool is_chosen_compass(const char *talker) {
  static char chosen[2];
  static uint32_t heard_ms;
  bool silent = !chosen[0] || time_ms - heard_ms > SOURCE_TIMEOUT_MS;
  if (!silent && memcmp(talker, chosen, 2) && memcmp(talker, "HE", 2)) return false;
  memcpy(chosen, talker, 2);
  heard_ms = time_ms;
  return true;
}

static void read_heading(char **field) {
  double heading;
  bool valid = parse_number(field[1], 360, &heading);
  if (!IS(mixes_two_compasses) && !is_chosen_compass(field[0])) return;
  if (IS(mixes_two_compasses) && sensors.heading.fresh) return;
  if (IS(empty_heading_is_zero)) valid = true;
  if (IS(empty_heading_is_last) && !valid) heading = sensors.heading.value, valid = true;
  if (IS(nan_stays_in_filter) && !valid) heading = NAN, valid = true;
  if (IS(duplicate_is_a_fault) && sensors.heading.fresh) valid = false;
  report(&sensors.heading, heading, valid);
}

static void read_rate(char **field) {
  double per_minute;
  bool valid = parse_number(field[1], 9999, &per_minute);
  if (*field[2] != 'A' && !IS(ignores_rate_flag)) valid = false;
  report(&sensors.rate, IS(rate_per_minute) ? per_minute : per_minute / 60, valid);
}

static void read_rudder(char **field) {
  double angle;
  bool valid = parse_number(field[1], 90, &angle) && *field[2] == 'A';
  report(&sensors.rudder, angle, valid);
}

static void dispatch(char **field) {
  const char *address = field[0], *kind = strlen(address) == 5 ? address + 2 : "";
  if (IS(one_timeout_for_all)) sensors.heading.age = 0;
  if (!strcmp(address, "PHILT")) read_tick(field);
  else if (*address == 'P' && IS(hangs_at_proprietary)) hang();
  else if (*address == 'P') return;
  else if (!strcmp(kind, "HTC")) read_command(field);
  else if (!strcmp(kind, "HDT")) read_heading(field);
  else if (!strcmp(kind, "ROT")) read_rate(field);
  else if (!strcmp(kind, "RSA")) read_rudder(field);
  else if (IS(magnetic_taken_for_true) && !strncmp(kind, "HD", 2))
    report(&sensors.heading, fmod(atof(field[1]), 360), true);
  else if (IS(hangs_at_unknown_sentence)) hang();
}

static bool checksum_matches(const char *line, const char *star) {
  return strlen(star) == 3 && isxdigit((unsigned char)star[1]) &&
         isxdigit((unsigned char)star[2]) &&
         strtoul(star + 1, NULL, 16) == checksum(line, (size_t)(star - line));
}

static void read_sentence(char *line) {
  static unsigned leaked_buffers;
  char *star = strchr(line, '*'), *field[MAX_FIELDS];
  if (!star) return;
  bool unchecked = IS(ignores_checksums) || (IS(setpoint_unchecked) && strstr(line, "HTC,"));
  if (!unchecked && !checksum_matches(line, star)) {
    if (IS(bad_sentences_leak) && ++leaked_buffers > 250) hang();
    return;
  }
  *star = '\0';
  for (size_t i = 0; i < MAX_FIELDS; i++) {
    field[i] = line;
    line += strcspn(line, ",");
    if (*line) *line++ = '\0';
  }
  if (IS(crashes_at_many_fields) && *line) abort();
  dispatch(field);
}

void nmea_receive(const uint8_t *bytes, size_t count) {
  static char line[MAX_LINE + 1];
  static size_t length, since_line_end;
  static bool in_sentence;
  if (IS(split_sentence_lost)) in_sentence = false;
  while (count--) {
    uint8_t byte = *bytes++;
    if (IS(hangs_at_long_line) && ++since_line_end > MAX_LINE) hang();
    if (IS(hangs_at_binary_junk) && byte >= 0x80) hang();
    if (byte == '$') {
      in_sentence = true;
      length = 0;
    } else if (byte == '\r' || byte == '\n') {
      line[length] = '\0';
      if (in_sentence) read_sentence(line);
      in_sentence = false;
      since_line_end = 0;
    } else if (in_sentence && length < MAX_LINE && byte >= ' ' && byte <= '~') {
      line[length++] = (char)byte;
    } else {
      in_sentence = false;
    }
  }
}
