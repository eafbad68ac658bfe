"""Pages in headless Chromium. Any console error, or request that leaves this machine, fails."""

from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from tests.support import require_tool


def _is_local(url):
    parts = urlsplit(url)
    return parts.scheme in ("file", "data", "blob") or parts.hostname == "127.0.0.1"


@contextmanager
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=require_tool("chromium"))
        try:
            yield chromium
        finally:
            chromium.close()


@contextmanager
def page_in(chromium, target, width=1200, missing=None):
    """Playwright's page for a file or an address, once it has loaded. It may lack a file."""
    problems = []

    def refuse(route):
        problems.append(f"asked for {route.request.url}")
        route.abort()

    def note(message):
        if message.type == "error" and not (missing and missing in message.location["url"]):
            problems.append(message.text)

    page = chromium.new_page(viewport={"width": width, "height": 900})
    page.set_default_timeout(90_000)  # the plotting script is slow to load on a busy machine
    page.route(lambda url: not _is_local(url), refuse)
    page.on("console", note)
    page.on("pageerror", lambda error: problems.append(str(error)))
    try:
        page.goto(target.resolve().as_uri() if isinstance(target, Path) else target)
        yield page
        assert not problems
    finally:
        page.close()


@contextmanager
def open_page(target, width=1200, missing=None):
    """The same in a browser of its own, which takes a second to start."""
    with browser() as chromium, page_in(chromium, target, width, missing) as page:
        yield page
