"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

name = click.option("--name", default="lookalike", help="The model: its config's `name`.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
photos = click.argument("photos", nargs=-1, required=True, metavar="PHOTO|FOLDER...")


def port(default: int) -> Callable[..., Any]:
    return click.option("--port", default=default, type=click.IntRange(1, 65535))
