/* The core, driven through its bytes. Gains are round numbers, so orders can be worked out. */
#include <math.h>
#include <stdio.h>

#include "bench.h"

#define SAY(...) feed(as_sentence(text(__VA_ARGS__)))
#define CHECK_ORDER(degrees) CHECK(fabs(heard_order() - (degrees)) < 0.002)

static const LawSettings P = {.kp = 1, .limit = 35};
static const LawSettings PI = {.kp = 1, .ki = 1, .limit = 35};
static const LawSettings PD = {.kp = 1, .kd = 2, .limit = 35};

static void tick(unsigned ship_ms) {
  SAY("PHILT,%u,%u", ship_ms / 50 % 65536, ship_ms);
}

static void state(unsigned ship_ms, double heading) {
  SAY("HEHDT,%.3f,T", heading);
  tick(ship_ms);
}

static void steer_to(LawSettings settings, double setpoint) {
  power_up(AP_AUTO, settings);
  SAY("INHTC,V,,,H,N,35.0,,,,%.3f,,,T,C", setpoint);
}

static void answers_with_the_order_and_then_the_echo(void) {
  steer_to(P, 90);
  state(0, 90);
  feed(text("$HEHDT,102.5,T*29\r\n"));
  CHECK(heard.length == 0);
  SAY("PHILT,32768,0");
  CHECK(heard_exactly(text("$AGROR,-12.500,A,,V,B*05\r\n$PHILA,32768*48\r\n")));
  state(50, 90.0004);
  CHECK(heard_text("$AGROR,0.000,A"));
  state(100, 90.04);
  CHECK(heard_text("$AGROR,-0.040,A"));
}

static void turns_the_short_way_within_the_limit(void) {
  steer_to(P, 10);
  state(0, 350);
  CHECK_ORDER(20);
  state(50, 189);
  CHECK_ORDER(-35);
  state(100, 191);
  CHECK_ORDER(35);
}

static void integrates_on_ship_time(void) {
  steer_to(PI, 2);
  state(7000, 0);
  state(7500, 0);
  CHECK_ORDER(2);
  now_ms += 900;
  state(60000, 0);
  CHECK_ORDER(2 + 2 * 0.5);
  state(60050, 0);
  CHECK_ORDER(2 + 2 * 0.5 + 2 * 1.0); /* the long step counted as 1 s */
  state(0, 0);
  CHECK_ORDER(2); /* a new trial */
}

static void does_not_wind_up(void) {
  steer_to(PI, 90);
  for (unsigned ms = 0; ms <= 9000; ms += 1000) state(ms, 0);
  state(10000, 70);
  CHECK_ORDER(20);
  state(11000, 70);
  CHECK_ORDER(20 + 3); /* only 3 degrees of the error were integrated */
}

static void steps_on_each_heading_without_ship_time(void) {
  now_ms = UINT32_MAX - 100;
  steer_to(PI, 2);
  SAY("HEHDT,0,T");
  CHECK(heard_exactly(as_sentence(text("AGROR,2.000,A,,V,B"))));
  idle_for(250);
  SAY("HETHS,0,A");
  SAY("HEHDT,0,T");
  CHECK_ORDER(2 + 2 * 0.25);
}

static void takes_a_setpoint_only_from_a_true_heading_command(void) {
  const char *taken[] = {"INHTC,V,,,T,N,,,,,100,,,T,C", "ECHTC,V,,,H,N,,,,,+100.0,,,T",
                         "INHSC,100.000000000000,T,97,M,C", "U1HSC,100.,T,,M",
                         "GPAPB,A,A,0.05,L,N,V,V,80.0,T,WP2,88.6,T,100.0,T,A"};
  const char *ignored[] = {"INHTC,V,,,S,N,,,,,100,,,T,C",
                           "INHTC,V,,,H,N,,,,,100,,,T,R",
                           "INHTC,V,,,H,N,,,,,100,,,M,C",
                           "INHTC,V,,,H,N,,,,,,,,T,C",
                           "INHSC,100,T,97,M,R",
                           "INHSC,nan,T",
                           "INHSC,1e2,T",
                           "INHSC,1.0.0,T",
                           "INHSC,4294967396,T",
                           "INHSC,361,T",
                           "PXHSC,100,T",
                           "GPAPB,V,A,0.05,L,N,V,V,80.0,T,WP2,88.6,T,100.0,T,N",
                           "GPAPB,A,A,0.05,L,N,V,V,80.0,T,WP2,88.6,T,100.0,M,A"};
  for (size_t i = 0; i < COUNT(taken) + COUNT(ignored); i++) {
    power_up(AP_NMEA, P);
    state(0, 95); /* held until a set-point comes */
    SAY("%s", i < COUNT(taken) ? taken[i] : ignored[i - COUNT(taken)]);
    state(50, 94);
    CHECK_ORDER(i < COUNT(taken) ? 6 : 1);
  }
}

