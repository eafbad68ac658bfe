import json

import click

from hil.config.reference import json_schema, markdown


@click.command()
@click.option("--markdown", "as_markdown", is_flag=True, help="Print the config reference instead.")
def command(as_markdown: bool) -> None:
    """Print a JSON Schema of the config, so that an editor can complete and check its keys.

    \b
    Example:
      hil schema > hil.schema.json
    """
    if as_markdown:
        page = f"# Config reference\n\nMade by `hil schema --markdown`.\n\n{markdown()}"
        click.echo(page.encode(), nl=False)
    else:
        click.echo(json.dumps(json_schema(), indent=2))
