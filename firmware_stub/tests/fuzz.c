/* Mutated traffic, mostly with a correct checksum so that it reaches the parsers. Every reply must
 * be well formed and within the limit, and the device must still steer afterwards.
 * Usage: fuzz [SEED [ROUNDS]] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

static const char *const SENTENCES[] = {"INHTC,V,,,H,N,35.0,10.0,,,90.0,,,T,C",
                                        "INHSC,90.0,T,87.0,M,C",
                                        "TIROT,-12.5,A",
                                        "GPAPB,A,A,0.05,L,N,V,V,90.0,T,WP2,88.6,T,88.6,T,A",
                                        "HEHDT,123.4,T",
                                        "HETHS,359.999,A",
                                        "PHILT,65535,4294967295",
                                        "PHILT,7,350"};

static uint64_t rng;

static uint32_t below(size_t bound) {
  rng = rng * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)((rng >> 32) % bound);
}

static uint8_t any_byte(void) {
  return (uint8_t)(below(2) ? below(256) : below(2) ? 1 : below(32));
}

static uint8_t likely_character(void) {
  static const char LIKELY[] = "0123456789999..,,-+AVTHMRe ";
  return (uint8_t)LIKELY[below(sizeof LIKELY - 1)];
}

static Message mutated(Message message, uint8_t (*draw)(void)) {
  for (uint32_t edits = below(4); edits > 0 && message.length > 0; edits--) {
    uint8_t *at = message.bytes + below(message.length);
    size_t rest = message.length - (size_t)(at - message.bytes) + 1;
    size_t added = below(2) ? 0 : 1 + below(below(20) ? 4 : 250);
    if (below(4) == 0) {
      memmove(at, at + 1, rest - 1);
      message.length--;
    } else {
      memmove(at + added, at, rest);
      message.length += added;
      for (size_t i = 0; i <= added; i++) at[i] = draw();
    }
  }
  return message;
}

static Message some_request(void) {
  Message request = below(2) ? exchange((uint16_t)below(65536), 3, below(9000), 100, 1, 90)
                             : with_crc(hex("01 03 00 64 00 04"));
  request.length -= 2;
  return with_crc(mutated(request, any_byte));
}

static Message some_sentence(void) {
  return as_sentence(mutated(text("%s", SENTENCES[below(COUNT(SENTENCES))]), likely_character));
}

static void check_sentences(void) {
  for (const char *line = (char *)heard.bytes; *line != '\0';) {
    Message whole = as_sentence(text("%.*s", (int)strcspn(line + 1, "*"), line + 1));
    CHECK(strncmp(line, (char *)whole.bytes, whole.length) == 0);
    line += whole.length;
  }
  CHECK(fabsf(heard_order()) <= LAW_DEFAULTS.limit);
}

static void check_response(void) {
  Message body = heard;
  body.length -= 2;
  CHECK(heard.bytes[0] == 1 && heard_exactly(with_crc(body)));
}

static void check_reply(void) {
  if (heard.length == 0) return;
  heard.bytes[0] == '$' ? check_sentences() : check_response();
}

static void check_it_still_steers(void) {
  feed(as_sentence(text("PHILT,1,1")));
  feed(as_sentence(text("INHSC,15,T")));
  feed(as_sentence(text("TIROT,0,A")));
  feed(as_sentence(text("HEHDT,10,T")));
  feed(as_sentence(text("PHILT,0,0")));
  CHECK(fabsf(heard_order() - 5 * LAW_DEFAULTS.kp) < 0.001f);
  feed(exchange(1, 3, 1, 10, 0, 5));
  feed(exchange(0, 3, 0, 10, 0, 5));
  CHECK(fabsf(heard_order() + 5 * LAW_DEFAULTS.kp) < 0.001f);
}

int main(int argc, char **argv) {
  rng = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
  unsigned long rounds = argc > 2 ? strtoul(argv[2], NULL, 10) : 20000, answered = 0;
  power_up(AP_AUTO, LAW_DEFAULTS);
  for (unsigned long done = 1; done <= rounds; done++) {
    Message message = below(2) ? some_sentence() : some_request();
    feed(below(4) ? message : mutated(message, any_byte));
    check_reply();
    answered += heard.length > 0;
    now_ms += below(50) ? below(100) : below(UINT32_MAX);
    idle_for(1);
    check_reply();
    if (done % 100 == 0) check_it_still_steers();
  }
  CHECK(answered >= rounds / 10);
  printf("fuzz passed: %lu messages, %lu answered\n", rounds, answered);
  return 0;
}
