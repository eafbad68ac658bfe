#include "stepped.h"

#include <string.h>

#include "card.h"
#include "pins.h"
#include "uart.h"

typedef struct {
  Board *board;
  FILE *output;
  Card card;
  Uart uart;
  Pin pins[WIRES];
  Waveform waveforms[CARD_OUTPUTS];
  avr_cycle_count_t due, counted_to, pulse_start;
  double cycles_in[CARD_STATES];
  uint32_t pulse_us;
  bool was_driven;
} Stepper;

static bool is_active_low(const Stepper *stepper, int wire) {
  return stepper->card.wiring.active_low >> wire & 1;
}

static double speed_activity(const Stepper *stepper) {
  double duty = stepper->waveforms[WIRE_SPEED].duty;
  return is_active_low(stepper, WIRE_SPEED) ? 1 - duty : duty;
}

/* Two PWMs count as independent, which leaves the difference of their duties exact. */
static void count_time(Stepper *stepper) {
  avr_cycle_count_t now = stepper->board->avr->cycle;
  for (int high = 0; high < CARD_STATES; high++) {
    double cycles = (double)(now - stepper->counted_to);
    for (int wire = 0; wire < CARD_OUTPUTS; wire++) {
      double duty = stepper->waveforms[wire].duty;
      cycles *= high >> wire & 1 ? duty : 1 - duty;
    }
    stepper->cycles_in[high] += cycles;
  }
  stepper->counted_to = now;
}

static void follow_outputs(void *context) {
  Stepper *stepper = context;
  for (int wire = 0; wire < CARD_OUTPUTS; wire++) {
    Waveform waveform = pin_waveform(&stepper->pins[wire], is_active_low(stepper, wire));
    stepper->was_driven |= wire != WIRE_CLUTCH && pin_is_output(&stepper->pins[wire]);
    bool has_changed = waveform.duty != stepper->waveforms[wire].duty;
    bool was_in_pulse = speed_activity(stepper) == 1;
    if (has_changed) count_time(stepper);
    stepper->waveforms[wire] = waveform;
    if (!has_changed || wire != WIRE_SPEED) continue;
    avr_cycle_count_t now = stepper->board->avr->cycle;
    if (was_in_pulse) stepper->pulse_us = (uint32_t)((now - stepper->pulse_start) / CYCLES_PER_US);
    stepper->pulse_start = now;
  }
}

static CardMeasurement measure(Stepper *stepper) {
  CardMeasurement measurement = {.pulse_us = stepper->pulse_us};
  uint32_t period = stepper->waveforms[WIRE_SPEED].period_cycles;
  if (period > 0)
    measurement.pulse_us = (uint32_t)(speed_activity(stepper) * period / CYCLES_PER_US + 0.5);
  count_time(stepper);
  for (int high = 0; high < CARD_STATES; high++)
    measurement.time_in[high] = (uint32_t)(stepper->cycles_in[high] / CYCLES_PER_US + 0.5);
  memset(stepper->cycles_in, 0, sizeof stepper->cycles_in);
  stepper->pulse_us = 0;
  return measurement;
}

static void send_to_bench(Stepper *stepper) {
  for (int byte; (byte = card_take(&stepper->card.to_bench)) >= 0;) putc(byte, stepper->output);
}

static void on_serial_output(void *context, uint8_t byte) {
  Stepper *stepper = context;
  card_from_autopilot(&stepper->card, byte);
  send_to_bench(stepper);
}

static void apply_wiring(Stepper *stepper) {
  const CardWiring *wiring = &stepper->card.wiring;
  for (int wire = 0; wire < WIRES; wire++)
    stepper->pins[wire] = pin_find(stepper->board, wiring->pins[wire]);
  if (stepper->uart.port == NULL) uart_attach(&stepper->uart, stepper->board->avr, wiring->serial);
}

static void run_tick(Stepper *stepper) {
  Card *card = &stepper->card;
  unsigned starts = stepper->board->starts;
  pin_set_voltage(&stepper->pins[WIRE_RUDDER], card->tick.rudder_mv);
  pin_set_voltage(&stepper->pins[WIRE_CURRENT], card->tick.current_mv);
  for (int wire = WIRE_END_STARBOARD; wire <= WIRE_END_PORT; wire++)
    pin_set_level(&stepper->pins[wire], card_is_high(card, wire));
  uart_feed(&stepper->uart);
  follow_outputs(stepper); /* a reset changes them with no write */

  stepper->due += (avr_cycle_count_t)card->tick.step_us * CYCLES_PER_US;
  board_run_until(stepper->board, stepper->due);

  if (!uart_is_receiving(&stepper->uart)) card->flags |= FLAG_NO_RECEIVER;
  if (!stepper->was_driven) card->flags |= FLAG_NOT_DRIVEN;
  if (starts > 0 && stepper->board->starts > starts)
    fputs("virtual-board: the firmware restarted\r\n", stepper->output);
}

void run_stepped(Board *board, FILE *input, FILE *output) {
  Stepper stepper = {.board = board, .output = output};
  stepper.uart = (Uart){NULL, &stepper.card.to_autopilot, on_serial_output, &stepper};
  pins_watch(board, follow_outputs, &stepper);
  for (int byte; (byte = getc(input)) != EOF;) {
    CardEvent event = card_from_bench(&stepper.card, (uint8_t)byte);
    if (event == CARD_NEW_WIRING) apply_wiring(&stepper);
    if (event != CARD_NEW_TICK) continue;
    if (stepper.card.is_wired) run_tick(&stepper);
    CardMeasurement measurement = measure(&stepper);
    card_report(&stepper.card, &measurement);
    send_to_bench(&stepper);
    fflush(output);
  }
}
