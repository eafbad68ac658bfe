#include "pins.h"

#include <avr_adc.h>
#include <string.h>

#define HIGH_CHANNELS_MUX 32 /* the code of the Mega's channel 8 */

static void find_timers(Pin *pin) {
  size_t found = 0;
  for (avr_timer_t *timer = NULL; (timer = board_module(pin->avr, "timer", timer)) != NULL;) {
    for (avr_timer_comp_t *each = timer->comp; each < timer->comp + AVR_TIMER_COMP_COUNT; each++) {
      bool is_on_pin = each->com_pin.reg == pin->port->r_port && each->com_pin.bit == pin->bit;
      if (is_on_pin && found < ARRAY_SIZE(pin->timers)) pin->timers[found++] = each;
    }
  }
}

Pin pin_find(const Board *board, uint32_t number) {
  const BoardKind *kind = board->target.kind;
  Pin pin = {.avr = board->avr, .adc_channel = -1};
  if (number >= PIN_A0) number = number - PIN_A0 + kind->first_analog_pin;
  if (number >= strlen(kind->pins) / 2) return pin;
  const char *name = kind->pins + 2 * number;
  do {
    pin.port = board_module(pin.avr, "port", pin.port);
  } while (pin.port->name != name[0]);
  pin.bit = (uint8_t)(name[1] - '0');
  pin.adc_channel = (int)number - (int)kind->first_analog_pin;
  find_timers(&pin);
  return pin;
}

bool pin_is_output(const Pin *pin) {
  return pin->port != NULL && pin->avr->data[pin->port->r_ddr] >> pin->bit & 1;
}

Waveform pin_waveform(const Pin *pin, bool rests_high) {
  Waveform waveform = {rests_high, 0};
  if (!pin_is_output(pin)) return waveform;
  for (size_t n = 0; n < ARRAY_SIZE(pin->timers) && pin->timers[n] != NULL; n++)
    if (timers_waveform(pin->avr, pin->timers[n], &waveform)) return waveform;
  return (Waveform){pin->avr->data[pin->port->r_port] >> pin->bit & 1, 0};
}

void pin_set_level(const Pin *pin, bool is_high) {
  if (pin->port == NULL) return;
  /* Without this, the firmware's pull-up would win at its next write to the port. */
  uint8_t mask = (uint8_t)(1 << pin->bit), others = pin->port->external.pull_value & ~mask & 0xFF;
  pin->port->external.pull_mask |= mask;
  pin->port->external.pull_value = is_high ? others | mask : others;
  avr_raise_irq(pin->port->io.irq + pin->bit, is_high);
  /* A reset clears this register, and simavr passes on only a change of level. */
  uint8_t *input = &pin->avr->data[pin->port->r_pin];
  *input = (uint8_t)(is_high ? *input | mask : *input & ~mask);
}

/* simavr 1.6 has inputs for channels 0 to 7 only, but any channel can read a reference voltage. */
void pin_set_voltage(const Pin *pin, uint32_t millivolts) {
  if (pin->adc_channel < 0) return;
  avr_adc_t *adc = board_module(pin->avr, "adc", NULL);
  int mux = pin->adc_channel / 8 * HIGH_CHANNELS_MUX + pin->adc_channel % 8;
  adc->muxmode[mux] = (avr_adc_mux_t){.kind = ADC_MUX_REF, .src = millivolts & 0x1FFF};
}

void pins_watch(Board *board, void (*call)(void *), void *context) {
  for (avr_ioport_t *port = NULL; (port = board_module(board->avr, "port", port)) != NULL;) {
    board_after_write(board->avr, port->r_port, call, context);
    board_after_write(board->avr, port->r_ddr, call, context);
    board_after_write(board->avr, port->r_pin, call, context);
  }
  timers_watch(board->avr, call, context);
}
