/* bridge-rig BRIDGE.hex AUTOPILOT.hex
 *
 * Two boards in simavr, wired as docs/bridge.md shows, with the bridge's USB port on standard input
 * and output. The rig reads the bench's sentences too: it wires the pins that they name, and lets
 * each tick's step of time pass. */
#include <stdio.h>

#include "pins.h"
#include "uart.h"

#define SLICE_CYCLES 101 /* prime, as the bridge's sampling period is */
#define DEFAULT_STEP_US 50000

static const uint32_t BRIDGE_PINS[WIRES] = {49, 48, 47, 46, 22, 23, 5, 2};

static Board bridge, autopilot;
static Pin at_bridge[WIRES], at_autopilot[WIRES];
static CardQueue to_bridge, to_autopilot, from_autopilot;
static Uart usb, bridge_serial, autopilot_serial;
static Waveform waveforms[WIRES];

static void push(CardQueue *queue, uint8_t byte) {
  queue->bytes[(queue->first + queue->count++) % CARD_QUEUE_BYTES] = byte;
}

static void pass_on(void *context, uint8_t byte) {
  Uart *far_end = context;
  push(far_end->input, byte);
  uart_feed(far_end);
}

static void print(void *context, uint8_t byte) {
  (void)context;
  putchar(byte);
}

/* A wire that nothing drives is low, unless the bridge pulls it up. */
static void follow_autopilot(void *context) {
  (void)context;
  for (int wire = 0; wire < CARD_OUTPUTS; wire++) {
    const Pin *input = &at_bridge[wire];
    bool is_pulled_up = bridge.avr->data[input->port->r_port] >> input->bit & 1;
    waveforms[wire] = pin_waveform(&at_autopilot[wire], is_pulled_up);
  }
}

/* The filters are ideal. */
static void follow_bridge(void *context) {
  follow_autopilot(context);
  for (int wire = WIRE_END_STARBOARD; wire < WIRES; wire++) {
    if (!pin_is_output(&at_bridge[wire])) continue;
    double duty = pin_waveform(&at_bridge[wire], false).duty;
    if (wire <= WIRE_END_PORT) {
      pin_set_level(&at_autopilot[wire], duty == 1);
    } else {
      pin_set_voltage(&at_autopilot[wire], (uint32_t)(duty * CARD_MAX_MV + 0.5));
    }
  }
}

static void run(uint32_t microseconds) {
  static avr_cycle_count_t now;
  static bool levels[CARD_OUTPUTS];
  for (avr_cycle_count_t end = now + microseconds * (uint64_t)CYCLES_PER_US; now < end;) {
    now += SLICE_CYCLES;
    board_run_until(&autopilot, now);
    for (int wire = 0; wire < CARD_OUTPUTS; wire++) {
      uint32_t period = waveforms[wire].period_cycles;
      double phase = period > 0 ? (double)(now % period) / period : 0;
      bool is_high = phase < waveforms[wire].duty;
      if (is_high != levels[wire]) pin_set_level(&at_bridge[wire], levels[wire] = is_high);
    }
    board_run_until(&bridge, now);
  }
  fflush(stdout);
}

int main(int argc, char **argv) {
  static Card listener;
  if (argc != 3) return EXIT_USAGE;
  board_open(&bridge, argv[1], NULL);
  board_open(&autopilot, argv[2], NULL);
  usb = (Uart){NULL, &to_bridge, print, NULL};
  bridge_serial = (Uart){NULL, &from_autopilot, pass_on, &autopilot_serial};
  autopilot_serial = (Uart){NULL, &to_autopilot, pass_on, &bridge_serial};
  uart_attach(&usb, bridge.avr, 0);
  uart_attach(&bridge_serial, bridge.avr, 1);
  uart_attach(&autopilot_serial, autopilot.avr, 0);
  for (int wire = 0; wire < WIRES; wire++) {
    at_bridge[wire] = pin_find(&bridge, BRIDGE_PINS[wire]);
    at_autopilot[wire] = pin_find(&autopilot, 255);
    if (wire < CARD_OUTPUTS) pin_set_level(&at_bridge[wire], false);
  }
  pins_watch(&autopilot, follow_autopilot, NULL);
  pins_watch(&bridge, follow_bridge, NULL);
  while (!uart_is_receiving(&usb)) board_run_until(&bridge, bridge.avr->cycle + 1);

  for (int byte; (byte = getchar()) != EOF;) {
    pass_on(&usb, (uint8_t)byte);
    CardEvent event = card_from_bench(&listener, (uint8_t)byte);
    for (int wire = 0; wire < WIRES && event == CARD_NEW_WIRING; wire++)
      at_autopilot[wire] = pin_find(&autopilot, listener.wiring.pins[wire]);
    if (event == CARD_NEW_TICK)
      run(listener.tick.step_us > 0 ? listener.tick.step_us : DEFAULT_STEP_US);
  }
  return 0;
}
