import click

from hil.base.errors import UsageError, suggest
from hil.config.sources import presets, summary
from hil.report.terminal import console, print_facts


@click.command()
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """List the configs that come with the bench, or print one to start from.

    \b
    Example:
      hil presets modbus-rtu > wiring.toml
    """
    known = presets()
    if name is not None and name.lower() not in known:
        raise UsageError(f"{name} is not a preset. {suggest(name, known)}")
    if name and known[name.lower()].is_file():
        click.echo(known[name.lower()].read_bytes(), nl=False)
        return
    suite = (name or "").lower()
    listed = {
        each: summary(path) for each, path in known.items() if each.rpartition("/")[0] == suite
    }
    print_facts(console(), listed)
