#define _DEFAULT_SOURCE

#include "uart.h"

#include <avr_uart.h>
#include <sys/select.h>
#include <unistd.h>

static void on_byte(avr_irq_t *irq, uint32_t value, void *context) {
  Uart *uart = context;
  (void)irq;
  if (uart->sent_count < sizeof uart->sent) uart->sent[uart->sent_count++] = (uint8_t)value;
}

static void on_room(avr_irq_t *irq, uint32_t value, void *context) {
  (void)irq, (void)value;
  ((Uart *)context)->is_full = false;
}

static void on_full(avr_irq_t *irq, uint32_t value, void *context) {
  (void)irq;
  ((Uart *)context)->is_full = value != 0;
}

void uart_attach(Uart *uart, avr_t *avr, int input, int output) {
  uint32_t flags = 0; /* by default simavr prints each line, and sleeps when the firmware polls */
  avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
  avr_irq_t *irqs = avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), 0);
  *uart = (Uart){.input = input, .output = output, .receiver = irqs + UART_IRQ_INPUT};
  avr_irq_register_notify(irqs + UART_IRQ_OUTPUT, on_byte, uart);
  avr_irq_register_notify(irqs + UART_IRQ_OUT_XON, on_room, uart);
  avr_irq_register_notify(irqs + UART_IRQ_OUT_XOFF, on_full, uart);
}

static bool send_all(Uart *uart) {
  for (size_t done = 0; done < uart->sent_count;) {
    ssize_t count = write(uart->output, uart->sent + done, uart->sent_count - done);
    if (count < 0) return false;
    done += (size_t)count;
  }
  uart->sent_count = 0;
  return true;
}

bool uart_exchange(Uart *uart, double wait_s) {
  if (!send_all(uart)) return false;
  struct timeval timeout = {0, wait_s > 0 ? (suseconds_t)(wait_s * 1e6) : 0};
  fd_set inputs;
  FD_ZERO(&inputs);
  if (uart->next_received == uart->received_count) FD_SET(uart->input, &inputs);
  if (select(uart->input + 1, &inputs, NULL, NULL, &timeout) > 0) {
    ssize_t count = read(uart->input, uart->received, sizeof uart->received);
    if (count <= 0) return false;
    uart->next_received = 0;
    uart->received_count = (size_t)count;
  }
  while (!uart->is_full && uart->next_received < uart->received_count)
    avr_raise_irq(uart->receiver, uart->received[uart->next_received++]);
  return true;
}
