// An autopilot that drives a motor, for the bench's own tests, on an Uno or a Mega.
//
// On the wire it behaves as docs/fenix.md says that Fenix does. It also shows its motor order in
// every other way that [link.pins] knows, all at once, and answers $PTEST about single pins.
#include <avr/sleep.h>
#include <avr/wdt.h>

#ifdef __AVR_ATmega2560__
const uint8_t POTENTIOMETER = A8;
HardwareSerial *const PORTS[] = {&Serial, &Serial1};
#else
const uint8_t POTENTIOMETER = A0;
HardwareSerial *const PORTS[] = {&Serial};
#endif
const uint8_t PWM = 6, DIRECTION = 7;              // low is starboard
const uint8_t PWM_STARBOARD = 3, PWM_PORT = 5;     // phase-correct and fast PWM on an Uno
const uint8_t RELAY_STARBOARD = 4, RELAY_PORT = 8; // active when low
const uint8_t PULSE = 9, CLUTCH = 12;
const uint8_t END_STARBOARD = 2, END_PORT = 10; // active when low
const unsigned long BOOT_MS = 3000, STEER_MS = 50, REPORT_MS = 5000, KEY_MS = 100;
const float DEG_PER_COUNT = 0.1f, KP = 1.2f, KD_S = 1.0f, FULL_SPEED_DEG = 4;

static HardwareSerial *port = &Serial; // the one last heard from
static bool is_engaged;
static float heading = NAN, setpoint;
static volatile uint16_t pulse_us = 1500;

// As the Servo library does it.
ISR(TIMER1_COMPA_vect) {
  static bool is_high;
  is_high = !is_high;
  if (is_high) TCNT1 = 0;
  OCR1A = is_high ? 2 * pulse_us : 40000;
  digitalWrite(PULSE, is_high);
}

static void say(const char *body) {
  uint8_t sum = 0;
  for (const char *at = body; *at != '\0'; at++) sum ^= (uint8_t)*at;
  char line[64];
  snprintf(line, sizeof line, "$%s*%02X\r\n", body, sum);
  port->print(line);
}

static void drive(float speed) {
  int duty = (int)(255 * fabs(speed));
  digitalWrite(DIRECTION, speed < 0);
  analogWrite(PWM, duty);
  analogWrite(PWM_STARBOARD, speed > 0 ? duty : 0);
  analogWrite(PWM_PORT, speed < 0 ? duty : 0);
  digitalWrite(RELAY_STARBOARD, !(speed > 0.25f));
  digitalWrite(RELAY_PORT, !(speed < -0.25f));
  noInterrupts();
  pulse_us = (uint16_t)(1500 + 500 * speed);
  interrupts();
}

static float short_way(float degrees) {
  return (float)fmod(degrees + 540, 360) - 180;
}

static void steer(float step_s) {
  static float last_heading = heading, rate;
  rate += (short_way(heading - last_heading) / step_s - rate) / 4;
  last_heading = heading;
  float wanted = constrain(KP * short_way(setpoint - heading) - KD_S * rate, -30, 30);
  float rudder = (float)(analogRead(POTENTIOMETER) - 513) * DEG_PER_COUNT;
  float speed = constrain((wanted - rudder) / FULL_SPEED_DEG, -1, 1);
  drive(digitalRead(speed > 0 ? END_STARBOARD : END_PORT) == LOW ? 0 : speed);
}

static void toggle_mode() {
  if (isnan(heading)) return;
  is_engaged = !is_engaged;
  setpoint = heading;
  drive(0);
  const uint8_t OUTPUTS[] = {DIRECTION, RELAY_STARBOARD, RELAY_PORT, PULSE, CLUTCH};
  for (uint8_t pin : OUTPUTS) pinMode(pin, OUTPUT);
  digitalWrite(CLUTCH, is_engaged);
  TCCR1A = 0;
  TCCR1B = _BV(CS11);
  TIMSK1 = _BV(OCIE1A);
}

static void press(char key) {
  static unsigned long pressed_ms;
  if (millis() - pressed_ms < KEY_MS) return;
  pressed_ms = millis();
  setpoint = short_way(setpoint + (key == 'i' ? 1 : key == 'r' ? -1 : 10));
}

static void answer_test(char what, uint8_t pin, int value) {
  long answer = 0;
  switch (what) {
  case 'W': analogWrite(pin, value); break;
  case 'F': TCCR2B = (uint8_t)value; break; // timer 2's prescaler
  case 'A': answer = analogRead(pin); break;
  case 'R': pinMode(pin, INPUT_PULLUP), answer = digitalRead(pin); break;
  case 'L': delay((unsigned)value), answer = digitalRead(pin); break; // later
  case 'T': answer = (long)millis(); break;
  case 'S': // a servo's pulse in hardware on timer 1, phase-correct at 50 Hz
    pinMode(pin, OUTPUT);
    TCCR1A = _BV(COM1A1), TCCR1B = _BV(WGM13) | _BV(CS11), ICR1 = 20000, OCR1A = (uint16_t)value;
    break;
  case 'H': wdt_enable(WDTO_15MS), delay(1000); break;
  case 'J': asm("jmp 0");
  }
  char body[24];
  snprintf(body, sizeof body, "PTEST,%ld", answer);
  say(body);
}

static void take_line(char *line) {
  if (strncmp(line + 3, "HDM,", 4) == 0 && isdigit(line[7])) heading = (float)atof(line + 7);
  if (strncmp(line, "$PEMC,00*37", 11) == 0) toggle_mode();
  if (strncmp(line, "$PEMC,02,", 9) == 0) press(line[9]);
  if (strncmp(line, "$PTEST,", 7) == 0) {
    char *rest;
    uint8_t pin = (uint8_t)strtol(line + 9, &rest, 10);
    answer_test(line[7], pin, atoi(rest + 1));
  }
}

static void report() {
  char body[48];
  int degrees = ((int)lround(setpoint) + 360) % 360;
  snprintf(body, sizeof body, "PEMC,07,%c,0,0.00,%d.00,0,0.00", is_engaged ? 'A' : 'S', degrees);
  say(body);
}

void setup() {
  MCUSR = 0;
  wdt_disable();
  pinMode(END_STARBOARD, INPUT_PULLUP);
  pinMode(END_PORT, INPUT_PULLUP);
  for (HardwareSerial *each : PORTS) each->begin(9600);
  Serial.print("Fenix Autopilot: a stand-in\n");
  while (millis() < BOOT_MS) sleep_mode();
  for (HardwareSerial *each : PORTS)
    while (each->read() >= 0) continue;
}

void loop() {
  static char line[96];
  static uint8_t length;
  static unsigned long steered_ms, reported_ms;
  for (HardwareSerial *each : PORTS) {
    for (int byte; (byte = each->read()) >= 0;) {
      port = each;
      if (byte == '$' || length == sizeof line - 1) length = 0;
      line[length++] = (char)byte;
      line[length] = '\0';
      if (byte == '\n') take_line(line);
    }
  }
  unsigned long now_ms = millis();
  if (now_ms - steered_ms >= STEER_MS) {
    if (is_engaged) steer((float)(now_ms - steered_ms) / 1000);
    steered_ms = now_ms;
  }
  if (now_ms - reported_ms >= REPORT_MS) {
    report();
    reported_ms = now_ms;
  }
  sleep_mode(); // which costs simavr nothing
}