static void holds_the_first_heading_of_each_trial(void) {
  power_up(AP_AUTO, P);
  state(500, 40);
  state(0, 200);
  state(50, 203);
  CHECK_ORDER(-3);
}

static void differences_headings_when_the_rate_is_missing(void) {
  steer_to(PD, 0);
  SAY("TIROT,-30.0,A");
  for (unsigned i = 0; i <= 20; i++) state(50 * i, fmod(359.5 + 0.05 * i, 360));
  CHECK_ORDER(-0.5 + 2 * 0.5); /* the sensor's rate, 1 s old */
  state(1050, 0.55);
  CHECK_ORDER(-0.55 - 2 * (1 - 1.5 * 0.5 / 0.55)); /* the filter moves from -0.5 toward 1 */
  SAY("TIROT,600.0,V");
  state(1100, 0.6);
  CHECK_ORDER(-0.6 - 2 * (1 - 1.5 * pow(0.5 / 0.55, 2)));
}

static void goes_midships_at_once_on_an_invalid_heading(void) {
  const char *flagged[] = {"HEHDT,,T", "HETHS,45.0,V", "HETHS,,V"};
  for (size_t i = 0; i < COUNT(flagged); i++) {
    steer_to(PI, 2);
    state(0, 0);
    state(1000, 0);
    for (unsigned ms = 1050; ms < 4000; ms += 50) {
      SAY("%s", flagged[i]);
      tick(ms);
      CHECK_ORDER(0);
      CHECK(heard_text("$AGALR,,001,A,V,Heading lost*") == (ms % 1000 == 50));
      CHECK(heard_text("$PHILA"));
    }
    state(4000, 0);
    CHECK_ORDER(2 + 2); /* the integral was kept */
  }
}

static void goes_midships_when_the_heading_is_over_a_second_old(void) {
  steer_to(P, 10);
  state(0, 0);
  tick(1000);
  CHECK_ORDER(10);
  tick(1050);
  CHECK_ORDER(0);
  CHECK(heard_text("Heading lost"));
}

static void goes_midships_when_the_line_falls_silent(void) {
  steer_to(P, 10);
  idle_for(5000);
  CHECK(heard.length == 0);
  SAY("HEHDT,0,T");
  for (int second = 0; second < 3; second++) {
    idle_for(1000);
    CHECK(heard.length == 0);
    idle_for(1);
    CHECK_ORDER(0);
    CHECK(heard_text("Heading lost"));
  }
  state(0, 0);
  idle_for(3000); /* a pause in lockstep */
  CHECK(heard.length == 0);
  idle_for(1);
  CHECK_ORDER(0);
  SAY("HEHDT,0,T");
  CHECK_ORDER(10);
}

static void steps_once_on_a_doubled_state(void) {
  steer_to(PI, 2);
  state(0, 0);
  state(1000, 0);
  Message first = heard;
  state(1000, 0);
  CHECK(heard_exactly(first));
}

static void takes_only_whole_checked_sentences(void) {
  steer_to(P, 120);
  const char *bad[] = {"$HEHDT,123.4,T\r\n",         "$HEHDT,123.4,T*2\r\n",
                       "$HEHDT,123.5,T*2B\r\n",      "HEHDT,123.4,T*2B\r\n",
                       "$PHILT,1,-1*64\r\n",         "$HEHDT,95*754,T*15\r\n",
                       "$HEHDT,12"};
  for (size_t i = 0; i < COUNT(bad); i++) {
    feed(text("%s", bad[i]));
    CHECK(heard.length == 0);
  }
  SAY("HEHDT,%0500d,T", 1);
  CHECK(heard.length == 0);
  feed(text("\xff\\s:bench,c:1700000000*58\\$HEHDT,123.4,T*2b\n"));
  CHECK_ORDER(-3.4);
}

static void flags_an_order_that_is_not_a_number(void) {
  steer_to((LawSettings){.kp = NAN, .limit = 35}, 10);
  state(0, 0);
  CHECK(heard_text("$AGROR,,V,,V,B*"));
}

static void modbus_steps_when_the_sequence_changes(void) {
  power_up(AP_AUTO, PD);
  feed(exchange(0, 3, 0, 350, 0.5f, 10));
  CHECK_ORDER(19);
  feed(exchange(0, 3, 50, 355, 0.5f, 10));
  CHECK_ORDER(19);
  feed(exchange(0x1234, 3, 50, 355, 0.5f, 10));
  CHECK(heard_exactly(with_crc(hex("01 17 08 12 34 00 00 41 60 00 00"))));
}

