"""Commands about which release is the champion."""

import json

import click

from lookalike.cli import options


@click.command()
@options.as_json
@options.name
def status(as_json: bool, name: str) -> None:
    """Show the champion release and its figures."""
    from lookalike.cli.printing import describe_release
    from lookalike.tracking.registry import Registry

    registry = Registry(name)
    version = registry.champion()
    metrics = registry.metrics(version)
    if as_json:
        click.echo(json.dumps(version.model_dump() | {"metrics": metrics}))
    else:
        click.echo(describe_release(version, metrics))
