/* The autopilot as a program for Linux and other POSIX systems. */
#define _DEFAULT_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "device.h"

#define EXIT_USAGE 2
#define IDLE_PERIOD_US 20000

static const char USAGE[] =
    "Usage: autopilot [OPTION]... [PORT]\n"
    "Steer through PORT (115200 baud, 8N1), or else on standard input and output.\n"
    "\n"
    "  --protocol NAME  auto (the default), nmea or modbus-rtu\n"
    "  --kp NUMBER      degrees of rudder for each degree of error (%g)\n"
    "  --ki NUMBER      integral gain, 1/s (%g)\n"
    "  --kd NUMBER      rate feedback, s (%g)\n"
    "  --limit NUMBER   the largest order, degrees (%g)\n"
    "  --ship K,T1,T2,T3,RATE\n"
    "                   for the wave filter: the Nomoto model, and the rudder rate in deg/s.\n"
    "                   Gains that are given without it turn the filter off.\n"
    "  --help           show this text\n";

typedef struct {
  ApProtocol protocol;
  LawSettings law;
  const char *port;
} Options;

static void refuse(const char *what, const char *wanted, const char *given) {
  fprintf(stderr, "autopilot: %s must be %s, not '%s'.\n", what, wanted, given);
  exit(EXIT_USAGE);
}

static void fail(const char *action, const char *object) {
  fprintf(stderr, "autopilot: cannot %s %s: %s.\n", action, object, strerror(errno));
  exit(EXIT_FAILURE);
}

static float parse_number(const char *option, const char *text) {
  char *end;
  float value = strtof(text, &end);
  if (end == text || *end != '\0' || !isfinite(value)) refuse(option, "a number", text);
  return value;
}

static float parse_limit(const char *text) {
  float limit = parse_number("--limit", text);
  if (limit <= 0.0f) refuse("--limit", "above 0", text);
  return limit;
}

static const LawShip *parse_ship(const char *text) {
  static LawShip ship;
  char more;
  int count = sscanf(text, "%f,%f,%f,%f,%f%c", &ship.K, &ship.T1, &ship.T2, &ship.T3,
                     &ship.rudder_rate, &more);
  if (count != 5 || !isfinite(ship.K + ship.T1 + ship.T2 + ship.T3 + ship.rudder_rate) ||
      ship.K * ship.T1 <= 0.0f || ship.T2 < 0.0f || ship.T3 < 0.0f || ship.rudder_rate <= 0.0f) {
    refuse("--ship", "K,T1,T2,T3,RATE of a ship, such as 0.25,10,0,0,7", text);
  }
  return &ship;
}

static ApProtocol parse_protocol(const char *text) {
  if (strcmp(text, "nmea") == 0) return AP_NMEA;
  if (strcmp(text, "modbus-rtu") == 0) return AP_MODBUS_RTU;
  if (strcmp(text, "auto") != 0) refuse("--protocol", "auto, nmea or modbus-rtu", text);
  return AP_AUTO;
}

static void exit_with_usage(FILE *stream, int status) {
  fprintf(stream, USAGE, LAW_DEFAULTS.kp, LAW_DEFAULTS.ki, LAW_DEFAULTS.kd, LAW_DEFAULTS.limit);
  exit(status);
}

static Options parse_options(int argc, char **argv) {
  static const struct option known[] = {
      {"protocol", required_argument, NULL, 'P'},
      {"kp", required_argument, NULL, 'p'},
      {"ki", required_argument, NULL, 'i'},
      {"kd", required_argument, NULL, 'd'},
      {"limit", required_argument, NULL, 'l'},
      {"ship", required_argument, NULL, 's'},
      {"help", no_argument, NULL, 'h'},
      {NULL, 0, NULL, 0},
  };
  Options options = {AP_AUTO, LAW_DEFAULTS, NULL};
  const LawShip *given_ship = NULL;
  bool has_gain_or_ship = false;
  for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
    has_gain_or_ship |= strchr("pids", option) != NULL;
    switch (option) {
    case 'P': options.protocol = parse_protocol(optarg); break;
    case 'p': options.law.kp = parse_number("--kp", optarg); break;
    case 'i': options.law.ki = parse_number("--ki", optarg); break;
    case 'd': options.law.kd = parse_number("--kd", optarg); break;
    case 'l': options.law.limit = parse_limit(optarg); break;
    case 's': given_ship = parse_ship(optarg); break;
    case 'h': exit_with_usage(stdout, EXIT_SUCCESS); break;
    default: exit_with_usage(stderr, EXIT_USAGE);
    }
  }
  if (argc - optind > 1) exit_with_usage(stderr, EXIT_USAGE);
  if (has_gain_or_ship) options.law.ship = given_ship;
  options.port = argv[optind];
  return options;
}

static int open_port(const char *path) {
  struct termios line;
  /* Without O_NONBLOCK, opening a real port can wait for a modem's carrier. */
  int port = open(path, O_RDWR | O_NOCTTY | O_NONBLOCK);
  if (port < 0) fail("open", path);
  if (tcgetattr(port, &line) != 0) fail("make a serial port of", path);
  cfmakeraw(&line);
  cfsetspeed(&line, B115200);
  line.c_cflag = (line.c_cflag | CLOCAL | CREAD) & ~(tcflag_t)(CSTOPB | CRTSCTS);
  if (tcsetattr(port, TCSANOW, &line) != 0 || fcntl(port, F_SETFL, 0) != 0) fail("set up", path);
  return port;
}

static uint32_t board_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint32_t)now.tv_sec * 1000u + (uint32_t)(now.tv_nsec / 1000000);
}

/* A pseudo-terminal gives EIO once the bench has closed its end. */
static void exit_on_io_error(const char *action) {
  if (errno == EIO) exit(EXIT_SUCCESS);
  fail(action, "the port");
}

static void send_reply(int output, const ApReply *reply) {
  for (size_t sent = 0; sent < reply->length;) {
    ssize_t count = write(output, reply->bytes + sent, reply->length - sent);
    if (count < 0) exit_on_io_error("write to");
    sent += (size_t)count;
  }
}

static bool has_input_soon(int input) {
  struct timeval timeout = {0, IDLE_PERIOD_US};
  fd_set inputs;
  FD_ZERO(&inputs);
  FD_SET(input, &inputs);
  return select(input + 1, &inputs, NULL, NULL, &timeout) > 0;
}

static void run(Autopilot *device, int input, int output) {
  for (;;) {
    if (has_input_soon(input)) {
      uint8_t bytes[512];
      ssize_t count = read(input, bytes, sizeof bytes);
      if (count == 0) return;
      if (count < 0) exit_on_io_error("read from");
      uint32_t now = board_ms();
      for (ssize_t i = 0; i < count; i++)
        send_reply(output, autopilot_receive(device, bytes[i], now));
    }
    send_reply(output, autopilot_idle(device, board_ms()));
  }
}

int main(int argc, char **argv) {
  static Autopilot device;
  Options options = parse_options(argc, argv);
  autopilot_init(&device, options.protocol, &options.law);
  if (options.port == NULL) {
    run(&device, STDIN_FILENO, STDOUT_FILENO);
  } else {
    int port = open_port(options.port);
    run(&device, port, port);
  }
  return EXIT_SUCCESS;
}
