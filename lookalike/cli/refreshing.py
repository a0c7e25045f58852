"""Commands that keep the champion fresh."""

import subprocess
import sys
from typing import TYPE_CHECKING

import click

from lookalike.cli import options

if TYPE_CHECKING:
    from lookalike.lifecycle.cron import Cron

config_option = click.option(
    "--config", default="refresh", metavar="FILE", help="Settings to lay over the champion's."
)
name_option = click.option("--name", help="The model, if it isn't the config's.")


@click.command()
@click.argument("catalog", required=False)
@click.option("--changes", metavar="FILE", help="Only these added, changed and removed products.")
@config_option
@name_option
@options.allow_shrink
@options.accept_export
def refresh(catalog: str | None, config: str, name: str | None, **overrides: object) -> None:
    """Bring the champion up to date, retraining only if that is called for.

    Without CATALOG, the champion's own is read again. Ends with status 3 if the export looks
    broken, or the gate refuses.
    """
    from lookalike.api.launch import launch
    from lookalike.api.run_config import read_refresh_config
    from lookalike.cli.printing import describe_outcome

    if catalog and overrides["changes"]:
        raise click.UsageError("Give either CATALOG or --changes.")
    run_config = read_refresh_config(config, catalog, name)
    click.echo(describe_outcome(launch("refresh", run_config, **overrides)))


@click.command()
@click.argument("cron")
@config_option
@name_option
def schedule(cron: str, config: str, name: str | None) -> None:
    """Refresh on a schedule: '0 3 * * *' is 03:00 every day.

    An orchestrator that has schedules is given this one. Otherwise the command keeps running.
    """
    from lookalike.api.launch import hand_over_schedule
    from lookalike.api.run_config import read_refresh_config
    from lookalike.lifecycle.cron import Cron

    times = Cron(cron)
    if accepted := hand_over_schedule(read_refresh_config(config, None, name), times):
        click.echo(accepted)
    else:
        _run_in_foreground(times, ["--config", config, *(["--name", name] if name else [])])


def _run_in_foreground(times: Cron, arguments: list[str]) -> None:
    from apscheduler.schedulers.blocking import BlockingScheduler

    def announce() -> None:
        click.echo(
            f"The next refresh is at {times.next_time():%Y-%m-%d %H:%M %Z}. Ctrl-C stops this."
        )

    def fire() -> None:
        # In a process of its own, whose memory goes with it and whose crash ends nothing else.
        done = subprocess.run([sys.executable, "-m", "lookalike.cli", "refresh", *arguments])
        click.echo(f"The refresh ended with status {done.returncode}.")
        announce()

    scheduler = BlockingScheduler()
    scheduler.add_job(fire, times, coalesce=True, misfire_grace_time=None)
    announce()
    scheduler.start()
