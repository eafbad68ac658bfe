from pathlib import Path
from typing import Any

import click

from hil.base.errors import UsageError
from hil.base.text import command_line, printable
from hil.base.toml import inline
from hil.base.version import VERSION
from hil.cli import options, say
from hil.cli.run import print_and_exit, run_with_progress
from hil.config.sources import Layer
from hil.link.keys import LOOPBACK
from hil.link.settings import LinkSettings
from hil.record.folder import SUMMARY, Result, load, reading_config
from hil.trial.caller import label_layer
from hil.trial.load import Loaded, load_with_origins

_OWN_PORT = "tcp://127.0.0.1:0"  # the bench picks a free one, for the program that it starts


@click.command()
@options.folder
@options.trial
@click.option("--allow-command", is_flag=True, help="Run the programs that the trial names.")
@click.option("--allow-port", is_flag=True, help="Open the ports that the trial names.")
def command(
    folder: Path,
    out: Path | None,
    labels: tuple[str, ...],
    as_json: bool,
    allow_command: bool,
    allow_port: bool,
    **changes: Any,
) -> None:
    """Repeat a stored trial, with its seed and with what a person did during it.

    A trial that starts a program (link.command, link.reset or an FMU) runs only with
    --allow-command. One that opens any port but the loopback needs that port given again, or
    --allow-port. Without them it shows what it would start, open and send.
    The exit codes are those of `hil run`.

    \b
    Example:
      hil rerun trials/2026-03-02_101500 --port /dev/ttyUSB0
    """
    labelled = label_layer(labels)
    trial = load(folder)
    stored = Layer(str(folder / SUMMARY), _with_an_end(trial))
    loaded = load_with_origins(stored, labelled, run_ship=False, **changes)
    _check_consent(folder, loaded, allow_command, allow_port)
    loaded = load_with_origins(stored, labelled, **changes)
    if not loaded.config.loop.duration_s and loaded.origins.get("loop.duration_s") != "--set":
        raise UsageError(
            f"{folder} was to run until ended, and it stopped before it had begun. "
            "Say how long to run, such as --set loop.duration_s=60."
        )
    _withhold_plotter_feed(loaded, allow_port)
    if (release := trial.versions.get("hil-bench", VERSION)) != VERSION:
        say(
            f"{folder} is from release {printable(release)}, and this is {VERSION}. Its results "
            "can differ, above all in waves and wind: CHANGELOG.md says which."
        )
    print_and_exit(run_with_progress(loaded.config, out), as_json)


def _with_an_end(trial: Result) -> dict[str, Any]:
    """Its config. A trial that was to run until ended, and was killed, ends where its log does."""
    match trial.config:
        case {"loop": {"duration_s": 0} as loop, "event": list(events)} if trial.ticks > 1:
            trial.require_columns(["t_s"])
            end_s = float(trial.samples["t_s"][-1])
            with reading_config(trial):
                # A planned fault on the last tick would be refused, and a person's is not.
                reached = [e for e in events if e["at_s"] < end_s + 1e-6 * e.get("live", False)]
            say(f"{trial.folder} did not finish. Its log ends at {end_s:g} s.")
            return trial.config | {"loop": {**loop, "duration_s": end_s}, "event": reached}
    return trial.config


def _check_consent(folder: Path, loaded: Loaded, allow_command: bool, allow_port: bool) -> None:
    """A folder may come from anyone, so its programs and ports need consent."""
    config, origins = loaded
    link = config.as_layer()["link"]
    programs = [key for key in ("command", "reset") if isinstance(link[key], list) and link[key]]
    ports = _ports(config.link)
    sent = [key for key in ("at_start", "at_end") if link.get(key) and ports]
    commands = [
        *config.link.commands.each(),
        *(("in an event", e.send) for e in config.event if e.send),
    ]
    fmu = config.ship.program()
    lines = [
        *([f"  run ship.file: {fmu}"] if fmu else []),
        *(f"  start link.{key}: {command_line(link[key])}" for key in programs),
        *(f"  open link.{key}: {link[key]}" for key in ports),
        *(["  pulse DTR, to reset the board"] if ports and link["reset"] == "dtr" else []),
        *(f"  send link.{key}: {inline(each)}" for key in sent for each in link[key]),
        *(f"  send {key}: {inline(each)}" for key, each in commands if ports),
        *([f"  send the simulated ship's data as {link['protocol']}"] if ports else []),
    ]
    actions = "\n".join(map(printable, lines))

    def is_stored(key: str) -> bool:
        return origins.get(f"link.{key}") not in ("--set", "--port")

    advice = []
    stored_fmu = fmu and origins.get("ship.file") != "--set"
    if not allow_command and (stored_fmu or any(map(is_stored, programs))):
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


def _withhold_plotter_feed(loaded: Loaded, allow_port: bool) -> None:
    """A real plotter would believe the simulated position, and the trial is the same without it."""
    output = loaded.config.output
    if not output.nmea or loaded.origins.get("output.nmea") == "--set":
        return
    address = printable(output.nmea)
    if allow_port:
        say(f"This will serve the simulated ship to chart plotters on {address}.")
    else:
        say(f"The stored output.nmea, {address}, is not opened. To open it, add --allow-port.")
        output.nmea = None


def _ports(link: LinkSettings) -> list[str]:
    """The keys that name something outside the bench. A port on this computer may be a gateway."""
    if link.port == LOOPBACK:
        return []
    own = link.command and link.port == _OWN_PORT
    return [key for key, named in (("port", not own), ("order_port", link.order_port)) if named]
