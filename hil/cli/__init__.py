"""The `hil` command. A subcommand's module loads only when it runs."""

import atexit
import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from io import TextIOWrapper
from typing import Any, NoReturn

import click

from hil.base.errors import HilError, UsageError
from hil.base.registry import plug_in_fault
from hil.base.text import printable
from hil.base.version import VERSION

GC_THRESHOLD = 20_000
COMMANDS = {
    "Run trials": {
        "run": ("cli.run", "Run one trial."),
        "suite": ("studies.suite.command", "Run many trials, with JUnit and an acceptance record."),
        "presets": ("cli.presets", "List the configs that come with the bench, or print one."),
        "schema": ("cli.schema", "Print a JSON Schema of the config, for editors."),
    },
    "Wire up a board": {
        "ports": ("diagnose.ports_command", "List serial ports."),
        "check": ("diagnose.check_command", "Find out what is wrong with a link."),
        "doctor": ("diagnose.doctor_command", "Measure which loop rates this computer can hold."),
        "emulate": ("cli.emulate", "Run the built-in autopilot alone."),
    },
    "Use the trial log": {
        "list": ("studies.history.command", "List stored trials."),
        "report": ("cli.report", "Make the pages of a trial or a study again."),
        "compare": ("studies.compare.command", "Show what changed between two trials."),
        "judge": ("studies.judge.command", "Judge a stored trial by new criteria."),
        "rerun": ("studies.rerun.command", "Repeat a stored trial."),
    },
    "Model a ship": {
        "identify": ("studies.identify.command", "Fit a ship to logs of its steering."),
        "manoeuvre": ("studies.manoeuvre.command", "Run a standard manoeuvre with no autopilot."),
        "predict": (
            "studies.manoeuvre.predict",
            "Predict a turn, and how close another ship passes.",
        ),
    },
    "Find bugs and limits": {
        "hunt": ("studies.hunt.command", "Look for bugs that no trial was written for."),
        "margins": ("studies.margins.command", "Measure the stability margins of an autopilot."),
        "sweep": ("studies.sweep.command", "Map where an autopilot passes."),
        "tune": ("studies.tune.command", "Propose gains for a ship and gear."),
    },
}


class Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        if isinstance(sys.stdout, TextIOWrapper):  # a pipe's encoding may lack °, µ or a name
            sys.stdout.reconfigure(errors="backslashreplace")
        # Loading modules makes many objects and no garbage, and at exit none needs collecting.
        gc.set_threshold(GC_THRESHOLD)
        atexit.register(gc.freeze)
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for group in COMMANDS.values() for name in group]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for group in COMMANDS.values():
            if cmd_name in group:
                command: click.Command = import_module(f"hil.{group[cmd_name][0]}").command
                return command
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for task, commands in COMMANDS.items():
            with formatter.section(task):
                formatter.write_dl([(f"{name:<9}", text) for name, (_, text) in commands.items()])

    def invoke(self, ctx: click.Context) -> Any:
        """Exit code 1 means that an autopilot failed, so nothing else may end with it."""
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except HilError as error:
            lines = map(printable, f"Error: {error}".split("\n"))
            leave(2 if isinstance(error, UsageError) else 3, "\n".join(lines))
        except (KeyboardInterrupt, click.Abort):
            leave(130, "Interrupted.")
        except BrokenPipeError:
            leave(141)
        except OSError as error:
            leave(3, printable(f"Error: {error}. This is not the autopilot's fault."))
        except Exception as error:
            sys.excepthook(*sys.exc_info())
            own = "This is a bug in hil-bench, and not the autopilot's fault."
            leave(3, plug_in_fault(error) or own)


def say(text: str) -> None:
    """On standard error. A closed terminal must not stop a long run."""
    with suppress(OSError):
        click.echo("\n".join(map(printable, text.split("\n"))), err=True)


def leave(code: int, message: str = "") -> NoReturn:
    """Exit with this code, even if nobody is reading any more."""
    for stream, text in ((sys.stdout, ""), (sys.stderr, message and f"{message}\n")):
        try:
            print(text, end="", file=stream, flush=True)
        except OSError:  # or Python fails again as it flushes at exit, and changes the code
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(code)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION)
def main() -> None:
    """A hardware-in-the-loop bench for ship autopilots.

    \b
    Example:
      hil run --port /dev/ttyUSB0
    """
