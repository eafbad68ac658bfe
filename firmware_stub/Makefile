# make host   the autopilot as a program for this computer: $(BUILD)/autopilot
# make test   unit tests and a seeded fuzz run, under ASan and UBSan
# make uno    the sketch for an ATmega328P: $(BUILD)/autopilot.elf and .hex
# make mega   the sketch for a Mega 2560: $(BUILD)/mega/autopilot.elf and .hex
# make board  a program that runs a .hex file in simavr: $(BUILD)/virtual-board
# make bridge the sketch that makes a Mega 2560 the bench's I/O card: $(BUILD)/mega/bridge.hex
# make qemu   the demo trial against the sketch on an Uno in QEMU; PROTOCOL=modbus-rtu for Modbus,
#             and ARGS="..." for more arguments to `hil run`
# make simavr the same on a Mega in simavr, behind Arduino's bootloader

BUILD ?= build
HIL ?= hil
PROTOCOL ?= nmea
ARDUINO ?= /usr/share/arduino/hardware/arduino/avr
SIMAVR_INCLUDE ?= /usr/include/simavr
CFLAGS ?= -O2

WARNINGS = -Wall -Wextra -Wpedantic -Wconversion -Werror
SANITIZE = -g -O1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
# An older ASan can crash as it starts a position-independent program on a recent x86-64 kernel.
SANITIZE += $(if $(filter Linux,$(shell uname -s)),-no-pie)
C99 = -std=c99 $(WARNINGS) -Iautopilot
CORE = $(wildcard autopilot/*.c)
HEADERS = $(wildcard autopilot/*.h bridge/*.h)
QEMU = ["qemu-system-avr", "-M", "uno", "-bios", "$(abspath $(BUILD))/qemu/autopilot.elf", \
	"-display", "none", "-monitor", "none", "-serial", "{port}"]
SIMAVR = ["$(abspath $(BUILD))/virtual-board", "$(abspath $(BUILD))/mega/autopilot.hex", \
	"--wall-clock", "--bootloader", "$(ARDUINO)/bootloaders/stk500v2/stk500boot_v2_mega2560.hex"]

.PHONY: host test uno mega board bridge stand-ins qemu qemu-image simavr
.DELETE_ON_ERROR:
.SECONDARY:

host: $(BUILD)/autopilot

# Nothing is allocated, and the leak check can take seconds.
test: export ASAN_OPTIONS = detect_leaks=0
test: $(BUILD)/unit $(BUILD)/fuzz
	$(BUILD)/unit
	$(BUILD)/fuzz

uno: $(BUILD)/autopilot.hex

FOR_MEGA = BUILD=$(BUILD)/mega MCU=atmega2560 BOARD=MEGA2560 VARIANT=mega

mega:
	$(MAKE) $(FOR_MEGA) $(BUILD)/mega/autopilot.hex

bridge:
	$(MAKE) $(FOR_MEGA) $(BUILD)/mega/bridge.hex

# For the bench's own tests.
stand-ins:
	$(MAKE) $(BUILD)/stand_in.hex
	$(MAKE) $(FOR_MEGA) $(BUILD)/mega/stand_in.hex

board: $(BUILD)/virtual-board

# QEMU's serial port has no baud rate and can deliver a whole state at once, so the receive buffer
# must hold one. The sketch's sources are the same as for a board.
qemu-image:
	$(MAKE) BUILD=$(BUILD)/qemu DEFINES=-DSERIAL_RX_BUFFER_SIZE=256 EXTRA_SOURCES=wake.c \
	$(BUILD)/qemu/autopilot.elf

# The trial runs, and is stored, where make was called from.
DEMO = cd "$(PWD)" && $(HIL) run demo --set link.protocol=$(PROTOCOL)

qemu: qemu-image
	$(DEMO) --set 'link.command=$(QEMU)' $(ARGS)

simavr: mega board
	$(DEMO) --set 'link.command=$(SIMAVR)' $(ARGS)

$(BUILD)/virtual-board: simavr/main.c
$(BUILD)/bridge-rig: tests/bridge_rig.c
$(BUILD)/virtual-board $(BUILD)/bridge-rig: $(filter-out %/main.c,$(wildcard simavr/* bridge/card.*)) | $(BUILD)
	$(CC) -std=c99 $(WARNINGS) $(CFLAGS) -Isimavr -Ibridge -isystem $(SIMAVR_INCLUDE) \
	$(filter %.c,$^) $(LDFLAGS) -lsimavr -o $@

$(BUILD)/autopilot: host/main.c $(CORE) $(HEADERS) | $(BUILD)
	$(CC) $(C99) $(CFLAGS) $< $(CORE) -lm -o $@

$(BUILD)/unit $(BUILD)/fuzz: $(BUILD)/%: tests/%.c tests/bench.c tests/bench.h $(CORE) $(HEADERS) | $(BUILD)
	$(CC) $(C99) $(SANITIZE) $< tests/bench.c $(CORE) -lm -o $@

# These are the Arduino IDE's flags. Debian's Arduino core also needs DECIMAL_DIG.
MCU = atmega328p
BOARD = UNO
VARIANT = standard
AVR = -mmcu=$(MCU) -Os -flto -ffunction-sections -fdata-sections
ARDUINO_CORE = $(ARDUINO)/cores/arduino
ARDUINO_FLAGS = $(AVR) -DF_CPU=16000000L -DARDUINO=10819 -DARDUINO_AVR_$(BOARD) -DARDUINO_ARCH_AVR \
	-DDECIMAL_DIG=9 $(DEFINES) -I$(ARDUINO_CORE) -I$(ARDUINO)/variants/$(VARIANT)
AVR_CXX = avr-g++ -std=gnu++11 -fno-exceptions -fno-threadsafe-statics $(ARDUINO_FLAGS)
ARDUINO_SOURCES = wiring.c wiring_analog.c wiring_digital.c hooks.c main.cpp abi.cpp Print.cpp \
	HardwareSerial.cpp HardwareSerial0.cpp

$(BUILD)/%.hex: $(BUILD)/%.elf
	avr-objcopy -O ihex -R .eeprom $< $@
	avr-size $<

$(BUILD)/autopilot.elf: $(patsubst %,$(BUILD)/%.o,$(notdir $(CORE)) $(EXTRA_SOURCES))
$(BUILD)/bridge.elf: $(BUILD)/card.c.o $(BUILD)/arduino-HardwareSerial1.cpp.o
$(BUILD)/stand_in.elf: $(BUILD)/arduino-HardwareSerial1.cpp.o
$(BUILD)/%.elf: $(BUILD)/%.ino.o $(ARDUINO_SOURCES:%=$(BUILD)/arduino-%.o)
	avr-gcc $(AVR) -Wl,--gc-sections $^ -lm -o $@

vpath %.ino autopilot bridge tests
$(BUILD)/%.ino.o: %.ino $(HEADERS) $(ARDUINO_CORE)/Arduino.h | $(BUILD)
	$(AVR_CXX) $(WARNINGS) -include Arduino.h -x c++ -c $< -o $@

vpath %.c autopilot bridge qemu tests
$(BUILD)/%.c.o: %.c $(HEADERS) | $(BUILD)
	avr-gcc $(C99) $(AVR) -c $< -o $@

$(BUILD)/arduino-%.c.o: $(ARDUINO_CORE)/%.c | $(BUILD)
	avr-gcc -std=gnu11 $(ARDUINO_FLAGS) -c $< -o $@

$(BUILD)/arduino-%.cpp.o: $(ARDUINO_CORE)/%.cpp | $(BUILD)
	$(AVR_CXX) -c $< -o $@

$(ARDUINO_CORE)/Arduino.h:
	$(error There is no Arduino core in $(ARDUINO). Install arduino-core-avr, or set ARDUINO)

$(BUILD):
	mkdir -p $@
