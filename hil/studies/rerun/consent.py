"""The config of a stored trial. A folder may come from anyone, so its programs and ports need
consent."""

import shlex
from collections.abc import Callable, Iterable
from pathlib import Path

from hil.base.errors import UsageError
from hil.base.text import printable
from hil.base.toml import inline
from hil.config.model import Config
from hil.config.sources import Layer
from hil.link.settings import LOOPBACK, LinkSettings
from hil.record.folder import SUMMARY, load
from hil.trial.load import load_with_origins

_OWN_PORT = "tcp://127.0.0.1:0"  # the bench picks a free one, for the program that it starts


def config_to_rerun(
    folder: Path,
    *layers: Layer,
    port: str | None = None,
    sets: Iterable[str] = (),
    allow_command: bool = False,
    allow_port: bool = False,
    say: Callable[[str], None] = lambda _: None,
) -> Config:
    stored = Layer(str(folder / SUMMARY), load(folder).config)
    config, origins = load_with_origins(stored, *layers, port=port, sets=sets)
    link = config.as_layer()["link"]
    programs = [key for key in ("command", "reset") if isinstance(link[key], list) and link[key]]
    ports = _ports(config.link)
    sent = [key for key in ("at_start", "at_end") if link.get(key) and ports]
    lines = [
        *(f"  start link.{key}: {shlex.join(link[key])}" for key in programs),
        *(f"  open link.{key}: {link[key]}" for key in ports),
        *(["  pulse DTR, to reset the board"] if ports and link["reset"] == "dtr" else []),
        *(f"  send link.{key}: {inline(each)}" for key in sent for each in link[key]),
        *([f"  send the simulated ship's data as {link['protocol']}"] if ports else []),
    ]
    actions = "\n".join(map(printable, lines))

    def is_stored(key: str) -> bool:
        return origins.get(f"link.{key}") not in ("--set", "--port")

    advice = []
    if not allow_command and any(map(is_stored, programs)):
        advice.append("If you trust that program, add --allow-command.")
    if not allow_port and (unasked := list(filter(is_stored, ports))):
        again = {"port": "--port", "order_port": "--set link.order_port=PORT"}
        advice.append(
            "A real steering gear may move. If that is safe, add --allow-port, or name your own "
            f"with {' and '.join(again[key] for key in unasked)}."
        )
    if advice:
        raise UsageError(f"{folder} would:\n{actions}\nNothing was run. {' '.join(advice)}")
    if actions:
        say(f"This will:\n{actions}")
    return config


def _ports(link: LinkSettings) -> list[str]:
    """The keys that name something outside the bench. A port on this computer may be a gateway."""
    if link.port == LOOPBACK:
        return []
    own = link.command and link.port == _OWN_PORT
    return [key for key, named in (("port", not own), ("order_port", link.order_port)) if named]
