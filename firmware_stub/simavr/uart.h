/* One of a board's serial ports, at the baud rate that the firmware sets. */
#ifndef UART_H
#define UART_H

#include <avr_uart.h>
#include <stdbool.h>

#include "card.h"

typedef struct {
  avr_uart_t *port;
  CardQueue *input;
  void (*on_output)(void *context, uint8_t byte);
  void *context;
} Uart;

/* The caller has set all but `port`. For a port that the board lacks, that stays NULL. */
void uart_attach(Uart *uart, avr_t *avr, uint32_t number);

/* Call after adding to `input`. Bytes that the firmware does not read in time are lost. */
void uart_feed(Uart *uart);

bool uart_is_receiving(const Uart *uart);

#endif
