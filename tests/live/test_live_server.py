"""The server alone, fed by hand."""

import asyncio
import http.client
import socket
from contextlib import closing
from functools import partial
from types import SimpleNamespace
from urllib.parse import urlsplit

import aiohttp
import numpy as np
import pytest
from msgspec.structs import replace

from hil.base.errors import UsageError
from hil.live.actions import Action, Performer
from hil.live.feed import Feed
from hil.live.server import serve
from hil.record.summary import LinkFigures
from hil.sim.simulation import COLUMNS
from hil.trial.control import Control
from hil.trial.load import load_config

NAMES = (*COLUMNS, "late_us", "reply_us")
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}


def rows_at(*times):
    rows = np.zeros((len(times), len(NAMES)))
    rows[:, 0] = times
    return rows


@pytest.fixture
def control():
    return Control()


@pytest.fixture
def feed(control, tmp_path, monkeypatch):
    monkeypatch.setattr("hil.live.feed.NO_CONTACT_S", 60)
    config = load_config("demo", {"attended": True})
    with serve(config, control) as feed:
        feed.begin(config, tmp_path, NAMES)
        yield feed


def ask(feed, *actions):
    """The answer to each action."""

    async def converse():
        address = feed.address.replace("/?", "/socket?")
        async with aiohttp.ClientSession() as session, session.ws_connect(address) as page:
            for action in actions:
                await (page.send_str if isinstance(action, str) else page.send_json)(action)
            answers = []
            while len(answers) < len(actions):
                if "instruments" not in (message := await page.receive_json()):
                    answers.append(message)
            return answers

    return asyncio.run(converse())


@pytest.mark.parametrize(("path", "accepted"), [("/", 200), ("/socket", 101)])
def test_only_the_printed_address_gets_in(feed, path, accepted):
    address = urlsplit(feed.address)

    def status(query=address.query, **headers):
        with closing(http.client.HTTPConnection(address.netloc)) as connection:
            upgrade = UPGRADE if path == "/socket" else {}
            connection.request("GET", f"{path}?{query}", headers=upgrade | headers)
            return connection.getresponse().status

    assert address.hostname == "127.0.0.1"
    assert status(Origin=f"http://{address.netloc}") == accepted
    assert status(Host="localhost:8000", Origin="http://localhost:8000") == accepted  # a tunnel
    for query in ("", "token=", address.query[:-1], "token=%C3%A9"):
        assert status(query) == 403
    for origin in ("http://example.test", "null", "http://127.0.0.1:1"):
        assert status(Origin=origin) == 403
    assert status(Host="localhost.example.test", Origin="http://localhost.example.test") == 403


def events(*tables):
    return [{"do": "event", "event": table} for table in tables]


def test_a_wrong_action_is_refused_in_the_pages_words(feed, control):
    assert ask(feed, *events({"turn_deg": -5}))[0]["refused"] == "The trial has not started yet."
    feed.rows(rows_at(0), [], LinkFigures())
    wrong = {
        "Heading (°) must be a number from -360 to 360.": {"setpoint_deg": 1000},
        "Wind (kn) must be a number from 0 to 200.": {"sea": {"wind_kn": -1}},
        "Sea state must be a whole number from 0 to 9.": {"sea": {"state": 2.5}},
        "For (s) must be above 0.": {"fault": "jammed", "for_s": 0},
        "Share (%) must be above 0 and at most 100.": {"fault": "drop", "share_pct": 101},
        "A size of 0 is no fault.": {"fault": "jump", "target": "heading", "by_deg": 0},
        "Press Standby first.": {"operator": "engage"},
        "The autopilot has the rudder. Press Standby or Override first.": {"hand_rudder_deg": 5},
    }
    assert [each["refused"] for each in ask(feed, *events(*wrong.values()))] == list(wrong)
    never_sent = {
        "malformed": '{"do": "event", "event": {"turn_deg": NaN}}',
        "does nothing": events({})[0],
        "cannot act on compass": events({"fault": "off", "target": "compass"})[0],
        "stern_plane": events({"depth_m": 5})[0],
        "has ended already": {"do": "clear", "fault": 7},
    }
    for cause, answer in zip(never_sent, ask(feed, *never_sent.values()), strict=True):
        assert cause in answer["refused"]
    assert not control.commands


