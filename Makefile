PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-oldest test-windows lint bench catalogue qemu simavr board reference

run: .venv/has-base  ## The demo trial, in real time
	@$(BIN)/hil run

test: .venv/has-test
	$(BIN)/pytest -n auto

OLDEST_PYMODBUS := $(shell sed -n 's/.*"pymodbus>=\([0-9.]*\),<.*/\1/p' pyproject.toml)
OLDEST := .venv/pymodbus-$(OLDEST_PYMODBUS)

test-oldest: .venv/has-test  ## The tests of the code that calls pymodbus, on its oldest release
	test -d $(OLDEST) || $(BIN)/pip install --quiet --disable-pip-version-check --target $(OLDEST) pymodbus==$(OLDEST_PYMODBUS)
	PYTHONPATH=$(abspath $(OLDEST)) $(BIN)/python -c 'import pymodbus; assert pymodbus.__version__ == "$(OLDEST_PYMODBUS)"'
	PYTHONPATH=$(abspath $(OLDEST)) $(BIN)/pytest $(addprefix tests/link/protocols/test_modbus_,client.py server.py mbpoll.py) tests/link/test_link_diagnosis.py

# The first test also pays for the set-up, which takes many minutes on a busy computer.
test-windows: .venv/has-test  ## The wheel under Windows Python, in Wine; ONLY=word picks tests
	nice $(BIN)/pytest tests/windows --timeout=2400 -k '$(ONLY)'

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-test  ## Needs a quiet machine; ONLY=name runs one benchmark
	$(BIN)/python -m benchmarks $(ONLY)

catalogue: .venv/has-base  ## The suite and the hunt on every autopilot in tests/catalogue; ARGS=--help
	$(BIN)/python -m tests.catalogue.run $(ARGS)

qemu: .venv/has-base  ## The reference sketch, on an emulated Uno
	$(MAKE) -C firmware_stub qemu HIL=$(abspath $(BIN)/hil)

simavr: .venv/has-base  ## The same, on an emulated Mega 2560 behind its bootloader
	$(MAKE) -C firmware_stub simavr HIL=$(abspath $(BIN)/hil)

board:  ## The virtual board's program, which a trial otherwise builds for itself
	$(MAKE) -C firmware_stub board

reference: .venv/has-base  ## After a change to a settings class
	$(BIN)/hil schema --markdown > docs/config-reference.md

EXTRAS_test := [test]
EXTRAS_lint := [test,lint]

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit("hil-bench needs Python 3.11 or newer: try make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.$(EXTRAS_$*)'
	@touch $@
