/* Runs an unchanged .hex file in simavr, as a program that link.command can start. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "board.h"
#include "uart.h"

#define EXIT_USAGE 2
#define CLOCK_HZ 16000000

static const char USAGE[] =
    "Usage: virtual-board [OPTION]... SKETCH.hex\n"
    "Run a 16 MHz AVR board, with its first serial port on standard input and output.\n"
    "\n"
    "  --mcu NAME         the processor (atmega2560)\n"
    "  --bootloader FILE  a .hex file that runs first after each reset\n"
    "  --help             show this text\n";

static void exit_with_usage(FILE *stream, int status) {
  fputs(USAGE, stream);
  exit(status);
}

int main(int argc, char **argv) {
  static const struct option known[] = {
      {"mcu", required_argument, NULL, 'm'},
      {"bootloader", required_argument, NULL, 'b'},
      {"help", no_argument, NULL, 'h'},
      {NULL, 0, NULL, 0},
  };
  const char *mcu = "atmega2560", *bootloader = NULL;
  for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
    switch (option) {
    case 'm': mcu = optarg; break;
    case 'b': bootloader = optarg; break;
    case 'h': exit_with_usage(stdout, EXIT_SUCCESS); break;
    default: exit_with_usage(stderr, EXIT_USAGE);
    }
  }
  if (argc - optind != 1) exit_with_usage(stderr, EXIT_USAGE);

  /* simavr prints some messages to standard output, so the serial port gets a copy of its own. */
  int output = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);

  Uart uart;
  avr_t *avr = board_open(mcu, CLOCK_HZ, argv[optind], bootloader);
  uart_attach(&uart, avr, STDIN_FILENO, output);
  while (uart_exchange(&uart, board_run_slice(avr))) continue;
  return EXIT_SUCCESS;
}