static void modbus_goes_midships_without_a_good_heading(void) {
  power_up(AP_AUTO, P);
  feed(exchange(1, 2, 0, 0, 0, 10));
  CHECK_ORDER(0);
  feed(exchange(2, 3, 50, NAN, 0, 10));
  CHECK_ORDER(0);
  feed(exchange(3, 3, 100, 0, 0, 10));
  CHECK_ORDER(10);
  idle_for(3001);
  CHECK(heard.length == 0);
  feed(with_crc(hex("01 03 00 64 00 04")));
  CHECK_ORDER(0);
}

static void modbus_uses_its_own_clock_if_ship_time_is_not_written(void) {
  power_up(AP_MODBUS_RTU, PI);
  for (int sequence = 1; sequence <= 3; sequence++, now_ms += 500) {
    feed(with_crc(hex("01 10 00 04 00 08 10 00 00 00 00 00 00 00 00 00 00 00 00 40 00 00 00")));
    CHECK(heard_exactly(with_crc(hex("01 10 00 04 00 08"))));
    feed(with_crc(hex((char *)text("01 10 00 00 00 01 02 00 %02X", sequence).bytes)));
  }
  feed(with_crc(hex("01 03 00 64 00 04")));
  CHECK_ORDER(2 + 2 * 0.5);
}

static void modbus_gives_exceptions(void) {
  const char *cases[][2] = {
      {"01 04 00 00 00 01", "01 84 01"},
      {"01 11", "01 91 01"},
      {"01 03 00 0D 00 02", "01 83 02"},
      {"01 03 00 63 00 02", "01 83 02"},
      {"01 03 FF FF 00 02", "01 83 02"},
      {"01 03 00 00 00 00", "01 83 03"},
      {"01 03 00 00 00 7E", "01 83 03"},
      {"01 10 00 64 00 01 02 00 01", "01 90 02"},
      {"01 10 00 00 00 02 02 00 01", "01 90 03"},
      {"01 10 00 00 80 01 02 00 01", "01 90 03"},
      {"01 17 00 C8 00 01 00 00 00 01 02 00 07", "01 97 02"},
      {"01 03 00 00 00 01", "01 03 02 00 00"}, /* none of them wrote anything */
  };
  power_up(AP_MODBUS_RTU, P);
  for (size_t i = 0; i < COUNT(cases); i++) {
    feed(with_crc(hex(cases[i][0])));
    CHECK(heard_exactly(with_crc(hex(cases[i][1]))));
  }
  feed(hex("01 10 00 10 00 02 04 03 84 FF CE 72 AA")); /* as pymodbus frames it */
  CHECK(heard_exactly(hex("01 90 02 CD C1")));
}

static void modbus_answers_the_request_after_a_spoiled_one(void) {
  power_up(AP_MODBUS_RTU, P);
  feed(with_crc(hex("02 03 00 64 00 04")));
  CHECK(heard.length == 0);
  Message good = exchange(1, 3, 0, 0, 0, 10);
  for (size_t bit = 0; bit < 8 * good.length; bit++) {
    Message flipped = good, cut = good;
    flipped.bytes[bit / 8] ^= (uint8_t)(1 << bit % 8);
    cut.length = bit / 8;
    feed(bit % 8 == 7 ? cut : flipped);
    CHECK(heard.length == 0);
    feed(with_crc(hex("01 03 00 64 00 04")));
    CHECK_ORDER(0);
  }
}

static void speaks_only_the_chosen_protocol(void) {
  for (ApProtocol protocol = AP_AUTO; protocol <= AP_MODBUS_RTU; protocol++) {
    power_up(protocol, P);
    feed(exchange(1, 3, 0, 0, 0, 10));
    CHECK((heard.length > 0) == (protocol != AP_NMEA));
    tick(50);
    CHECK((heard.length > 0) == (protocol != AP_MODBUS_RTU));
  }
}

int main(void) {
  answers_with_the_order_and_then_the_echo();
  turns_the_short_way_within_the_limit();
  integrates_on_ship_time();
  does_not_wind_up();
  steps_on_each_heading_without_ship_time();
  takes_a_setpoint_only_from_a_true_heading_command();
  holds_the_first_heading_of_each_trial();
  differences_headings_when_the_rate_is_missing();
  goes_midships_at_once_on_an_invalid_heading();
  goes_midships_when_the_heading_is_over_a_second_old();
  goes_midships_when_the_line_falls_silent();
  steps_once_on_a_doubled_state();
  takes_only_whole_checked_sentences();
  flags_an_order_that_is_not_a_number();
  modbus_steps_when_the_sequence_changes();
  modbus_goes_midships_without_a_good_heading();
  modbus_uses_its_own_clock_if_ship_time_is_not_written();
  modbus_gives_exceptions();
  modbus_answers_the_request_after_a_spoiled_one();
  speaks_only_the_chosen_protocol();
  puts("unit tests passed");
  return 0;
}
