#define _DEFAULT_SOURCE

#include "board.h"

#include <err.h>
#include <sim_hex.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define SLICE_S 0.0002
#define MAX_BEHIND_S 0.005

/* simavr's own logger writes to standard output, which may be the serial port. */
static void log_errors(avr_t *avr, const int level, const char *format, va_list arguments) {
  (void)avr;
  if (level <= LOG_ERROR) vfprintf(stderr, format, arguments);
}

/* simavr would sleep for as long as the processor does, and not see its input. */
static void skip_sleep(avr_t *avr, avr_cycle_count_t cycles) {
  (void)avr, (void)cycles;
}

/* Returns the address of the file's first byte. */
static uint32_t flash(avr_t *avr, const char *path) {
  ihex_chunk_p chunks = NULL;
  int count = read_ihex_chunks(path, &chunks);
  if (count <= 0) errx(EXIT_FAILURE, "cannot read %s as an Intel HEX file.", path);
  for (ihex_chunk_p chunk = chunks; chunk < chunks + count; chunk++) {
    if ((uint64_t)chunk->baseaddr + chunk->size > avr->flashend + 1u)
      errx(EXIT_FAILURE, "%s does not fit the flash of an %s. Check --mcu.", path, avr->mmcu);
    avr_loadcode(avr, chunk->data, chunk->size, chunk->baseaddr);
  }
  uint32_t start = chunks[0].baseaddr;
  free_ihex_chunks(chunks);
  return start;
}

avr_t *board_open(const char *mcu, uint32_t hz, const char *sketch, const char *bootloader) {
  avr_global_logger_set(log_errors);
  avr_t *avr = avr_make_mcu_by_name(mcu);
  if (avr == NULL) errx(EXIT_FAILURE, "simavr has no processor '%s'. Check --mcu.", mcu);
  avr_init(avr);
  avr->frequency = hz;
  avr->sleep = skip_sleep;
  avr->codeend = avr->flashend;
  flash(avr, sketch);
  if (bootloader != NULL) avr->reset_pc = flash(avr, bootloader);
  avr_reset(avr);
  avr_regbit_set(avr, avr->reset_flags.extrf);
  return avr;
}

static double wall_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double board_run_slice(avr_t *avr) {
  static double due_s;
  avr_cycle_count_t start = avr->cycle, cycles = (avr_cycle_count_t)(SLICE_S * avr->frequency);
  while (avr->cycle - start < cycles) {
    int state = avr_run(avr);
    if (state == cpu_Done || state == cpu_Crashed)
      errx(EXIT_FAILURE, "the firmware stopped at address 0x%x.", avr->pc);
  }
  double now_s = wall_s();
  due_s += (double)(avr->cycle - start) / avr->frequency;
  if (due_s < now_s - MAX_BEHIND_S) due_s = now_s - MAX_BEHIND_S;
  return due_s - now_s;
}
