"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import atexit
import gc

import click

from lookalike.cli.checking import check
from lookalike.cli.judging import evaluate, review
from lookalike.cli.queries import embed, explain, search, tag
from lookalike.cli.refreshing import refresh, schedule
from lookalike.cli.releases import promote, rollback, status
from lookalike.cli.servers import serve, ui
from lookalike.cli.training import demo, train
from lookalike.environment import configure_frameworks
from lookalike.errors import LookalikeError
from lookalike.storage.home import home
from lookalike.storage.relocation import try_to_relocate


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> object:
        try:
            return super().invoke(context)
        except LookalikeError as error:
            click.echo(f"Error: {error}", err=True)
            context.exit(error.exit_code)


@click.group(
    cls=_Commands,
    commands=[
        demo,
        check,
        train,
        tag,
        search,
        embed,
        explain,
        evaluate,
        review,
        status,
        serve,
        ui,
        refresh,
        schedule,
        promote,
        rollback,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="lookalike")
def main() -> None:
    """Tag fashion photos, and find the products that look like them.

    Start with `lookalike demo`, or `lookalike train CATALOG`. Runs and releases are kept in
    $LOOKALIKE_HOME, by default ./.lookalike.
    """
    configure_frameworks()
    try_to_relocate(home())
    # Imports make millions of lasting objects. Scanning them is a fifth of a cold query's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
