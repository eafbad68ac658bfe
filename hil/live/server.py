"""The page's web server, on a thread of the parent process. The loop never hears of it."""

import asyncio
import contextlib
import math
import secrets
import socket
import threading
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal

import msgspec
from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler
from msgspec import Struct

from hil.base.errors import UsageError
from hil.base.settings import Positive
from hil.config.model import Config
from hil.live.feed import Feed
from hil.report.pages import page_bytes, to_json
from hil.report.trial_events import describe, fault_name
from hil.sim.events import FAULTS, SIZE_KEYS, Event, fault_targets
from hil.trial.control import Control
from hil.trial.describe import setup
from hil.trial.load import live_event

HOST = "127.0.0.1"
LOCAL_NAMES = (HOST, "localhost")
FRAME_S = 0.1
FAREWELL_S = 1.0  # how long a slow browser may delay the exit
MAX_MESSAGE_BYTES = 4096
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": "default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data: blob:; connect-src 'self'; frame-ancestors 'none'",
}


@contextlib.contextmanager
def serve(config: Config, control: Control, port: int = 0) -> Iterator[Feed]:
    """Gives the watcher to run the trial with. Its `address` is the only way in."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise UsageError(
            f"The live page cannot listen on {HOST}:{port} ({error.strerror}). Try another port."
        ) from error
    feed, loop = Feed(config), asyncio.new_event_loop()
    server = _Server(feed, control)
    feed.address = f"http://{HOST}:{listener.getsockname()[1]}/?token={server.token}"
    thread = threading.Thread(target=loop.run_until_complete, args=[server.run(listener)])
    with listener, contextlib.closing(loop):
        thread.start()
        try:
            yield feed
        finally:
            loop.call_soon_threadsafe(server.over.set)
            thread.join()


class _Server:
    def __init__(self, feed: Feed, control: Control) -> None:
        self.token = secrets.token_urlsafe(16)
        self.over = asyncio.Event()
        self._feed, self._control = feed, control
        self._senders: set[asyncio.Task[None]] = set()

    async def run(self, listener: socket.socket) -> None:
        app = web.Application(middlewares=[self._guard])
        app.add_routes([web.get("/", self._page), web.get("/socket", self._converse)])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        await self.over.wait()
        if self._senders:
            await asyncio.wait(self._senders, timeout=FAREWELL_S)
        await runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """A real steering gear may follow, so no other site or user may act, or even look.

        Any port is accepted in `Host`, since an SSH tunnel changes it.
        """
        host = request.headers.get("Host", "")
        if host.partition(":")[0].lower() not in LOCAL_NAMES:
            raise web.HTTPForbidden(text=f"This page answers only as {HOST} or localhost.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="This page takes no requests from other sites.")
        token = request.query.get("token", "")
        if not (token.isascii() and secrets.compare_digest(token, self.token)):
            raise web.HTTPForbidden(
                text="Open the whole address that `hil run --live` printed. "
                "Its token is new for each trial."
            )
        return await handler(request)

    @cached_property
    def _html(self) -> bytes:
        config = self._feed.config
        return page_bytes(
            "live/page.html", config=config, setup=setup(config), offers=offers(config)
        )

    async def _page(self, _: web.Request) -> web.Response:
        return web.Response(body=self._html, content_type="text/html", headers=HEADERS)

    async def _converse(self, request: web.Request) -> web.WebSocketResponse:
        page = web.WebSocketResponse(compress=False, max_msg_size=MAX_MESSAGE_BYTES)
        await page.prepare(request)
        sender = asyncio.create_task(self._keep_informed(page))
        self._senders.add(sender)
        try:
            with contextlib.suppress(ConnectionError):
                async for message in page:
                    if message.type == WSMsgType.TEXT:
                        await page.send_str(to_json(self._answer(message.data)))
        finally:
            self._senders.discard(sender)
            sender.cancel()
        return page

    async def _keep_informed(self, page: web.WebSocketResponse) -> None:
        """A slow browser only holds up this task, and then gets the newest state."""
        with contextlib.suppress(ConnectionError):
            while not self.over.is_set():
                await page.send_str(to_json({"instruments": self._feed.instruments()}))
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self.over.wait(), FRAME_S)
            last = {"instruments": self._feed.instruments()}
            await page.send_str(to_json(last | {"outcome": self._feed.outcome()}))
            await page.close()

    def _answer(self, message: str) -> dict[str, Any]:
        try:
            action = msgspec.json.decode(message, type=Action)
            if action.do == "plots":
                window_s = action.window_s or math.inf
                return {"plots": self._feed.plots(window_s) if self._feed.started else None}
            if self.over.is_set():
                raise UsageError("The trial is over.")
            return {"done": perform(action, self._feed, self._control)}
        except (msgspec.DecodeError, UsageError) as error:
            return {"refused": str(error)}


class Action(Struct, forbid_unknown_fields=True):
    """One message from the page."""

    do: Literal["event", "start", "end", "plots"]
    event: dict[str, Any] = {}  # the keys of an `[[event]]`, less its time
    window_s: Positive | None = None  # how much to plot; None for all


def perform(action: Action, feed: Feed, control: Control) -> str:
    """Gives a sentence for the person, or raises `UsageError`."""
    if action.do == "end":
        control.end()
        return "Ending the trial."
    if action.do == "start":
        control.go()
        return "Starting."
    if not feed.started:
        raise UsageError("The trial has not started yet.")
    event = live_event(feed.config, action.event)
    control.add(event)
    return f"Sent. {describe(event)}."


def offers(config: Config) -> dict[str, Any]:
    """The page shows only the controls that this vessel and this wiring allow."""
    keys = ("setpoint_deg", "north_m", "east_m", "depth_m")
    targets = fault_targets(config.ship.channels()) | {"link": ("link",)}
    events = (
        _allowed(config, target=target, fault=fault)
        for part in targets
        for target in targets[part]
        for fault, kind in FAULTS.items()
        if kind.part == part
    )
    return {
        "keys": [key for key in keys if _allowed(config, **{key: 0.0})],
        "faults": [_fault_offer(event) for event in events if event],
        "signals": config.link.sent_signals(),
    }


def _allowed(config: Config, **table: Any) -> Event | None:
    try:
        return live_event(config, table)
    except UsageError:
        return None


def _fault_offer(event: Event) -> dict[str, Any]:
    key, default = event.sizing()
    return {
        "name": fault_name(event).capitalize(),
        "event": {"fault": event.fault, "target": event.target},
        "size_key": key,
        "size": default,
        "label": SIZE_KEYS[key].label if key else "",
    }
