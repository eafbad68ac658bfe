/* Runs an unchanged .hex file in simavr, as a program that link.command can start. */
#define _DEFAULT_SOURCE

#include <getopt.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "stepped.h"
#include "wall_clock.h"

static const char USAGE[] =
    "Usage: virtual-board [OPTION]... SKETCH.hex\n"
    "Run an Uno or a Mega 2560 at 16 MHz for hil-bench, on standard input and output.\n"
    "The bench sets its pins, and its time passes only as the ship's does.\n"
    "\n"
    "  --wall-clock       keep to the wall clock, with the first serial port and no pins\n"
    "  --bootloader FILE  a .hex file that runs first after each reset\n"
    "  --identify         print the board that the sketch is for, uno or mega, and run nothing\n"
    "  --help             show this text\n";

static void exit_with_usage(FILE *stream, int status) {
  fputs(USAGE, stream);
  exit(status);
}

int main(int argc, char **argv) {
  static const struct option known[] = {
      {"wall-clock", no_argument, NULL, 'w'},
      {"bootloader", required_argument, NULL, 'b'},
      {"identify", no_argument, NULL, 'i'},
      {"help", no_argument, NULL, 'h'},
      {NULL, 0, NULL, 0},
  };
  const char *bootloader = NULL;
  bool on_wall_clock = false, only_identify = false;
  for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
    switch (option) {
    case 'w': on_wall_clock = true; break;
    case 'b': bootloader = optarg; break;
    case 'i': only_identify = true; break;
    case 'h': exit_with_usage(stdout, EXIT_SUCCESS); break;
    default: exit_with_usage(stderr, EXIT_USAGE);
    }
  }
  if (argc - optind != 1) exit_with_usage(stderr, EXIT_USAGE);

  /* simavr prints some messages to standard output, so the bench gets a copy of its own. */
  FILE *output = fdopen(dup(STDOUT_FILENO), "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  setvbuf(output, NULL, _IOFBF, BUFSIZ);

  Board board;
  board_open(&board, argv[optind], bootloader);
  if (only_identify) {
    fprintf(output, "%s\n", board.target.kind->name);
  } else {
    (on_wall_clock ? run_on_wall_clock : run_stepped)(&board, stdin, output);
  }
  return EXIT_SUCCESS;
}
