#include "nmea.h"

#include <math.h>

#define TALKER_LENGTH 2
#define MAX_WRITTEN_ORDER 9999.0f

static bool has(const ApSentence *sentence, uint8_t index, const char *text) {
  return ap_field_is(ap_sentence_field(sentence, index), text);
}

static bool is_type(const ApSentence *sentence, const char *type) {
  bool proprietary = sentence->text[0] == 'P';
  return !proprietary && sentence->length > TALKER_LENGTH &&
         ap_field_is(sentence->text + TALKER_LENGTH, type);
}

void ap_nmea_send_order(ApOrder order, ApReply *reply) {
  uint8_t start = ap_sentence_begin(reply, "AGROR,");
  if (fabsf(order.rudder) <= MAX_WRITTEN_ORDER) {
    ap_sentence_put_thousandths(reply, (int32_t)lroundf(order.rudder * 1000.0f));
    ap_sentence_put_text(reply, ",A,,V,B");
  } else { /* a law that has broken down, with NaN or the like, must not look healthy */
    ap_sentence_put_text(reply, ",V,,V,B");
  }
  ap_sentence_end(reply, start);
  if (order.alarm) ap_sentence_end(reply, ap_sentence_begin(reply, "AGALR,,001,A,V,Heading lost"));
}

static void answer_tick(ApNmea *nmea, Pilot *pilot, uint32_t board_ms, ApReply *reply) {
  uint32_t sequence, ship_ms;
  if (!ap_field_to_unsigned(ap_sentence_field(&nmea->sentence, 1), &sequence)) return;
  if (!ap_field_to_unsigned(ap_sentence_field(&nmea->sentence, 2), &ship_ms)) return;
  bool doubled = pilot->on_ship_time && sequence == nmea->sequence && ship_ms == pilot->ship_ms;
  ApOrder order = {.rudder = nmea->rudder};
  if (!doubled) order = pilot_step_on_ship_time(pilot, ship_ms, board_ms);
  nmea->sequence = sequence;
  nmea->rudder = order.rudder;
  ap_nmea_send_order(order, reply);
  /* The echo comes last: in lockstep it lets the ship move on. */
  uint8_t start = ap_sentence_begin(reply, "PHILA,");
  ap_sentence_put_unsigned(reply, sequence);
  ap_sentence_end(reply, start);
}

static void hear_heading(const ApSentence *sentence, Pilot *pilot) {
  float heading = 0.0f;
  bool valid =
      ap_field_to_float(ap_sentence_field(sentence, 1), &heading) && !has(sentence, 2, "V");
  pilot_hear_heading(pilot, heading, valid);
}

static void hear_yaw_rate(const ApSentence *sentence, Pilot *pilot) {
  float per_minute = 0.0f;
  bool valid =
      ap_field_to_float(ap_sentence_field(sentence, 1), &per_minute) && has(sentence, 2, "A");
  pilot_hear_yaw_rate(pilot, per_minute / 60.0f, valid);
}

/* The field with a true heading to steer, or 0. R marks a report, which is not a command. */
static uint8_t setpoint_field(const ApSentence *s) {
  if (is_type(s, "HTC"))
    return (has(s, 4, "H") || has(s, 4, "T")) && !has(s, 13, "M") && !has(s, 14, "R") ? 10 : 0;
  if (is_type(s, "HSC")) return !has(s, 5, "R") ? 1 : 0;
  if (is_type(s, "APB")) return has(s, 1, "A") && has(s, 2, "A") && has(s, 14, "T") ? 13 : 0;
  return 0;
}

static void hear_setpoint(const ApSentence *sentence, Pilot *pilot) {
  float setpoint;
  uint8_t index = setpoint_field(sentence);
  if (index != 0 && ap_field_to_float(ap_sentence_field(sentence, index), &setpoint))
    pilot_hear_setpoint(pilot, setpoint);
}

bool ap_nmea_receive(ApNmea *nmea, Pilot *pilot, uint8_t byte, uint32_t board_ms, ApReply *reply) {
  ApSentence *sentence = &nmea->sentence;
  if (!ap_sentence_take(sentence, byte)) return false;
  if (has(sentence, 0, "PHILT")) {
    answer_tick(nmea, pilot, board_ms, reply);
  } else if (is_type(sentence, "HDT") || is_type(sentence, "THS")) {
    hear_heading(sentence, pilot);
    if (!pilot_follows_ship_time(pilot, board_ms))
      ap_nmea_send_order(pilot_step_on_board_time(pilot, board_ms), reply);
  } else if (is_type(sentence, "ROT")) {
    hear_yaw_rate(sentence, pilot);
  } else {
    hear_setpoint(sentence, pilot);
  }
  return true;
}
