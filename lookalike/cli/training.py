"""Commands that run the training pipeline."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lookalike.cli import options
from lookalike.cli.servers import LOOPBACK, serve_version
from lookalike.environment import home

if TYPE_CHECKING:
    from lookalike.tracking.registry import Version


@click.command()
@click.argument("catalog", required=False)
@options.config
@options.label
def train(catalog: str | None, config: str, label: str | None) -> None:
    """Make a release from class folders, a table or a shop's export: on disk, in S3 or at a link.

    Without CATALOG, the one that the config names is used.
    """
    _train(config, catalog, label, "PHOTO")


@click.command()
@click.option("--serve/--no-serve", default=True, help="Serve the release afterwards.")
@options.config
@options.port(8000)
def demo(serve: bool, config: str, port: int) -> None:
    """Train on a bundled sample of Fashion-MNIST, then serve it."""
    from lookalike.catalog.fashion_mnist import SAMPLE_FOLDER, read_fashion_mnist
    from lookalike.config import SAMPLE
    from lookalike.sources.disk import read_photo

    example = Path(os.path.relpath(home() / "example.png"))
    example.parent.mkdir(parents=True, exist_ok=True)
    unseen = next(row for row in read_fashion_mnist(SAMPLE_FOLDER) if row.side == "test")
    example.write_bytes(read_photo(unseen.photo))
    version = _train(config, SAMPLE, None, str(example))
    if serve and version:
        serve_version(version, LOOPBACK, port, str(example))


def _train(config: str, catalog: str | None, label: str | None, photo: str) -> "Version | None":
    from lookalike.cli.run_config import read_run_config

    run_config = read_run_config(config, catalog, label)  # Mistakes show before the slow imports.

    from lookalike.cli.launch import launch_training
    from lookalike.cli.printing import describe_release
    from lookalike.tracking.registry import Registry

    deployment = launch_training(run_config)
    if deployment is None:
        click.echo("The run was handed to your stack's orchestrator.")
        return None
    version = deployment.version
    standing = "Now the champion" if deployment.promoted else "Not promoted"
    named = "" if version.name == "lookalike" else f" --name {version.name}"
    click.echo(
        f"\n{describe_release(version, Registry(version.name).metrics(version))}\n"
        f"  {standing}: {deployment.reason}.\n\n"
        "Next:\n"
        f"  lookalike tag {photo}{named}\n"
        f"  lookalike search {photo}{named}\n"
        f"  lookalike serve{named}\n"
        "  lookalike ui"
    )
    return version
