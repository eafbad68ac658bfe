#include "uart.h"

#include "board.h"

#define BITS_PER_BYTE 10
#define MAX_UNREAD 4 /* three on a real chip, and one that simavr has yet to announce */

static void on_byte(avr_irq_t *irq, uint32_t value, void *context) {
  Uart *uart = context;
  (void)irq;
  uart->on_output(uart->context, (uint8_t)value);
}

/* simavr counts a parity bit that is not there, and misses a later change of U2X. */
static void set_speed(void *context) {
  avr_uart_t *port = context;
  avr_t *avr = port->io.avr;
  unsigned divisor = 256u * avr_regbit_get(avr, port->ubrrh) + avr_regbit_get(avr, port->ubrrl) + 1;
  port->cycles_per_byte = BITS_PER_BYTE * divisor * (avr_regbit_get(avr, port->u2x) ? 8u : 16u);
}

void uart_attach(Uart *uart, avr_t *avr, uint32_t number) {
  for (avr_uart_t *port = NULL; (port = board_module(avr, "uart", port)) != NULL;) {
    port->flags = 0; /* by default simavr prints each line, and sleeps when the firmware polls */
    board_after_write(avr, port->ubrrl.reg, set_speed, port);
    board_after_write(avr, port->u2x.reg, set_speed, port);
    if ((uint32_t)port->name != '0' + number) continue;
    uart->port = port;
    avr_irq_register_notify(port->io.irq + UART_IRQ_OUTPUT, on_byte, uart);
  }
}

static avr_cycle_count_t feed_byte(avr_t *avr, avr_cycle_count_t when, void *context) {
  Uart *uart = context;
  avr_uart_t *port = uart->port;
  int byte = card_take(uart->input);
  (void)avr;
  if (byte < 0) return 0;
  if (((port->input.write - port->input.read) & (uart_fifo_fifo_size - 1)) < MAX_UNREAD)
    avr_raise_irq(port->io.irq + UART_IRQ_INPUT, (uint32_t)byte);
  return when + port->cycles_per_byte;
}

void uart_feed(Uart *uart) {
  if (uart->port == NULL) {
    uart->input->count = 0;
  } else if (uart->input->count > 0 &&
             !avr_cycle_timer_status(uart->port->io.avr, feed_byte, uart)) {
    avr_cycle_timer_register(uart->port->io.avr, 1, feed_byte, uart);
  }
}

bool uart_is_receiving(const Uart *uart) {
  return uart->port != NULL && avr_regbit_get(uart->port->io.avr, uart->port->rxen);
}
