#define _DEFAULT_SOURCE

#include "wall_clock.h"

#include <sys/select.h>
#include <time.h>
#include <unistd.h>

#include "uart.h"

#define SLICE_US 200
#define MAX_BEHIND_S 0.005

static double wall_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void on_output(void *output, uint8_t byte) {
  putc(byte, (FILE *)output);
}

/* Waits up to `wait_s`, and reads only into an empty queue. False once the far end has gone. */
static bool receive(int input, CardQueue *queue, double wait_s) {
  struct timeval timeout = {0, wait_s > 0 ? (suseconds_t)(wait_s * 1e6) : 0};
  fd_set inputs;
  FD_ZERO(&inputs);
  if (queue->count == 0) FD_SET(input, &inputs);
  if (select(input + 1, &inputs, NULL, NULL, &timeout) <= 0) return true;
  ssize_t count = read(input, queue->bytes, sizeof queue->bytes);
  queue->first = 0;
  queue->count = (uint16_t)count;
  return count > 0;
}

void run_on_wall_clock(Board *board, FILE *input, FILE *output) {
  CardQueue received = {.count = 0};
  Uart uart = {NULL, &received, on_output, output};
  uart_attach(&uart, board->avr, 0);
  double due_s = 0, now_s;
  do {
    uart_feed(&uart);
    board_run_until(board, board->avr->cycle + SLICE_US * CYCLES_PER_US);
    now_s = wall_s();
    due_s += SLICE_US / 1e6;
    if (due_s < now_s - MAX_BEHIND_S) due_s = now_s - MAX_BEHIND_S;
  } while (fflush(output) == 0 && receive(fileno(input), &received, due_s - now_s));
}