def test_an_action_is_confirmed_only_by_the_row_of_its_tick(control, tmp_path, monkeypatch):
    monkeypatch.setattr("hil.live.feed.NO_CONTACT_S", 60)
    feed = Feed(load_config("demo"))
    feed.begin(feed.config, tmp_path, NAMES)
    feed.rows(rows_at(0), [], LinkFigures())

    async def is_answered(answer):
        return bool((await asyncio.wait([answer], timeout=0.1))[0])

    async def act():
        over, turn = asyncio.Event(), Action("event", event={"turn_deg": -5})
        performer = Performer(feed, control, over)
        answer = asyncio.create_task(performer.perform(turn))
        assert not await is_answered(answer)
        feed.event(replace(control.commands.pop(), at_s=2.0))
        assert not await is_answered(answer)
        feed.rows(rows_at(2), [], LinkFigures())
        assert await answer == "Done at 2.0 s. Turn 5° to port."
        answer = asyncio.create_task(performer.perform(turn))
        assert not await is_answered(answer)
        over.set()
        with pytest.raises(UsageError, match="ended before this could take effect"):
            await answer

    asyncio.run(act())


def test_silence_is_no_contact_only_while_the_loop_should_be_heard(tmp_path, monkeypatch):
    now = SimpleNamespace(monotonic=lambda: 0.0)
    monkeypatch.setattr("hil.live.feed.time", now)
    feed = Feed(load_config("demo"))
    feed.begin(feed.config, tmp_path, NAMES)
    steps = (
        (lambda: feed.status("Waiting for the port"), "waiting"),
        (lambda: feed.rows(rows_at(), [], LinkFigures()), "lost"),
        (lambda: feed.rows(rows_at(0), [], LinkFigures()), "lost"),
        (lambda: feed.status("Ending the trial"), "ending"),
    )
    for step, phase in steps:
        step()
        assert feed.phase != "lost"
        now.monotonic = partial(float, now.monotonic() + 3)
        assert feed.phase == phase


def test_a_browser_that_never_reads_holds_up_neither_others_nor_the_exit(control, tmp_path):
    config = load_config("demo")
    with socket.socket() as stuck, serve(config, control) as feed:
        feed.begin(config, tmp_path, NAMES)
        for tick in range(600):
            feed.rows(rows_at(tick / 7), [], LinkFigures())
        address = urlsplit(feed.address)
        stuck.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stuck.connect((address.hostname, address.port))
        headers = "".join(f"{name}: {value}\r\n" for name, value in UPGRADE.items())
        stuck.sendall(
            f"GET /socket?{address.query} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n".encode()
        )
        assert b" 101 " in stuck.recv(20)
        request = b'{"do":"plots"}'
        stuck.sendall((bytes([0x81, 0x80 | len(request), 0, 0, 0, 0]) + request) * 120)
        assert "refused" in ask(feed, {"do": "clear"})[0]


def test_the_feed_is_bounded_and_keeps_the_start_and_the_latest_peaks(tmp_path, monkeypatch):
    monkeypatch.setattr("hil.live.feed.MAX_ROWS", 100)
    feed = Feed(load_config("demo"))
    feed.begin(feed.config, tmp_path, NAMES)
    for second in range(1000):
        rows = rows_at(*second + np.arange(10) / 10)
        rows[3, NAMES.index("late_us")] = 60_000 + second
        feed.rows(rows, ["x" * 10_000], LinkFigures())
    kept = feed.samples()
    assert len(kept["t_s"]) <= 100
    assert (kept["t_s"][0], kept["t_s"][-1]) == (0, 999.9)
    assert set(feed.samples(995)["late_us"]) == {0, *range(60_995, 61_000)}
    assert feed.overruns == 1000
    assert len("".join(feed.wire)) < 10_000


def test_the_wire_is_shown_one_sentence_a_line():
    feed = Feed(load_config("demo"))
    feed.rows(np.empty((0, 0)), [r"1.5 > $A*41\r\n$B*42\r\n", "1.6 < 01 03 0a"], LinkFigures())
    assert feed.wire == [r"1.5 > $A*41\r\n", r"1.5 > $B*42\r\n", "1.6 < 01 03 0a"]
