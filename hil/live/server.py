"""The page's web server, on a thread of the parent process. The loop never hears of it."""

import asyncio
import contextlib
import secrets
import socket
import threading
from collections.abc import Coroutine, Iterator
from functools import cached_property
from typing import Any

import msgspec
from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler

from hil.base.errors import UsageError
from hil.config.model import Config
from hil.live.actions import Action, Performer
from hil.live.feed import Feed
from hil.live.fields import FIELDS
from hil.live.figures import figures
from hil.live.instruments import event_list, instruments, outcome
from hil.live.offers import gauges, offers, own_signals
from hil.report.pages import page_bytes, to_json
from hil.trial.build import link_context
from hil.trial.control import Control
from hil.trial.describe import setup

HOST = "127.0.0.1"
LOCAL_NAMES = (HOST, "localhost")
FRAME_S = 0.1
LAST_MESSAGE_S = 3.0  # how long a slow browser may delay the exit
MIN_QUIET_S = 2.0  # with no order, before the page says so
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
        self._feed, self._performer = feed, Performer(feed, control, self.over)
        self._actions: set[asyncio.Task[None]] = set()
        self._senders: set[asyncio.Task[None]] = set()

    async def run(self, listener: socket.socket) -> None:
        app = web.Application(middlewares=[self._guard])
        app.add_routes([web.get("/", self._page), web.get("/socket", self._converse)])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        await self.over.wait()
        if self._senders:
            await asyncio.wait(self._senders, timeout=LAST_MESSAGE_S)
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
            "live/templates/page.html",
            config=config,
            setup=setup(config),
            fields=FIELDS,
            offers=offers(config),
            gauges=gauges(config),
            own_signals=own_signals(config),
            quiet_s=max(MIN_QUIET_S, 3 * config.link.update_period_s(link_context(config))),
        )

    @cached_property
    def _last_message(self) -> str:
        feed = self._feed
        now = {"instruments": instruments(feed), "events": event_list(feed)}
        return to_json(now | {"plots": figures(feed, over=True), "outcome": outcome(feed)})

    async def _page(self, _: web.Request) -> web.Response:
        return web.Response(body=self._html, content_type="text/html", headers=HEADERS)

    async def _converse(self, request: web.Request) -> web.WebSocketResponse:
        page = web.WebSocketResponse(compress=False, max_msg_size=MAX_MESSAGE_BYTES)
        await page.prepare(request)
        sender = _start(self._keep_informed(page), self._senders)
        try:
            with contextlib.suppress(ConnectionError):
                async for message in page:
                    if message.type == WSMsgType.TEXT:
                        await self._take(page, message.data)
        finally:
            sender.cancel()
        return page

    async def _keep_informed(self, page: web.WebSocketResponse) -> None:
        """A slow browser only holds up this task, and then gets the newest state."""
        feed, told = self._feed, None
        with contextlib.suppress(ConnectionError):
            while not self.over.is_set():
                message: dict[str, Any] = {"instruments": instruments(feed)}
                if told != (news := (len(feed.added), len(feed.past_events()))):
                    message["events"], told = event_list(feed), news
                await page.send_str(to_json(message))
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self.over.wait(), FRAME_S)
            if self._actions:  # their answers go first, unless another browser holds them up
                await asyncio.wait(self._actions, timeout=FRAME_S)
            await page.send_str(self._last_message)
            await page.close()

    async def _take(self, page: web.WebSocketResponse, message: str) -> None:
        try:
            action = msgspec.json.decode(message, type=Action)
        except msgspec.DecodeError as error:
            return await page.send_str(to_json({"refused": str(error)}))
        if action.do != "plots":
            _start(self._answer(page, action), self._actions)  # End must not wait for another
        elif not self.over.is_set():
            await page.send_str(to_json({"plots": figures(self._feed, self._span_s(action))}))

    def _span_s(self, action: Action) -> tuple[float, float] | None:
        if action.span_s or not (action.window_s and self._feed.started):
            return action.span_s and (min(action.span_s), max(action.span_s))
        start_s = max(self._feed.now_s - action.window_s, 0.0)
        return start_s, start_s + action.window_s

    async def _answer(self, page: web.WebSocketResponse, action: Action) -> None:
        try:
            answer = {"done": await self._performer.perform(action)}
        except UsageError as error:
            answer = {"refused": str(error)}
        with contextlib.suppress(ConnectionError):
            await page.send_str(to_json({"number": action.number} | answer))


def _start(work: Coroutine[Any, Any, None], tasks: set[asyncio.Task[None]]) -> asyncio.Task[None]:
    """It is among `tasks` until it is done."""
    task = asyncio.create_task(work)
    tasks.add(task)
    task.add_done_callback(tasks.discard)
    return task
