"""Commands by which a shop judges releases and labels."""

import json
from collections.abc import Sequence

import click

from lookalike.cli import options
from lookalike.cli.servers import LOOPBACK, listen


@click.command()
@click.argument("judgments")
@click.option(
    "--version", "versions", multiple=True, metavar="N|ALIAS", help="By default the champion."
)
@click.option("--against", multiple=True, metavar="RESULTS.csv", help="Another system's results.")
@options.hide
@options.rules
@options.as_json
@options.name
def evaluate(
    judgments: str, versions: Sequence[str], against: Sequence[str], as_json: bool, **loading: str
) -> None:
    """Score versions, and other systems, on a table of queries and their relevant products."""
    from lookalike.api import evaluating
    from lookalike.progress import printable

    first, *_ = lines = evaluating.evaluate(judgments, versions, against, **loading)
    for line in lines:
        if as_json:
            click.echo(json.dumps(line))
            continue
        click.echo(printable(f"{line['system']}, on {line['queries']:,} queries (95% intervals)"))
        for name, value in line["metrics"].items():
            low, high = line["intervals"][name]
            text = f"  {name:13} {value:.3f} ({low:.3f} to {high:.3f})"
            if line["p_values"]:
                gain = value - first["metrics"][name]
                text += f"  {gain:+.3f} against {first['system']}, p = {line['p_values'][name]:.3f}"
            click.echo(printable(text))


@click.command()
@options.port(8001)
@click.option("--open/--no-open", "opens", default=True, help="Open the page in a browser.")
@options.name
def review(port: int, opens: bool, name: str) -> None:
    """Decide on the labels that look wrong, empty cells and near duplicates, on a page."""
    import sys
    import webbrowser

    import uvicorn

    from lookalike.review.app import create_app
    from lookalike.review.session import Review

    with listen(LOOPBACK, port) as listener:
        session = Review.of_champion(name)
        address = f"http://{LOOPBACK}:{port}"
        click.echo(
            f"Reviewing {len(session.doubts):,} doubts at {address}\n"
            f"Decisions go to {session.file}, and show after `lookalike refresh`. Ctrl-C stops it."
        )
        if opens and sys.stdout.isatty():
            webbrowser.open(address)
        uvicorn.Server(uvicorn.Config(create_app(session), log_level="warning")).run([listener])
