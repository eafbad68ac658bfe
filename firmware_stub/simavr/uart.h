/* The board's first serial port, joined to file descriptors. */
#ifndef UART_H
#define UART_H

#include <sim_avr.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
  int input, output;
  avr_irq_t *receiver;
  bool is_full; /* simavr's queue, which hands bytes to the firmware at its baud rate */
  uint8_t received[256], sent[256];
  size_t next_received, received_count, sent_count;
} Uart;

void uart_attach(Uart *uart, avr_t *avr, int input, int output);

/* Carries bytes both ways, and waits up to `wait_s` for input. False once the far end has gone. */
bool uart_exchange(Uart *uart, double wait_s);

#endif
