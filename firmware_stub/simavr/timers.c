#include "timers.h"

#include <sim_io.h>

#include "board.h"

enum { TOP_OCRA = 1, TOP_ICR };
enum { NO_PWM, FAST, PHASE_CORRECT };
enum { DISCONNECTED, TOGGLE, UPRIGHT, INVERTED };

typedef struct {
  int kind;
  uint32_t top;
} Mode;

/* By the WGM bits. */
static const Mode MODES_8_BIT[16] = {
    [1] = {PHASE_CORRECT, 0xFF},
    [3] = {FAST, 0xFF},
    [5] = {PHASE_CORRECT, TOP_OCRA},
    [7] = {FAST, TOP_OCRA},
};
static const Mode MODES_16_BIT[16] = {
    [1] = {PHASE_CORRECT, 0xFF},
    [2] = {PHASE_CORRECT, 0x1FF},
    [3] = {PHASE_CORRECT, 0x3FF},
    [5] = {FAST, 0xFF},
    [6] = {FAST, 0x1FF},
    [7] = {FAST, 0x3FF},
    [8] = {PHASE_CORRECT, TOP_ICR},
    [9] = {PHASE_CORRECT, TOP_OCRA},
    [10] = {PHASE_CORRECT, TOP_ICR},
    [11] = {PHASE_CORRECT, TOP_OCRA},
    [14] = {FAST, TOP_ICR},
    [15] = {FAST, TOP_OCRA},
};

static uint32_t read_pair(const avr_t *avr, avr_io_addr_t low, avr_io_addr_t high) {
  return avr->data[low] | (high != 0 ? (uint32_t)avr->data[high] << 8 : 0);
}

static Mode mode_of(avr_timer_t *timer) {
  avr_t *avr = timer->io.avr;
  const Mode *modes = timer->r_tcnth != 0 ? MODES_16_BIT : MODES_8_BIT;
  Mode mode = modes[avr_regbit_get_array(avr, timer->wgm, ARRAY_SIZE(timer->wgm))];
  if (mode.top == TOP_OCRA) {
    mode.top = read_pair(avr, timer->comp[0].r_ocr, timer->comp[0].r_ocrh);
  } else if (mode.top == TOP_ICR) {
    mode.top = read_pair(avr, timer->r_icr, timer->r_icrh);
  }
  return mode;
}

static uint32_t period_counts(Mode mode) {
  return mode.kind == PHASE_CORRECT && mode.top > 0 ? 2 * mode.top : mode.top + 1;
}

/* To simavr it becomes a plain counter with the same period. */
static void set_period(void *context) {
  avr_timer_t *timer = context;
  Mode mode = mode_of(timer);
  uint32_t last_count = period_counts(mode) - 1;
  if (mode.kind == NO_PWM || timer->cs_div_value == 0) return;
  if (timer->wgm_op_mode_kind == avr_timer_wgm_normal && timer->wgm_op_mode_size == last_count)
    return;
  timer->wgm_op_mode_kind = avr_timer_wgm_normal;
  timer->wgm_op_mode_size = last_count;
  timer->tov_base = timer->io.avr->cycle;
  /* This call changes nothing, but makes simavr schedule the timer anew. */
  timer->io.ioctl(&timer->io, (uint32_t)AVR_IOCTL_TIMER_SET_TRACE(timer->name), &timer->trace);
}

static void watch(avr_timer_t *timer, void (*call)(void *), void *context) {
  avr_t *avr = timer->io.avr;
  board_after_write(avr, timer->wgm[0].reg, call, context);
  board_after_write(avr, timer->cs[0].reg, call, context);
  board_after_write(avr, timer->r_icr, call, context);
  for (int n = 0; n < AVR_TIMER_COMP_COUNT; n++)
    board_after_write(avr, timer->comp[n].r_ocr, call, context);
}

void timers_attach(avr_t *avr) {
  for (avr_timer_t *timer = NULL; (timer = board_module(avr, "timer", timer)) != NULL;)
    watch(timer, set_period, timer);
}

void timers_watch(avr_t *avr, void (*call)(void *), void *context) {
  for (avr_timer_t *timer = NULL; (timer = board_module(avr, "timer", timer)) != NULL;)
    watch(timer, call, context);
}

bool timers_waveform(avr_t *avr, avr_timer_comp_t *output, Waveform *waveform) {
  int connection = avr_regbit_get(avr, output->com);
  if (connection < UPRIGHT) return false;
  Mode mode = mode_of(output->timer);
  if (mode.kind == NO_PWM || output->timer->cs_div_value == 0) return false;
  uint32_t compare = read_pair(avr, output->r_ocr, output->r_ocrh), extra = mode.kind == FAST;
  bool is_steady = compare >= mode.top || compare + extra == 0;
  double duty = compare >= mode.top ? 1 : (double)(compare + extra) / (mode.top + extra);
  waveform->duty = connection == INVERTED ? 1 - duty : duty;
  waveform->period_cycles = is_steady ? 0 : period_counts(mode) * output->timer->cs_div_value;
  return true;
}
