"""The virtual board's pins and clock, against what Arduino's own core does with them."""

import pytest

from tests.support.card import Card
from tests.support.firmware import on_virtual_board, stand_in

PWM_PINS = {"uno": {3, 5, 6, 9, 10, 11}, "mega": {*range(2, 14), 44, 45, 46}}
DIGITAL_PINS = {"uno": range(2, 14), "mega": [*range(2, 18), *range(20, 54)]}  # not the ports'
ANALOG_PINS = {"uno": 6, "mega": 16}


@pytest.fixture(params=["uno", "mega"])
def board(request):
    return request.param


@pytest.fixture
def card(board):
    with Card(on_virtual_board(stand_in(board))) as card:
        yield card


def test_every_pin_shows_the_duty_that_analog_write_gives_it(card, board):
    for pin in DIGITAL_PINS[board]:
        card.wire(speed=pin)
        for value in (64, 200, 255, 0):
            card.ask("W", pin, value)
            duty = value / 255 if pin in PWM_PINS[board] else int(value >= 128)
            assert card.run(0.01)[2].get(1, 0) == pytest.approx(duty, abs=0.004), (pin, value)


def test_every_analog_pin_reads_its_own_voltage(card, board):
    for pin in range(ANALOG_PINS[board]):
        card.wire(rudder=100 + pin, current=100 + (other := (pin + 1) % ANALOG_PINS[board]))
        card.inputs = (rudder_mv := 2500 + 150 * pin), (current_mv := 3 + 150 * pin), 0
        assert card.ask("A", pin) == rudder_mv * 1024 // 5000
        assert card.ask("A", other) == current_mv * 1024 // 5000


def test_an_end_switch_wins_over_the_pull_up_in_either_polarity(card):
    card.wire(active_low=16, end_starboard=4, end_port=8)
    for asserted, levels in {0: (1, 0), 16: (0, 0), 32: (1, 1)}.items():
        card.inputs = 0, 0, asserted
        assert (card.ask("R", 4), card.ask("R", 8)) == levels


def test_a_pin_that_is_no_output_is_inactive_in_either_polarity(card):
    card.wire(active_low=2, starboard=4, port=8)
    assert card.run(0.01) == (16, 0, {0: 1})


def test_a_pulse_from_a_timer_has_its_width(card, board):
    card.wire(speed=(pin := 9 if board == "uno" else 11))
    card.ask("S", pin, 1730)
    _, pulse_us, shares = card.run(0.1)
    assert (pulse_us, shares[1]) == (1730, pytest.approx(1730 / 20_000))


def test_millis_counts_only_the_steps(card):
    before = card.ask("T")
    card.run(60)
    assert card.ask("T") - before == pytest.approx(60_080, abs=2)


@pytest.mark.parametrize("cause", ["H", "J"], ids=["watchdog", "jump to 0"])
def test_it_tells_of_a_restart_and_works_after_it(card, cause):
    card.wire(speed=3, end_port=8)
    card.inputs = 0, 0, 32
    card.ask("W", 3, 100)
    assert "virtual-board: the firmware restarted" not in card.lines
    card.send("PTEST", cause, 0, 0)
    card.run(4)
    assert card.lines.count("virtual-board: the firmware restarted") == 1
    assert card.ask("R", 8) == 1
    assert (1 in card.run(0.01)[2]) == (cause == "J")  # only a reset clears the registers
