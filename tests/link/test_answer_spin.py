"""When lockstep spins for an answer, on a fake time source."""

import pytest

from hil.link import answer_spin


class Peer:
    """It answers so long after each wait begins. A look at its port takes `look_s`."""

    def __init__(self):
        self.now = self.answer_at = 0.0
        self.look_s = 1e-6
        self.spin = answer_spin.AnswerSpin(self.is_silent)

    def is_silent(self):
        self.now += self.look_s
        return self.now < self.answer_at

    def waits(self, count, answer_s):
        """How long each has spun."""
        spun = []
        for _ in range(count):
            start, self.answer_at = self.now, self.now + answer_s
            self.spin.wait()
            spun.append(self.now - start)
        return spun


@pytest.fixture
def peer(monkeypatch):
    made = Peer()
    monkeypatch.setattr(answer_spin, "perf_counter", lambda: made.now)
    return made


def test_a_quick_answer_is_waited_for(peer):
    assert peer.waits(100, 20e-6) == pytest.approx([20e-6] * 100, abs=1.1e-6)


@pytest.mark.parametrize(("answer_s", "look_s"), [(5e-3, 1e-6), (40e-6, 25e-6)])
def test_a_slow_peer_or_a_shared_core_costs_next_to_nothing(peer, answer_s, look_s):
    peer.look_s = look_s
    spun = peer.waits(10_000, answer_s)
    assert max(spun) < 70e-6
    assert sum(spun) / len(spun) < 0.5e-6


def test_it_spins_again_once_answers_are_quick(peer):
    peer.waits(10_000, 5e-3)
    assert min(peer.waits(300, 20e-6)[-40:]) > 19e-6
