"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

name = click.option("--name", default="lookalike", help="The model: its config's `name`.")
version = click.option(
    "--version", default="champion", metavar="N|ALIAS", help="The version that answers."
)
hide = click.option("--hide", metavar="FILE|URL", help="Ids, styles or SKUs to leave out.")
rules = click.option("--rules", metavar="FILE|URL", help="Products to pin, ban, boost or bury.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
photos = click.argument("photos", nargs=-1, metavar="[PHOTO|FOLDER]...")
config = click.option(
    "--config", default="default", metavar="NAME|FILE", help="A shipped config, or a YAML file."
)
label = click.option("--label", metavar="COLUMN", help="The column to learn, if it isn't `label`.")
allow_shrink = click.option(
    "--allow-shrink",
    is_flag=True,
    help="Go on though the catalog is much smaller than the champion's.",
)
accept_export = click.option(
    "--accept-export",
    is_flag=True,
    help="Go on, this once, though the export contradicts the champion.",
)


def out(help: str, required: bool = False) -> Callable[..., Any]:
    return click.option(
        "--out", type=click.Path(dir_okay=False, path_type=Path), help=help, required=required
    )


def port(default: int) -> Callable[..., Any]:
    return click.option("--port", default=default, type=click.IntRange(1, 65535))
