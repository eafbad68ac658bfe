#define _DEFAULT_SOURCE

#include "board.h"

#include <avr_adc.h>
#include <avr_extint.h>
#include <err.h>
#include <sim_io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "timers.h"

/* simavr makes 1023 of the reference, and a real converter 1024. This supply evens that out. */
#define SUPPLY_MV 4995

typedef struct {
  avr_io_write_t write;
  void *write_context;
  void (*call)(void *);
  void *context;
} Hook;

/* simavr's own logger writes to standard output, which may be the serial port. */
static void log_errors(avr_t *avr, const int level, const char *format, va_list arguments) {
  (void)avr;
  if (level <= LOG_ERROR) vfprintf(stderr, format, arguments);
}

/* simavr would sleep for as long as the processor does, and not see its input. */
static void skip_sleep(avr_t *avr, avr_cycle_count_t cycles) {
  (void)avr, (void)cycles;
}

void *board_module(avr_t *avr, const char *kind, void *after) {
  avr_io_t *module = after == NULL ? avr->io_port : ((avr_io_t *)after)->next;
  while (module != NULL && strcmp(module->kind, kind) != 0) module = module->next;
  return module;
}

static void write_and_call(avr_t *avr, avr_io_addr_t address, uint8_t value, void *context) {
  Hook *hook = context;
  if (hook->write != NULL) {
    hook->write(avr, address, value, hook->write_context);
  } else {
    avr->data[address] = value;
  }
  hook->call(hook->context);
}

/* simavr's own way to share a register has room for four of them in all. */
void board_after_write(avr_t *avr, avr_io_addr_t address, void (*call)(void *), void *context) {
  if (address == 0) return;
  int index = AVR_DATA_TO_IO(address);
  Hook *hook = malloc(sizeof *hook);
  *hook = (Hook){avr->io[index].w.c, avr->io[index].w.param, call, context};
  avr->io[index].w.c = write_and_call;
  avr->io[index].w.param = hook;
}

/* simavr polls a low INT pin in every cycle, even while its interrupt is off. */
static void poll_only_enabled_interrupts(void *context) {
  avr_extint_t *pins = context;
  for (int n = 0; n < EXTINT_COUNT; n++)
    pins->eint[n].strict_lvl_trig = avr_regbit_get(pins->io.avr, pins->eint[n].vector.enable);
}

static void note_start(void *context) {
  Board *board = context;
  if (board->avr->pc != board->target.startup) return;
  board->starts++;
  poll_only_enabled_interrupts(board_module(board->avr, "extint", NULL)); /* a reset undoes it */
}

/* `analogRead` waits in a loop of three instructions, where many sketches spend most of their
 * time. Only one of simavr's timers can end it, so whole turns are skipped up to the next one. */
static uint8_t skip_adc_wait(avr_t *avr, avr_io_addr_t address, void *context) {
  const avr_cycle_count_t TURN_CYCLES = 5;
  const uint8_t ADSC = 6, *code = avr->flash + avr->pc, status = avr->data[address];
  (void)context;
  if (!(status >> ADSC & 1) || avr->interrupt_state != 0 || avr->pc + 8 > avr->flashend)
    return status;
  unsigned lds = code[0] | code[1] << 8u, sbrc = code[4] | code[5] << 8u;
  bool is_wait = (lds & 0xFE0F) == 0x9000 && sbrc == (0xFC00 | (lds & 0x1F0) | ADSC) &&
                 code[6] == 0xFC && code[7] == 0xCF; /* rjmp to the lds */
  if (is_wait && avr->run_cycle_count > TURN_CYCLES) {
    avr_cycle_count_t skipped = (avr->run_cycle_count - 1) / TURN_CYCLES * TURN_CYCLES;
    avr->cycle += skipped;
    avr->run_cycle_count -= skipped;
  }
  return status;
}

static void flash(avr_t *avr, Image *image) {
  avr_loadcode(avr, image->flash + image->start, image->end - image->start, image->start);
  free(image);
}

void board_open(Board *board, const char *sketch, const char *bootloader) {
  Image *image = firmware_read(sketch);
  Target target = firmware_target(image, sketch);
  avr_global_logger_set(log_errors);
  avr_t *avr = avr_make_mcu_by_name(target.kind->mcu);
  *board = (Board){.avr = avr, .target = target};
  avr_init(avr);
  avr->frequency = CLOCK_HZ;
  avr->vcc = avr->avcc = avr->aref = SUPPLY_MV;
  avr->sleep = skip_sleep;
  flash(avr, image);
  if (bootloader != NULL) {
    image = firmware_read(bootloader);
    if (image->start >= image->end || image->end > target.kind->flash_bytes)
      errx(EXIT_USAGE, "%s is not a bootloader for the board of %s.", bootloader, sketch);
    avr->reset_pc = image->start;
    flash(avr, image);
  }
  avr_reset(avr);
  avr_regbit_set(avr, avr->reset_flags.extrf);

  timers_attach(avr);
  board_after_write(avr, R_SREG, note_start, board);
  avr_adc_t *adc = board_module(avr, "adc", NULL);
  /* simavr would read channels 8 to 15 from beyond its array. */
  for (size_t mux = 0; mux < ARRAY_SIZE(adc->muxmode); mux++)
    if (adc->muxmode[mux].kind != ADC_MUX_REF) adc->muxmode[mux].kind = ADC_MUX_NONE;
  avr_register_io_read(avr, adc->r_adcsra, skip_adc_wait, NULL);
  avr_extint_t *pins = board_module(avr, "extint", NULL);
  board_after_write(avr, pins->eint[0].vector.enable.reg, poll_only_enabled_interrupts, pins);
}

static avr_cycle_count_t wake(avr_t *avr, avr_cycle_count_t when, void *context) {
  (void)avr, (void)when, (void)context;
  return 0;
}

void board_run_until(Board *board, avr_cycle_count_t cycle) {
  avr_t *avr = board->avr;
  if (avr->cycle < cycle) avr_cycle_timer_register(avr, cycle - avr->cycle, wake, NULL);
  while (avr->cycle < cycle) {
    /* By default simavr looks at its timers after each instruction, and not only when one is due.
     */
    avr->run_cycle_limit = cycle - avr->cycle;
    int state = avr_run(avr);
    if (state == cpu_Done || state == cpu_Crashed)
      errx(EXIT_FAILURE, "the firmware stopped at address 0x%x.", avr->pc);
  }
}
