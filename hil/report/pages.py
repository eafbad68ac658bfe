"""The one template environment, and how a page gets to the disk."""

import os
from datetime import datetime
from functools import cache
from importlib.resources import files
from pathlib import Path
from threading import Lock
from typing import Any
from urllib.parse import quote

import jinja2
import msgspec
from markupsafe import Markup

from hil.base.numbers import number
from hil.record.folder import write_atomically
from hil.report.criteria import check_words, result_of
from hil.report.measure_descriptions import (
    DESCRIPTIONS,
    axis_title,
    quantity,
    title_of,
    unit_of,
    with_unit,
)

PLOTLY, INDEX = "plotly.min.js", "index.html"
_SCRIPT_TAG = b"<script data-plotly></script>"
_SCRIPT_LOCK = Lock()  # trials end side by side, and Windows cannot replace an open file


def write_page(
    path: Path, template: str, *, script_folder: Path | None = None, **context: Any
) -> Path:
    """Write a page that opens offline.

    A page with plots holds the plotting script, unless `script_folder` is to hold it for several.
    """
    page = _render(template, context)
    if _SCRIPT_TAG in page:
        script = _link_script(path.parent, script_folder) if script_folder else _inline_script()
        page = page.replace(_SCRIPT_TAG, script)
    write_atomically(path, page)
    return path


def page_bytes(template: str, **context: Any) -> bytes:
    """A page to serve, with the plotting script in it."""
    return _render(template, context).replace(_SCRIPT_TAG, _inline_script())


def link_to(target: Path, folder: Path) -> str:
    """The address of a file, for a page in `folder`."""
    return quote(os.fsencode(Path(os.path.relpath(target, folder)).as_posix()))


def to_json(value: Any) -> str:
    """It takes numpy's arrays and numbers. NaN becomes null."""
    return msgspec.json.encode(value, enc_hook=lambda array: array.tolist()).decode()


def _date(iso: str) -> str:
    try:
        return datetime.fromisoformat(iso).strftime("%Y-%m-%d %H:%M:%S %Z").strip()
    except ValueError:
        return iso


def _script_json(value: Any) -> Markup:
    """JSON that cannot end the script element that holds it."""
    return Markup(to_json(value).replace("<", "\\u003c"))


def _css_string(html: str) -> Markup:
    """The text of some HTML, as a string that cannot end itself or the style element."""
    text = Markup(html).striptags()
    return Markup('"' + "".join(c if c.isalnum() else f"\\{ord(c):06x}" for c in text) + '"')


@cache
def _plotly() -> bytes:
    return (files("plotly") / "package_data" / PLOTLY).read_bytes()


def _inline_script() -> bytes:
    return b"<script>" + _plotly() + b"</script>"


def _link_script(page_folder: Path, script_folder: Path) -> bytes:
    shared, script = script_folder / PLOTLY, _plotly()
    # A file that came with the folder may be anything, and the page would run it.
    with _SCRIPT_LOCK:
        if not (
            shared.is_file()
            and shared.stat().st_size == len(script)
            and shared.read_bytes() == script
        ):
            write_atomically(shared, script)
    return f'<script src="{link_to(shared, page_folder)}"></script>'.encode()


def _render(template: str, context: dict[str, Any]) -> bytes:
    return _ENVIRONMENT.get_template(template).render(context).encode(errors="backslashreplace")


def _static(name: str) -> Markup:
    return Markup((files("hil") / name).read_text("utf-8"))


_ENVIRONMENT = jinja2.Environment(
    # What all pages share goes by its name, and a feature's own page by its path.
    loader=jinja2.ChoiceLoader(
        [jinja2.PackageLoader("hil.report"), jinja2.PackageLoader("hil", ".")]
    ),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters.update(
    number=number,
    date=_date,
    script_json=_script_json,
    css_string=_css_string,
    quantity=quantity,
    with_unit=with_unit,
    axis_title=axis_title,
    description=lambda key: DESCRIPTIONS.get(key, ""),
    title_of=title_of,
    unit_of=unit_of,
    check_words=check_words,
    result_of=result_of,
)
_ENVIRONMENT.globals.update(static=_static, plotly_tag=Markup(_SCRIPT_TAG.decode()))
